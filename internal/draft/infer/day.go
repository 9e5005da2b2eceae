package infer

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
)

var (
	dayInPath = regexp.MustCompile(`(\d{4}-\d\d-\d\d)`)
	// notAMoment is for names that have a word for time, as lead_time has.
	notAMoment = regexp.MustCompile(`lead|zone|lifetime|duration|days|hours|minutes`)
)

const (
	dayFromPathDoubt = "no column has a date in every row, so the day comes from each file's path; check `day`"
	noDayDoubt       = "no column has a date in every row, so the table has no `day` and is not partitioned"
)

// dateSets notes which fields have dates together in a row.
type dateSets struct {
	row  []byte
	seen map[string]bool // keys, each between NULs
}

func (d *dateSets) add(f *field) { d.row = append(append(append(d.row, 0), f.key...), 0) }

func (d *dateSets) endRow() {
	const most = 1000
	switch {
	case d.seen == nil:
		d.seen = map[string]bool{string(d.row): true}
	case len(d.seen) >= most:
		d.seen[""] = true // as if a row had none
	case !d.seen[string(d.row)]:
		d.seen[string(d.row)] = true
	}
	d.row = d.row[:0]
}

func (f *field) isFull() bool { return f.values+f.continued == f.rows }

// dayCandidates returns the positions of the fields with dates, those named like an order's date first.
func (p *plan) dayCandidates(fields []*field) (candidates []int) {
	for i, f := range fields {
		hasDates := p.table.Columns[i].Type.IsTime() || f.date.mostFit() && !f.meaning.isID || f.rows == 0 && f.meaning.isTime
		if hasDates && !birthWords.MatchString(p.table.Columns[i].Name) {
			candidates = append(candidates, i)
		}
	}
	slices.SortStableFunc(candidates, func(a, b int) int { return fields[b].meaning.dayRank - fields[a].meaning.dayRank })
	return candidates
}

// chooseDay takes a column that every row has. Failing that, it takes several
// that every row has one of, the path, the column that the fewest rows lack, or none.
func (p *plan) chooseDay(fields []*field, samples []*sample, files []decode.File) {
	if p.isReference {
		p.explainReference()
		return
	}
	candidates := p.dayCandidates(fields)
	isNearlyFull := func(i int) bool { return nearlyAll(fields[i].values, fields[i].rows) }
	// Rows that lack a date such as shipped_at are no worse than the others.
	wanted := slices.DeleteFunc(slices.Clone(candidates), func(i int) bool {
		f := fields[i]
		return f.meaning.dayRank < 0 || f.meaning.dayRank == 0 && !most(f.values, f.rows)
	})
	unread := p.unreadDay(fields)
	hasRoom := len(p.table.Columns) < maxColumns
	switch full := slices.IndexFunc(candidates, func(i int) bool { return fields[i].isFull() }); {
	case full >= 0:
		p.useDay(&p.table.Columns[candidates[full]], fields[candidates[full]])
		if len(candidates) > 1 {
			p.doubt("%d columns hold dates, and %s was taken for the order's day; check `day`", len(candidates), p.table.Day)
		}
	case hasRoom && p.dayFromSeveral(fields, candidates, samples):
	case hasRoom && haveDatedPaths(files) && !slices.ContainsFunc(wanted, isNearlyFull):
		p.addDay(config.Column{Name: p.sqlName("file date"), Type: config.Type{Kind: config.Date}, FromPath: dayInPath})
		p.doubt(dayFromPathDoubt)
	case len(wanted) > 0:
		i := slices.MaxFunc(wanted, func(a, b int) int { return fields[a].values - fields[b].values })
		p.useDay(&p.table.Columns[i], fields[i])
		p.doubt("no column has a date in every row, and %s is blank in %d of %d; such a row cannot load, unless `fill_down` should give it the date above",
			p.table.Day, fields[i].rows-fields[i].values, fields[i].rows)
	case unread >= 0:
		p.suggestedDay = p.table.Columns[unread].Name
		p.decide("day", "once that column has a date type and a `date_format`; or delete this line, for a table without a day")
		p.doubt("%s has no dates in a known spelling; decide on `day`", p.suggestedDay)
	default:
		p.doubt(noDayDoubt)
	}
	if i := p.table.Index(p.table.Day); i >= 0 && p.table.Columns[i].Type.Kind == config.Timestamptz && p.suggestedZone == "" {
		p.doubt("days start at midnight UTC; set `timezone` to the shop's before the first sync")
	}
}

