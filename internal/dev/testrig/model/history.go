package model

import "maps"

// This file is the model of `history`.

// HistoryQuery spells all of the history.
const HistoryQuery = `select concat(` + storedRow + `, '|', _from, '|', _to) collate "C" from orders_history o order by 1`

// Sighting is what a reader saw at one time.
type Sighting struct {
	At   string
	rows []placed
}

// SeenAt returns what a reader sees now, for a later query of the history at that time.
func (u Union) SeenAt(at string) Sighting { return Sighting{at, u.visible()} }

// Query asks how the table stood then.
func (s Sighting) Query() string { return ValuesQuery("orders_at('" + s.At + "')") }

// RowsLike predicts the answer to Query, which has no erased row. With many rows per key, an erasure also takes the rest
// of an order out of the history. So the rows of an order that ever had an erased row are expected only if got has them.
func (s Sighting) RowsLike(got []string, rules Rules, written Archive) []string {
	mayBeErased := map[int64]bool{}
	for _, rows := range written {
		maps.Copy(mayBeErased, rules.erasedOrders(rows))
	}
	left := copiesOf(got)
	var want []placed
	for _, p := range s.rows {
		isInAnswer := left[p.Row.String()] > 0
		left[p.Row.String()]--
		if !rules.erases(p.Row) && (isInAnswer || !mayBeErased[p.ID]) {
			want = append(want, p)
		}
	}
	return spellValues(want)
}
