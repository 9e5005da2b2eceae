// Package model says, in memory and as plainly as it can, which rows a set of
// files should give. Tests compare the real table with it. It shares no code
// with the loader.
package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Mode is how a table treats rows of the same order.
type Mode string

// The three modes, spelled as the settings that select them.
const (
	NoKey Mode = ""
	One   Mode = "key: id" + versioned
	Many  Mode = One + several

	versioned = "\nversion: version"
	several   = "\nrows_per_key: many"
)

// Unversioned is the same mode without a `version`, so that path and line decide.
func (m Mode) Unversioned() Mode { return Mode(strings.Replace(string(m), versioned, "", 1)) }

func (m Mode) many() bool { return strings.HasSuffix(string(m), several) }

// compare orders the rows of one key, the winner last.
func (m Mode) compare(a, b placed) int {
	if m == m.Unversioned() {
		a.Version, b.Version = 0, 0
	}
	return cmp.Or(cmp.Compare(a.Version, b.Version), cmp.Compare(a.path, b.path), cmp.Compare(a.line, b.line))
}

// Settings are the table's settings but for its source and mode. They tolerate
// any number of bad rows.
const Settings = `columns: {id: bigint, day: date, version: integer, amount: integer, status: text}
day: day
max_bad_rows: 100%
drop_rows: {cancelled: "status = 'cancelled'"}
checks: {amount_ok: amount >= 0, modest: {sql: amount < 50, severity: warn}}
summaries:
  totals: select _day as day, sum(amount) as total from orders group by 1 having sum(amount) > 0`

// Rules are a choice among the settings that the model knows.
type Rules struct {
	Mode    Mode
	Skips   bool // unchanged_rows: skip
	Strict  bool // max_bad_rows: 0
	Removes bool // on_delete: remove
}

// Settings spells the table's settings but for its source.
func (r Rules) Settings() string {
	text := Settings + "\n" + string(r.Mode)
	if r.Skips {
		text += "\nunchanged_rows: skip"
	}
	if r.Strict {
		text = strings.Replace(text, "max_bad_rows: 100%", "max_bad_rows: 0", 1)
	}
	if r.Removes {
		text += "\non_delete: remove"
	}
	return text
}

// Accepts reports whether a file with these rows loads.
func (r Rules) Accepts(rows []Row) bool { return !r.Strict || !slices.ContainsFunc(rows, Row.bad) }

// Queries for what Rows, Days and Totals predict, in the same order and as
// psql -At prints it.
const (
	RowsQuery = `select r from (select concat(path, '|', _line, '|', o.id, '|', _day, '|', version, '|', amount, '|', status) r
		from orders o left join orderly.files f on f.id = _file_id) rows order by r collate "C"`
	DaysQuery   = `select day, rows from orderly.days where table_name = 'orders' and rows <> 0 order by 1`
	TotalsQuery = `select day, total from totals order by 1`
)

// Row is a line of a file. A negative amount makes it bad, one of 50 or more
// draws a warning, and the status "cancelled" drops it.
type Row struct {
	ID      int64
	Day     string
	Version int // zero for null
	Amount  int
	Status  string
}

func (r Row) dropped() bool { return r.Status == "cancelled" }

func (r Row) bad() bool { return !r.dropped() && r.Amount < 0 }

// String spells the declared columns as psql -At does.
func (r Row) String() string { return strings.Join(r.fields(), "|") }

func (r Row) fields() []string {
	version := ""
	if r.Version != 0 {
		version = fmt.Sprint(r.Version)
	}
	return []string{fmt.Sprint(r.ID), r.Day, version, fmt.Sprint(r.Amount), r.Status}
}

// CSV returns the file that holds the rows.
func CSV(rows []Row) []byte {
	text := []byte("id,day,version,amount,status\n")
	for _, row := range rows {
		text = append(text, strings.Join(row.fields(), ",")+"\n"...)
	}
	return text
}

// Tally is what a run counts of the rows that it reads.
type Tally struct{ Read, Bad, Dropped, Warned int64 }

// Add counts the rows of a file.
func (t *Tally) Add(rows []Row) {
	for _, row := range rows {
		switch t.Read++; {
		case row.dropped():
			t.Dropped++
		case row.bad():
			t.Bad++
		case row.Amount >= 50:
			t.Warned++
		}
	}
}

// Files holds the last good content of each file that counts, by path.
type Files map[string][]Row

type placed struct {
	Row
	path string
	line int
}

func (p placed) String() string { return fmt.Sprintf("%s|%d|%s", p.path, p.line, p.Row) }

// offered returns the rows that compete, dropped ones too.
func (f Files) offered(mode Mode) []placed {
	var candidates []placed
	for path, rows := range f {
		spoilt := map[int64]bool{}
		for _, row := range rows {
			spoilt[row.ID] = spoilt[row.ID] || mode.many() && row.bad()
		}
		for i, row := range rows {
			if !row.bad() && !spoilt[row.ID] {
				candidates = append(candidates, placed{row, path, i + 2})
			}
		}
	}
	return candidates
}

func (f Files) table(mode Mode) []placed {
	candidates := f.offered(mode)
	best := map[int64]placed{}
	for _, c := range candidates {
		if b, ok := best[c.ID]; !ok || mode.compare(c, b) > 0 {
			best[c.ID] = c
		}
	}
	return slices.DeleteFunc(candidates, func(c placed) bool {
		winner := best[c.ID]
		return c.dropped() || mode != NoKey && (c.path != winner.path || !mode.many() && c != winner)
	})
}

func spell(rows []placed) []string {
	var lines []string
	for _, p := range rows {
		lines = append(lines, p.String())
	}
	slices.Sort(lines)
	return lines
}

// Rows predicts RowsQuery.
func (f Files) Rows(mode Mode) []string { return spell(f.table(mode)) }

// Offered returns every row that competes, spelled as by Rows.
func (f Files) Offered(mode Mode) []string { return spell(f.offered(mode)) }

// Explain predicts the versions of an order, the greatest first. Each is
// spelled as by Rows, followed by whether it is in the table.
func (f Files) Explain(mode Mode, id int64) []string {
	versions := slices.DeleteFunc(f.offered(mode), func(p placed) bool { return p.ID != id })
	slices.SortFunc(versions, func(a, b placed) int { return mode.compare(b, a) })
	table := f.table(mode)
	var lines []string
	for _, p := range versions {
		lines = append(lines, fmt.Sprintf("%s|%t", p, slices.Contains(table, p)))
	}
	return lines
}

// Days predicts DaysQuery.
func (f Files) Days(mode Mode) []string {
	return f.sumByDay(mode, func(Row) int { return 1 })
}

// Totals predicts TotalsQuery.
func (f Files) Totals(mode Mode) []string {
	return f.sumByDay(mode, func(row Row) int { return row.Amount })
}

func (f Files) sumByDay(mode Mode, value func(Row) int) []string {
	sums := map[string]int{}
	for _, p := range f.table(mode) {
		sums[p.Day] += value(p.Row)
	}
	var rows []string
	for day, sum := range sums {
		if sum > 0 {
			rows = append(rows, fmt.Sprintf("%s|%d", day, sum))
		}
	}
	slices.Sort(rows)
	return rows
}
