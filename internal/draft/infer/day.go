package infer

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
)

var (
	dayInPath = regexp.MustCompile(`(\d{4}-\d\d-\d\d)`)
	// notAMoment matches names such as lead_time, which have a word for time but name no moment.
	notAMoment = regexp.MustCompile(`lead|zone|lifetime|duration|days|hours|minutes`)
)

const (
	dayFromPathDoubt = "no column has a date in every row, so the day comes from each file's path; check `day`"
	noDayDoubt       = "no column has a date in every row, so the table has no `day` and is not partitioned"
)

// dateSets notes which fields have dates together in a row. A set is spelled as its fields' keys, each between NULs.
type dateSets struct {
	row  []byte // the set of the row being read
	seen map[string]bool
}

// inDateSet spells a field as a member of such a set.
func inDateSet(f *field) string { return "\x00" + f.key + "\x00" }

func (d *dateSets) add(f *field) {
	d.row = append(d.row, 0)
	d.row = append(d.row, f.key...)
	d.row = append(d.row, 0)
}

func (d *dateSets) endRow() {
	const maxSets = 1000
	switch {
	case d.seen == nil:
		d.seen = map[string]bool{string(d.row): true}
	case len(d.seen) >= maxSets:
		d.seen[""] = true // as if a row had no date, so that no day is computed from these
	case !d.seen[string(d.row)]:
		d.seen[string(d.row)] = true
	}
	d.row = d.row[:0]
}

// isFull reports whether every row has a value, or continues an order that has one.
func (f *field) isFull() bool { return f.values+f.continued == f.rows }

// dayCandidates returns the positions of the fields with dates, those named like an order's date first.
func (p *plan) dayCandidates(fields []*field) (candidates []int) {
	for i, f := range fields {
		c := p.table.Columns[i]
		hasMostlyDates := f.date.mostFit() && !f.meaning.isID
		isOnlyNamedSo := f.rows == 0 && f.meaning.isTime
		hasDates := c.Type.IsTime() || hasMostlyDates || isOnlyNamedSo
		if hasDates && !birthWords.MatchString(c.Name) {
			candidates = append(candidates, i)
		}
	}
	slices.SortStableFunc(candidates, func(a, b int) int { return fields[b].meaning.dayRank - fields[a].meaning.dayRank })
	return candidates
}

// chooseDay sets `day`, unless the rows are reference data or have no dates.
func (p *plan) chooseDay(fields []*field, samples []*sample, files []decode.File) {
	if p.isReference {
		p.explainReference()
		return
	}
	candidates := p.dayCandidates(fields)
	if full := slices.IndexFunc(candidates, func(i int) bool { return fields[i].isFull() }); full >= 0 {
		i := candidates[full]
		p.useDay(&p.table.Columns[i], fields[i])
		if len(candidates) > 1 {
			p.doubt("%d columns hold dates, and %s was taken for the order's day; check `day`", len(candidates), p.table.Day)
		}
	} else {
		p.chooseDayDespiteBlanks(fields, candidates, samples, files)
	}
	if p.dayColumn().Type.Kind == config.Timestamptz && p.suggestedZone == "" {
		p.doubt("days start at midnight UTC; set `timezone` to the shop's before the first sync")
	}
}

