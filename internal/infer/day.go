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

var dayInPath = regexp.MustCompile(`(\d{4}-\d\d-\d\d)`)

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
		if p.table.Columns[i].Type.IsTime() || f.date.mostFit() && !f.meaning.isID || f.rows == 0 && f.meaning.isTime {
			candidates = append(candidates, i)
		}
	}
	slices.SortStableFunc(candidates, func(a, b int) int { return fields[b].meaning.dayRank - fields[a].meaning.dayRank })
	return candidates
}

// chooseDay takes a column that every row has. Failing that, it takes several
// that every row has one of, the path, or the column that the fewest rows lack.
func (p *plan) chooseDay(fields []*field, samples []*sample, files []decode.File) {
	candidates := p.dayCandidates(fields)
	isUndated := func(f decode.File) bool { return !isDate(dayInPath.FindString(f.Path)) }
	hasRoom := len(p.table.Columns) < maxColumns
	switch full := slices.IndexFunc(candidates, func(i int) bool { return fields[i].isFull() }); {
	case full >= 0:
		p.useDay(&p.table.Columns[candidates[full]], fields[candidates[full]])
		if len(candidates) > 1 {
			p.doubt("%d columns hold dates, and %s was taken for the order's day; check `day`", len(candidates), p.table.Day)
		}
	case hasRoom && p.dayFromSeveral(fields, candidates, samples):
	case hasRoom && !slices.ContainsFunc(files, isUndated) && !slices.ContainsFunc(candidates, func(i int) bool { return 10*fields[i].values > 9*fields[i].rows }):
		p.addDay(config.Column{Name: p.sqlName("file date"), Type: config.Type{Kind: config.Date}, FromPath: dayInPath})
		p.doubt("no column has a date in every row, so the day comes from each file's path; check `day`")
	case len(candidates) > 0:
		i := slices.MaxFunc(candidates, func(a, b int) int { return fields[a].values - fields[b].values })
		p.useDay(&p.table.Columns[i], fields[i])
		p.doubt("no column has a date in every row, and %s is blank in %d of %d; such a row cannot load, unless `fill_down` should give it the date above",
			p.table.Day, fields[i].rows-fields[i].values, fields[i].rows)
	default:
		p.doubt("no column holds dates in a known spelling; set `day`, and give that column a date type and a `date_format` or `from_path`")
	}
	if i := p.table.Index(p.table.Day); i >= 0 && p.table.Columns[i].Type.Kind == config.Timestamptz && p.suggestedZone == "" {
		p.doubt("days start at midnight UTC; set `timezone` to the shop's before the first sync")
	}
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
