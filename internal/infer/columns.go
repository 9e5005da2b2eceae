package infer

import (
	"regexp"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/decode/record"
)

var dayInPath = regexp.MustCompile(`(\d{4}-\d\d-\d\d)`)

// declareColumns gives the table a column for each field, at the same position.
func (p *plan) declareColumns(fields []*field) {
	for _, f := range fields {
		c := config.Column{Name: p.sqlName(f.label), Type: config.Type{Kind: f.kind()}}
		if f.isTwin || record.Key(c.Name) != f.key {
			c.From = []string{f.label}
		}
		if f.isEpoch() {
			c.DateFormat = "%s"
		}
		p.table.Columns = append(p.table.Columns, c)
		if f.values == 0 {
			p.notes[c.Name] = "always empty in the sample"
		}
	}
}

// kind is the narrowest type that keeps every sampled value as it is meant.
func (f *field) kind() config.Kind {
	switch {
	case f.has(nested):
		return config.JSONB
	case f.values == 0 && f.meaning.isMoney:
		return config.Numeric
	case f.values == 0:
		return config.Text
	case !f.has(notBoolean):
		return config.Boolean
	case f.uuid.allFit():
		return config.UUID
	case f.date.allFit() && !f.meaning.isID && !f.meaning.isLabel:
		return f.timeKind()
	case f.isEpoch():
		return config.Timestamptz
	case !f.number.allFit() || f.has(code) || f.meaning.isLabel || f.meaning.isID && f.has(notWhole):
		return config.Text
	case f.meaning.isMoney || f.has(notWhole): // any fraction may be money
		return config.Numeric
	}
	return config.Bigint
}

func (f *field) isEpoch() bool {
	return f.meaning.isTime && !f.meaning.isID && f.number.allFit() && !f.has(notEpoch|code)
}

func (f *field) timeKind() config.Kind {
	switch {
	case f.has(offset):
		return config.Timestamptz
	case f.has(clock):
		return config.Timestamp
	}
	return config.Date
}

func isTime(c config.Column) bool {
	return slices.Contains([]config.Kind{config.Date, config.Timestamp, config.Timestamptz}, c.Type.Kind)
}

// chooseDay prefers a column that every row has, and then one named like an order's date.
func (p *plan) chooseDay(fields []*field, files []decode.File) {
	best, bestScore, candidates := -1, 0, 0
	for i, f := range fields {
		score := 2 + 2*f.meaning.dayRank
		switch isEmpty := f.rows == 0 && f.meaning.isTime; {
		case isTime(p.table.Columns[i]) && f.values+f.continued == f.rows:
			score += 3
		case !isTime(p.table.Columns[i]) && !f.date.mostFit() && !isEmpty:
			continue
		}
		if f.meaning.isUpdate {
			score--
		}
		if candidates++; score > bestScore {
			best, bestScore = i, score
		}
	}
	if best < 0 {
		p.dayFromPath(files)
		return
	}
	p.useDay(&p.table.Columns[best], fields[best])
	if candidates > 1 {
		p.doubt("%d columns hold dates, and %s was taken for the order's day; check `day`", candidates, p.table.Day)
	}
}

func (p *plan) useDay(c *config.Column, f *field) {
	p.table.Day, c.Required = c.Name, true
	if !isTime(*c) {
		c.Type.Kind = f.timeKind()
	}
	if f.continued > 0 && f.values+f.continued == f.rows {
		c.FillDown, p.notes[c.Name] = true, "blank on an order's later rows"
		p.doubt("%s is blank on an order's later rows, so `fill_down` copies it from above; set `key` to keep that within one order", c.Name)
	}
	if c.Type.Kind == config.Timestamptz {
		p.doubt("days start at midnight UTC; set `timezone` to the shop's before the first sync")
	}
}

func (p *plan) dayFromPath(files []decode.File) {
	isUndated := func(f decode.File) bool { return !isDate(dayInPath.FindString(f.Path)) }
	if len(p.table.Columns) == maxColumns || slices.ContainsFunc(files, isUndated) {
		p.doubt("no column holds dates in a known spelling; set `day`, and give that column a date type and a `date_format` or `from_path`")
		return
	}
	p.table.Day = p.sqlName("file date")
	p.table.Columns = append(p.table.Columns, config.Column{Name: p.table.Day, Type: config.Type{Kind: config.Date}, FromPath: dayInPath, Required: true})
	p.doubt("no column holds dates, so the day comes from each file's path; check `day`")
}

// suggestKey words a key, and leaves it to the user: a wrong one would drop rows.
func (p *plan) suggestKey(fields []*field) {
	i := findOrderID(fields)
	if i < 0 {
		p.keyHint = []string{"key: [order_id]"}
		return
	}
	p.keyHint = []string{"key: [" + p.table.Columns[i].Name + "]"}
	if fields[i].has(repeatedID) {
		p.keyHint = append(p.keyHint, "rows_per_key: many  # if the rows that share an id are the lines of one order")
	}
	for j, f := range fields {
		if f.meaning.isUpdate && isTime(p.table.Columns[j]) {
			p.keyHint = append(p.keyHint, "version: "+p.table.Columns[j].Name)
			break
		}
	}
	p.doubt("no `key` is set, so an order that is exported twice loads twice; %s looks like one", p.table.Columns[i].Name)
}
