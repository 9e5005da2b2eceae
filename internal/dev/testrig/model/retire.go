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

// retainSetting returns the setting under which the days before FirstRetained are due, today and for two weeks.
func retainSetting() string {
	middle := time.Date(2021, time.February, 14, 0, 0, 0, 0, time.UTC)
	return fmt.Sprintf("retain: %dd", int(time.Since(middle).Hours()/24))
}

func (p placed) isRetired() bool { return p.Day < FirstRetained }

// Retained returns the rows of the table that are not retired, spelled as by Row.String.
func (u Union) Retained() []string {
	return spellValues(slices.DeleteFunc(u.visible(), placed.isRetired))
}

// Forgotten are the orders of which a retired row has left no trace, so that it cannot beat a version that comes later.
type Forgotten map[int64]bool

// Add notes the orders whose retired rows keep no stored row out of the table just now.
func (f Forgotten) Add(u Union) {
	if u.Rules().Mode == NoKey {
		return
	}
	hasRetained := func(rows []placed, k key) bool {
		return slices.ContainsFunc(rows, func(p placed) bool { return p.key == k && !p.isRetired() })
	}
	offered, visible := u.offered(), u.visible()
	for _, p := range only(offered, placed.isRetired) {
		keepsRowOut := hasRetained(offered, p.key) && !hasRetained(visible, p.key)
		if !keepsRowOut {
			f[p.ID] = true
		}
	}
}

// RetainedLike is Retained, but a forgotten order has the rows that the real table has, provided that some file has them too.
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

// RetiredTracesQuery lists what is left of the retired days, but for what goes on competing. superseded is a table that SupersededTableQuery names.
func RetiredTracesQuery(superseded string) string {
	const isRetired = ` o where day < '` + FirstRetained + `'`
	return `select 'table ' || ` + storedRow + ` from orders` + isRetired + `
		union all select 'history ' || ` + storedRow + ` from orders_history` + isRetired + `
		union all select 'superseded ' || ` + storedRow + ` from ` + superseded + isRetired + ` and (amount is not null or status is not null or not _dropped)`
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