func (p *plan) explainReference() {
	p.doubt("the rows are taken for reference data, such as customers or products, so the table has no `day`")
	if p.flags.Table == "" {
		p.doubt("the table is called %s, since --table gave it no other name", DefaultTable)
	}
}

// nearlyAll reports whether n is over nine tenths of all.
func nearlyAll(n, all int) bool { return 10*n > 9*all }

func haveDatedPaths(files []decode.File) bool {
	return !slices.ContainsFunc(files, func(f decode.File) bool { return !isDate(dayInPath.FindString(f.Path)) })
}

// unreadDay returns the position of a field that is named like a day but holds no known dates, or -1.
func (p *plan) unreadDay(fields []*field) int {
	candidates := p.dayCandidates(fields)
	for i, f := range fields {
		isNamedSo := f.meaning.isTime && f.meaning.dayRank >= 0 && !f.meaning.isID && !f.meaning.isMoney
		isOtherwise := notAMoment.MatchString(p.table.Columns[i].Name)
		if isNamedSo && !isOtherwise && most(f.values, f.rows) && !slices.Contains(candidates, i) {
			return i
		}
	}
	return -1
}

// pathsDateExports reports whether the day is from the paths, although the same orders come again unchanged under other dates.
func (p *plan) pathsDateExports(s *survey) bool {
	if p.dayColumn().FromPath == nil || len(s.order) == 0 || s.isGuess || slices.Contains(p.table.Key, p.table.Day) {
		return false
	}
	again := s.recurrencesOf(byOrder)
	return most(again.unchanged, again.all) && most(again.moved, again.all)
}

func (p *plan) dropDayFromPath() {
	p.table.Day, p.table.Columns = "", p.table.Columns[:len(p.table.Columns)-1]
	p.doubts[slices.Index(p.doubts, dayFromPathDoubt)] = noDayDoubt
}

func (p *plan) addDay(c config.Column) {
	p.table.Day, p.table.Columns = c.Name, append(p.table.Columns, c)
}

func (p *plan) useDay(c *config.Column, f *field) {
	if p.table.Day = c.Name; !c.Type.IsTime() {
		c.Type.Kind = f.timeKind()
	}
	if f.continued > 0 && f.isFull() {
		c.FillDown, p.notes[c.Name] = true, "blank on an order's later rows"
	}
}

// dayFromSeveral computes the day from columns of one type, as a settlement
// report needs whose first row has only the report's own dates.
func (p *plan) dayFromSeveral(fields []*field, candidates []int, samples []*sample) bool {
	candidates = slices.Clone(candidates)
	slices.SortStableFunc(candidates, func(a, b int) int {
		if rank := fields[b].meaning.dayRank - fields[a].meaning.dayRank; rank != 0 {
			return rank
		}
		return fields[b].values - fields[a].values
	})
	for _, first := range candidates {
		lacking, typ := map[string]bool{}, p.table.Columns[first].Type
		for _, s := range samples {
			maps.Copy(lacking, s.dates.seen)
		}
		var names []string
		for _, i := range candidates {
			if c, before := p.table.Columns[i], len(lacking); c.Type == typ && c.Type.IsTime() && !fields[i].isTwin {
				maps.DeleteFunc(lacking, func(set string, _ bool) bool { return strings.Contains(set, "\x00"+fields[i].key+"\x00") })
				if len(lacking) < before {
					names = append(names, c.Name)
				}
			}
		}
		if len(lacking) == 0 && len(names) > 1 {
			p.addDay(config.Column{Name: p.sqlName("row date"), Type: typ, SQL: fmt.Sprintf("coalesce(%s)", strings.Join(names, ", "))})
			p.doubt("no column has a date in every row, so the day is the first of %s that the row has; check `day`", strings.Join(names, ", "))
			return true
		}
	}
	return false
}
