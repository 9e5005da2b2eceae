package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file is the model of `retain`. The rest of the model goes on as if nothing were retired.

// FirstRetained is the first day of the second of a Producer's two months.
const FirstRetained = "2021-02-01"

// Retaining returns the setting under which the days before FirstRetained are due, today and for two weeks.
func Retaining() string {
	middle := time.Date(2021, time.February, 14, 0, 0, 0, 0, time.UTC)
	return fmt.Sprintf("retain: %dd", int(time.Since(middle).Hours()/24))
}

func (p placed) isRetired() bool { return p.Day < FirstRetained }

// Retained returns the rows of the table that are not retired, spelled as by Stored.
func (u Union) Retained() []string {
	return spellValues(slices.DeleteFunc(u.shown(), placed.isRetired))
}

// Forgotten are the orders of which a retired row has left no trace, so that it cannot beat a version that comes later.
type Forgotten map[int64]bool

// Add notes the orders whose retired rows keep no stored row out of the table just now.
func (f Forgotten) Add(u Union) {
	if u.Rules().Mode == NoKey {
		return
	}
	isStored := func(rows []placed, k key) bool {
		return slices.ContainsFunc(rows, func(p placed) bool { return p.key == k && !p.isRetired() })
	}
	offered, shown := u.offered(), u.shown()
	for _, p := range only(offered, placed.isRetired) {
		f[p.ID] = f[p.ID] || !isStored(offered, p.key) || isStored(shown, p.key)
	}
}

// RetainedLike is Retained, but for a forgotten order it takes the table's word, as far as some file has those rows.
func (u Union) RetainedLike(table []string, forgotten Forgotten) []string {
	isForgotten := func(row string) bool {
		first, _, _ := strings.Cut(row, "|")
		id, _ := strconv.ParseInt(first, 10, 64) // it is never null
		return forgotten[id]
	}
	rows := slices.DeleteFunc(u.Retained(), isForgotten)
	offered := spellValues(only(u.offered(), func(p placed) bool { return !p.isRetired() && !p.dropped() }))
	for _, row := range table {
		if isForgotten(row) && slices.Contains(offered, row) {
			rows = append(rows, row)
		}
	}
	slices.Sort(rows)
	return rows
}

// RetiredTracesQuery lists what is left of the retired days, but for what goes on competing. kept is as KeptQuery gives it.
func RetiredTracesQuery(kept string) string {
	const isRetired = ` o where day < '` + FirstRetained + `'`
	return `select 'table ' || ` + storedRow + ` from orders` + isRetired + `
		union all select 'history ' || ` + storedRow + ` from orders_history` + isRetired + `
		union all select 'kept ' || ` + storedRow + ` from ` + kept + isRetired + ` and (amount is not null or status is not null or not _dropped)`
}

// MayMove reports whether a new file has the retained rows of one that is gone. The model cannot
// tell if that counts as a move, as it depends on whether that one was last read before the retirement.
func (t Table) MayMove(s Source) bool {
	retained := func(rows []Row) []Row {
		return slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return row.Day < FirstRetained })
	}
	for path, file := range s {
		_, isKnown := t.content(path)
		isAlike := func(old Content) bool {
			hasSameRows := sameRows(old.Rows, file.Rows) || sameRows(retained(old.Rows), retained(file.Rows))
			return hasSameRows && !t.Seen(s).has(old.Path)
		}
		if !isKnown && slices.ContainsFunc(t.Contents, isAlike) {
			return true
		}
	}
	return false
}
