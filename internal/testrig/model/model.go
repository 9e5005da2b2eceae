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
	One   Mode = "key: id\nversion: version"
	Many  Mode = "key: id\nversion: version\nrows_per_key: many"
)

// Settings are the table's settings but for its source and mode. They tolerate
// any number of bad rows.
const Settings = `columns: {id: bigint, day: date, version: integer, amount: integer, status: text}
day: day
max_bad_rows: 100%
drop_rows: {cancelled: "status = 'cancelled'"}
checks: {amount_ok: amount >= 0}
summaries:
  totals: select _day as day, sum(amount) as total from orders group by 1 having sum(amount) > 0`

// Queries for what Rows, Days and Totals predict, in the same order and as
// psql -At prints it.
const (
	RowsQuery = `select r from (select concat(path, '|', _line, '|', o.id, '|', _day, '|', version, '|', amount, '|', status) r
		from orders o left join orderly.files f on f.id = _file_id) rows order by r collate "C"`
	DaysQuery   = `select day, rows from orderly.days where table_name = 'orders' and rows <> 0 order by 1`
	TotalsQuery = `select day, total from totals order by 1`
)

// Row is a line of a file. A negative amount makes it bad, and the status
// "cancelled" drops it.
type Row struct {
	ID      int64
	Day     string
	Version int // zero for null
	Amount  int
	Status  string
}

func (r Row) dropped() bool { return r.Status == "cancelled" }

func (r Row) bad() bool { return !r.dropped() && r.Amount < 0 }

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

// Files holds the last good content of each file that counts, by path.
type Files map[string][]Row

type placed struct {
	Row
	path string
	line int
}

func (f Files) table(mode Mode) []placed {
	var candidates []placed
	for path, rows := range f {
		spoilt := map[int64]bool{}
		for _, row := range rows {
			spoilt[row.ID] = spoilt[row.ID] || mode == Many && row.bad()
		}
		for i, row := range rows {
			if !row.bad() && !spoilt[row.ID] {
				candidates = append(candidates, placed{row, path, i + 2})
			}
		}
	}
	best := map[int64]placed{}
	for _, c := range candidates {
		b, ok := best[c.ID]
		if !ok || cmp.Or(cmp.Compare(c.Version, b.Version), cmp.Compare(c.path, b.path), cmp.Compare(c.line, b.line)) > 0 {
			best[c.ID] = c
		}
	}
	return slices.DeleteFunc(candidates, func(c placed) bool {
		return c.dropped() || mode == One && c != best[c.ID] || mode == Many && c.path != best[c.ID].path
	})
}

// Rows predicts RowsQuery.
func (f Files) Rows(mode Mode) []string {
	var rows []string
	for _, p := range f.table(mode) {
		rows = append(rows, fmt.Sprintf("%s|%d|%s", p.path, p.line, strings.Join(p.fields(), "|")))
	}
	slices.Sort(rows)
	return rows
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
