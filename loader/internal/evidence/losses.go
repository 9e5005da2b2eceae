package evidence

import (
	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/stored"
)

// Outcome is a day whose rows are still recorded as they were, and what is to become of them.
type Outcome struct {
	*stored.Day
	Shows func(number int) bool // whether the table is to show the row
	Keyed bool
}

// leaves reports whether a row's order is about to leave the table. Without a
// key, that cannot be told from a change to it.
func (o Outcome) leaves(number int) bool {
	row := &o.Rows[number]
	switch {
	case row.KeyShows:
		return false
	case row.Where == stored.Shown:
		return !o.Shows(number)
	}
	return o.Keyed && row.Where == stored.Kept && !row.Held() && !row.Replaced
}

func (o Outcome) count(into *Orders, number int) {
	row, weight := &o.Rows[number], 1.0
	if row.Siblings > 1 {
		weight /= float64(row.Siblings)
	}
	into.Rows++
	into.Weight += weight
	if !o.leaves(number) {
		return
	}
	into.Outgoing += weight
	if row.Where == stored.Shown {
		into.Lost += weight
	}
}

// NoteWithdrawn counts what becomes of the rows that a file had on the day.
func (w *Witness) NoteWithdrawn(o Outcome, h stored.Holding) {
	var orders Orders
	for number := range h.Rows(len(o.Rows)) {
		if !o.Rows[number].Dropped {
			o.count(&orders, int(number))
		}
	}
	if orders.Rows == 0 {
		return
	}
	if w.Withdrawn[h.File] == nil {
		w.Withdrawn[h.File] = map[calendar.Day]Orders{}
	}
	w.Withdrawn[h.File][o.Date] = orders
}

// Enter adds a staged file to the share of those that have its values for replaces_per.
func (w *Witness) Enter(h stored.Holder) {
	if w.shares[h.Per] == nil {
		w.shares[h.Per] = &Share{Days: map[calendar.Day]Orders{}}
		w.Shares = append(w.Shares, w.shares[h.Per])
	}
	w.shares[h.Per].Files = append(w.shares[h.Per].Files, h.File)
}

// NoteShares counts what becomes of each share's rows on the day. holders has the files that hold those.
func (w *Witness) NoteShares(o Outcome, holders map[int64]stored.Holder) {
	if len(w.shares) == 0 {
		return
	}
	type counts struct {
		before Orders
		after  int64
	}
	byPer := map[string]*counts{}
	countsOf := func(file int64) *counts {
		per := holders[file].Per
		if byPer[per] == nil {
			byPer[per] = &counts{}
		}
		return byPer[per]
	}
	labelled, topped := remember(countsOf), remember(countsOf)
	for number := range o.Rows {
		row := &o.Rows[number]
		if row.Where == stored.Shown {
			o.count(&labelled(row.Label.File).before, number)
		}
		if !o.Keyed && o.Shows(number) {
			topped(row.Top.File).after++
		}
	}
	for per, c := range byPer {
		if !o.Keyed {
			c.before.Lost = float64(max(c.before.Rows-c.after, 0))
			c.before.Outgoing = c.before.Lost
		}
		w.RowsBefore[o.Date] += c.before.Rows
		if share := w.shares[per]; share != nil && c.before.Rows > 0 {
			share.Days[o.Date] = c.before
		}
	}
}

// remember spares a function of a file most calls, as files come in runs.
func remember[T any](of func(file int64) T) func(file int64) T {
	var last int64
	var value T
	return func(file int64) T {
		if file != last {
			last, value = file, of(file)
		}
		return value
	}
}
