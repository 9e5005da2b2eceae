package model

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"
)

// Exporter makes up files that share many of their rows. Its few keys and
// versions make rows compete and tie.
type Exporter struct {
	// Months is how many months new rows are spread over.
	Months int

	dice   *rand.Rand
	layout Layout
	pool   [][]Row // by key, the few rows that the order has in any file
	window int     // the first key of the latest rolling export
	past   [][]Row // the rows of every file so far
	serial int     // how many rows Novel has made
}

// NewExporter returns an exporter of the keys from 0 to keys-1.
func NewExporter(dice *rand.Rand, keys, months int) *Exporter {
	return NoPeople.Exporter(dice, keys, months)
}

// Exporter is NewExporter for files of this layout.
func (l Layout) Exporter(dice *rand.Rand, keys, months int) *Exporter {
	e := &Exporter{Months: months, dice: dice, layout: l, pool: make([][]Row, keys)}
	for id := range e.pool {
		for range 3 {
			e.pool[id] = append(e.pool[id], e.invent(id))
		}
	}
	return e
}

// invent makes a row. Keys mostly rise with the date, as real ones do.
func (e *Exporter) invent(id int) Row {
	month := id * e.Months / len(e.pool)
	if oneIn(e.dice, 3) {
		month = e.dice.IntN(e.Months)
	}
	row := Row{
		ID:      int64(id),
		Day:     time.Date(2021, time.Month(1+month), pick(e.dice, 1, 28), 0, 0, 0, 0, time.UTC).Format(time.DateOnly),
		Version: e.dice.IntN(3),
		Amount:  pick(e.dice, 10, 10, 20, 20, 30, 40, 50, 60, 0, -1),
		Status:  pick(e.dice, "paid", "paid", "paid", "sent", "open", "cancelled"),
	}
	if e.layout != NoPeople {
		row = withPeople(e.dice, row)
	}
	keepsSpaces := e.layout != Untidy
	if keepsSpaces && row.Name != "" && row.ID%3 == 0 {
		row.Name += " " // an erasure must match the name in spite of the space
	}
	return row
}

func (e *Exporter) row() Row { return pick(e.dice, pick(e.dice, e.pool...)...) }

// Next returns the rows for a path that had the former ones. Now and then they
// are none, the same as before, or such that the rules reject them.
func (e *Exporter) Next(former []Row, rules Rules) []Row {
	var rows []Row
	kind := e.dice.IntN(12)
	switch {
	case kind < 3 && len(former) > 0:
		rows = e.edit(former)
	case kind < 6 && len(e.past) > 0:
		rows = e.edit(pick(e.dice, e.past...))
	case kind < 9:
		rows = e.roll()
	default:
		rows = e.scatter()
	}
	switch {
	case rules.IsSound, rules.Strict && !oneIn(e.dice, 6):
		rows = slices.DeleteFunc(rows, Row.bad)
	case rules.Strict && e.layout != NoPeople:
		// The bad rows that stay have one of two names, so that one erasure may let the file load.
		rows = slices.DeleteFunc(rows, func(row Row) bool { return row.bad() && row.Name != Names[0] && row.Name != Names[1] })
	}
	e.past = append(e.past, rows)
	return rows
}

// Novel is like Next, but the rows load, and one of them was never seen before.
func (e *Exporter) Novel(former []Row, rules Rules) []Row {
	rows := slices.Clone(e.Next(former, rules))
	if rules.Strict {
		rows = slices.DeleteFunc(rows, Row.bad)
	}
	e.serial++
	row := e.invent(e.dice.IntN(len(e.pool)))
	row.Amount = 100 + e.serial
	row.Status = "paid"
	row.Flaw = ""
	versions := e.pool[row.ID]
	versions[e.dice.IntN(len(versions))] = row
	return slices.Insert(rows, e.dice.IntN(len(rows)+1), row)
}

// scatter draws rows one by one. Half the time each order's rows lie together.
func (e *Exporter) scatter() []Row {
	rows := make([]Row, pick(e.dice, 0, 2, 6, 12, 18, 24))
	for i := range rows {
		rows[i] = e.row()
	}
	if oneIn(e.dice, 2) {
		slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(a.ID, b.ID) })
	}
	return rows
}

// roll moves a window on over the orders, of which one has changed meanwhile.
func (e *Exporter) roll() (rows []Row) {
	e.window += 1 + e.dice.IntN(2)
	width := len(e.pool) * 2 / 3
	changed := e.dice.IntN(width)
	for i := range width {
		id := (e.window + i) % len(e.pool)
		if i == changed {
			e.pool[id][0] = e.invent(id)
		}
		rows = append(rows, e.pool[id][0])
		if hasTwoRows := id%3 == 2; hasTwoRows {
			rows = append(rows, e.pool[id][1])
		}
	}
	return rows
}

// edit returns a copy with a few lines inserted, repeated, removed or shuffled.
func (e *Exporter) edit(rows []Row) []Row {
	rows = slices.Clone(rows)
	for range e.dice.IntN(5) {
		kind := e.dice.IntN(7)
		at := e.dice.IntN(len(rows) + 1)
		switch {
		case kind < 2 || at == len(rows):
			rows = slices.Insert(rows, at, e.row())
		case kind < 4:
			rows = slices.Insert(rows, pick(e.dice, at, 0, len(rows)), rows[at])
		case kind < 6:
			rows = slices.Delete(rows, at, at+1)
		default:
			e.dice.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		}
	}
	return rows
}