// chooseDayDespiteBlanks is for when no column has a date in every row. It tries, in turn: several columns
// that every row has one of, the path, the column that the fewest rows lack, and one that is only named like a day.
func (p *plan) chooseDayDespiteBlanks(fields []*field, candidates []int, samples []*sample, files []decode.File) {
	hasRoom := len(p.table.Columns) < maxColumns
	if hasRoom && p.dayFromSeveral(fields, candidates, samples) {
		return
	}
	// A row without a day is bad, so a date that good rows may lack, such as shipped_at, will not do.
	wanted := slices.DeleteFunc(slices.Clone(candidates), func(i int) bool {
		f := fields[i]
		return f.meaning.dayRank < 0 || f.meaning.dayRank == 0 && !most(f.values, f.rows)
	})
	isNearlyFull := func(i int) bool { return nearlyAll(fields[i].values, fields[i].rows) }
	unread := p.unreadDay(fields)
	switch {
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
}

func (p *plan) explainReference() {
	p.doubt("the rows are taken for reference data, such as customers or products, so the table has no `day`")
	if p.flags.Table == "" {
		p.doubt("the table is called %s, since --table gave it no other name", DefaultTable)
	}
}

func haveDatedPaths(files []decode.File) bool {
	return !slices.ContainsFunc(files, func(f decode.File) bool { return !isDate(dayInPath.FindString(f.Path)) })
}

// unreadDay returns the position of a field that is named like a day but has no known dates, or -1.
func (p *plan) unreadDay(fields []*field) int {
	candidates := p.dayCandidates(fields)
	for i, f := range fields {
		isNamedSo := f.meaning.isTime && f.meaning.dayRank >= 0 && !f.meaning.isID && !f.meaning.isMoney
		if !isNamedSo || notAMoment.MatchString(p.table.Columns[i].Name) {
			continue
		}
		if most(f.values, f.rows) && !slices.Contains(candidates, i) {
			return i
		}
	}
	return -1
}

// pathsDateExports reports whether the day was taken from the paths by mistake. If the same orders
// come again unchanged under other dates, a path's date is that of the export and not of its orders.
func (p *plan) pathsDateExports(s *survey) bool {
	if p.dayColumn().FromPath == nil || !s.hasSureID() || slices.Contains(p.table.Key, p.table.Day) {
		return false
	}
	again := s.recurrencesOf(byOrder)
	return most(again.unchanged, again.all) && most(again.moved, again.all)
}

func (p *plan) dropDayFromPath() {
	p.table.Day = ""
	p.table.Columns = p.table.Columns[:len(p.table.Columns)-1] // addDay put it last
	p.doubts[slices.Index(p.doubts, dayFromPathDoubt)] = noDayDoubt
}

func (p *plan) addDay(c config.Column) {
	p.table.Day = c.Name
	p.table.Columns = append(p.table.Columns, c)
}

func (p *plan) useDay(c *config.Column, f *field) {
	p.table.Day = c.Name
	if !c.Type.IsTime() {
		c.Type.Kind = f.timeKind()
	}
	if f.continued > 0 && f.isFull() {
		c.FillDown = true
		p.notes[c.Name] = "blank on an order's later rows"
	}
}

// dayFromSeveral computes the day from several columns of one type, and reports whether it could.
// A settlement report needs that: its first row has only the report's own dates.
func (p *plan) dayFromSeveral(fields []*field, candidates []int, samples []*sample) bool {
	candidates = slices.Clone(candidates)
	slices.SortStableFunc(candidates, func(a, b int) int {
		return cmp.Or(fields[b].meaning.dayRank-fields[a].meaning.dayRank, fields[b].values-fields[a].values)
	})
	for _, i := range candidates {
		typ := p.table.Columns[i].Type
		names := p.columnsDatingEveryRow(typ, fields, candidates, samples)
		if len(names) > 1 {
			list := strings.Join(names, ", ")
			p.addDay(config.Column{Name: p.sqlName("row date"), Type: typ, SQL: "coalesce(" + list + ")"})
			p.doubt("no column has a date in every row, so the day is the first of %s that the row has; check `day`", list)
			return true
		}
	}
	return false
}

// columnsDatingEveryRow names candidates of one type such that every row has a date in one of them, or none.
func (p *plan) columnsDatingEveryRow(typ config.Type, fields []*field, candidates []int, samples []*sample) (names []string) {
	undated := map[string]bool{} // the date sets of the rows that none of names has a date for
	for _, s := range samples {
		maps.Copy(undated, s.dates.seen)
	}
	for _, i := range candidates {
		c := p.table.Columns[i]
		if c.Type != typ || !c.Type.IsTime() || fields[i].isTwin {
			continue
		}
		before := len(undated)
		maps.DeleteFunc(undated, func(set string, _ bool) bool { return strings.Contains(set, inDateSet(fields[i])) })
		if len(undated) < before {
			names = append(names, c.Name)
		}
	}
	if len(undated) > 0 {
		return nil
	}
	return names
}

// dayColumn returns the column that `day` names, or a blank one for a table without a day.
func (p *plan) dayColumn() config.Column {
	if !p.table.HasDay() {
		return config.Column{}
	}
	return p.table.Columns[p.table.Index(p.table.Day)]
}
