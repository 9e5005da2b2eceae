package model

import "slices"

// This file is the model of `history`.

// HistoryQuery spells all of the history.
const HistoryQuery = `select concat(` + storedRow + `, '|', _from, '|', _to) collate "C" from orders_history o order by 1`

// Sighting is what a reader saw at one time.
type Sighting struct {
	At   string
	rows []placed
}

// SeenAt notes that the table is as the model at a time.
func (u Union) SeenAt(at string) Sighting { return Sighting{at, u.shown()} }

// Query asks how the table stood then.
func (s Sighting) Query() string { return ValuesQuery("orders_at('" + s.At + "')") }

// RowsLike predicts the answer, which has no erased row. With many rows per key, it may lack more of an order
// that has ever had one, as the rest of the order goes for all the time that it was shown. got says whether it does.
func (s Sighting) RowsLike(got []string, rules Rules, written Archive) []string {
	isErased := func(row Row) bool {
		return slices.ContainsFunc(rules.Erasures, func(e Erasure) bool { return e.Matches(row) })
	}
	inDoubt := map[int64]bool{}
	for _, rows := range written {
		for id := range rules.erasedOrders(rows) {
			inDoubt[id] = true
		}
	}
	left := copiesOf(got)
	return spellValues(only(s.rows, func(p placed) bool {
		left[p.Row.String()]--
		return !isErased(p.Row) && (!inDoubt[p.ID] || left[p.Row.String()] >= 0)
	}))
}
