package model

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// Erasure is one `erase COLUMN VALUE...`.
type Erasure struct {
	Column string
	Values []string
}

// AnyErasure picks an erasure whose values come from the rows. Now and then it matches most of them.
func AnyErasure(dice *rand.Rand, rows []Row) Erasure {
	if oneIn(dice, 8) {
		return Erasure{"name", Names[1:]}
	}
	e := Erasure{Column: pick(dice, "name", "name", "name", "buyer", "buyer", "buyer", "id", "id", "day", "version")}
	rows = append(slices.Clone(rows), Row{ID: 1, Day: "2021-01-01", Version: 1, Name: Names[0], Buyer: buyers[0]})
	rows = slices.DeleteFunc(rows, func(row Row) bool { return row.value(e.Column) == "" })
	for range pick(dice, 1, 1, 1, 2) {
		e.Values = append(e.Values, pick(dice, rows...).value(e.Column))
	}
	return e
}

// matches reports whether a row has one of the values.
func (e Erasure) matches(row Row) bool {
	return row.fate != gone && slices.Contains(e.Values, row.value(e.Column))
}

// value returns a column as an erasure matches it. It is empty if the column is null, or cannot be read.
func (r Row) value(column string) string {
	if r.Flaw == ragged || r.Flaw == Flaw(column) {
		return ""
	}
	switch column {
	case "id":
		return fmt.Sprint(r.ID)
	case "day":
		return r.Day
	case "version":
		return r.versionText()
	case "name":
		return strings.TrimSpace(r.Name)
	case "buyer":
		return r.Buyer
	}
	return ""
}

// fate is what became of a row that a file gave.
type fate int

const (
	whole  fate = iota
	hidden      // erased, but for the key, version and day, with which it goes on competing
	gone        // nothing of it is stored
)

// ranksBy reports whether a column decides which row wins, so that an erased row would keep it.
func (r Rules) ranksBy(column string) bool {
	switch column {
	case "id":
		return true
	case "day":
		return !r.Undated
	case "version":
		return r.Mode.hasVersion()
	}
	return false
}

// erases reports whether a standing erasure matches a row.
func (r Rules) erases(row Row) bool {
	return slices.ContainsFunc(r.Erasures, func(e Erasure) bool { return e.matches(row) })
}

// erasedOrders returns the orders that are erased whole because one of their rows matches. That takes many rows per key.
func (r Rules) erasedOrders(rows []Row) map[int64]bool {
	orders := map[int64]bool{}
	for _, row := range rows {
		if r.Mode.many() && row.hasKey() && r.erases(row) {
			orders[row.ID] = true
		}
	}
	return orders
}

// Read returns the rows of a file as the erasures leave them, each on its line.
func (r Rules) Read(rows []Row) []Row { return r.erase(rows, r.erasedOrders(rows)) }

// readParts is Read for the parts of a delivery. It also returns the orders that a bad row keeps out.
func (r Rules) readParts(s Source, parts []string) (read Files, badOrders map[int64]bool) {
	byShop := map[key][]Row{}
	for _, part := range parts {
		byShop[r.scope(part)] = append(byShop[r.scope(part)], s[part].Rows...)
	}
	var all []Row
	read = Files{}
	for _, part := range parts {
		read[part] = r.erase(s[part].Rows, r.erasedOrders(byShop[r.scope(part)]))
		all = append(all, read[part]...)
	}
	return read, r.Mode.badOrders(all)
}

// scope is the same for two paths if rows with the same id are of the same order.
func (r Rules) scope(path string) key { return r.key(r.shop(path), 0) }

// erase returns what is left of each row after the standing erasures. The given orders are erased whole.
func (r Rules) erase(rows []Row, orders map[int64]bool) []Row {
	rows = slices.Clone(rows)
	for i, row := range rows {
		goesWithOrder := orders[row.ID] && row.hasKey() && row.Flaw != ragged
		if goesWithOrder || r.erases(row) {
			rows[i] = r.remainsOf(row)
		}
	}
	return rows
}

// remainsOf returns what is stored of an erased row: the columns with which it competes, unless one of those was erased.
func (r Rules) remainsOf(row Row) Row {
	erasesRank := func(e Erasure) bool { return e.matches(row) && r.ranksBy(e.Column) }
	if !row.hasKey() || slices.ContainsFunc(r.Erasures, erasesRank) {
		return Row{ID: row.ID, fate: gone}
	}
	remains := Row{ID: row.ID, fate: hidden}
	if r.ranksBy("day") {
		remains.Day = row.value("day")
	}
	if r.ranksBy("version") && row.Flaw != "version" {
		remains.Version = row.Version
	}
	return remains
}

// Erase adds a standing rule, and applies it to what is stored. A bad row is not stored, nor
// is the rest of its order, so those stay out until their file is read again.
// It reports false, and changes nothing, if too much of the table would go.
func (u Union) Erase(e Erasure, allowsMassDelete bool) bool {
	var after Union
	for _, t := range u {
		after = append(after, t.erased(e))
	}
	if !allowsMassDelete && shrinks(len(u.visible()), len(after.visible())) {
		return false
	}
	copy(u, after)
	return true
}

// Erase is for a table of one source.
func (t *Table) Erase(e Erasure, allowsMassDelete bool) bool {
	u := t.alone()
	done := u.Erase(e, allowsMassDelete)
	*t = u[0]
	return done
}

// erased returns the table as it is after one more erasure.
func (t Table) erased(e Erasure) Table {
	after := t
	after.Erasures = append(slices.Clone(t.Erasures), e)
	after.Contents = slices.Clone(t.Contents)
	after.note(event{erasure: &e})
	offered := t.offered()
	for i, c := range t.Contents {
		var stored []Row
		for _, p := range offered {
			if p.unit == t.unitOf(c) && t.scope(p.path) == t.scope(c.Path) {
				stored = append(stored, p.Row)
			}
		}
		rows := after.erase(c.Rows, after.erasedOrders(stored))
		for line, row := range c.Rows {
			isNoLongerBad := row.bad() && !rows[line].bad()
			wasKeptOut := !row.bad() && c.badOrders[row.ID]
			if isNoLongerBad || wasKeptOut {
				rows[line] = Row{ID: row.ID, fate: gone}
			}
		}
		after.Contents[i].Rows = rows
	}
	return after
}

// Stores reports whether a row with one of the values is stored for a path.
func (t Table) Stores(path string, e Erasure) bool {
	return slices.ContainsFunc(t.offered(), func(p placed) bool { return p.path == path && e.matches(p.Row) })
}

// Straddling returns the missing parts that share an order with a part that is
// there, where a row of that order is bad or erased. A missing part cannot be read
// again, so what becomes of such an order depends on when the part went.
func (t Table) Straddling(s Source) (parts []Content) {
	if !t.Mode.many() || !t.delivers() {
		return nil
	}
	s = t.Seen(s)
	for _, c := range t.Contents {
		if !s.has(c.Path) && t.shareSpoiledOrder(c.Rows, t.presentRows(s, c.Unit)) {
			parts = append(parts, c)
		}
	}
	return parts
}

// presentRows returns the rows of those parts of a delivery that are in the source.
func (t Table) presentRows(s Source, delivery string) (rows []Row) {
	for _, part := range slices.Sorted(maps.Keys(s)) {
		if t.UnitOf(s, part) == delivery {
			rows = append(rows, s[part].Rows...)
		}
	}
	return rows
}

// shareSpoiledOrder reports whether a and b both have rows of an order that has a bad or erased row.
func (r Rules) shareSpoiledOrder(a, b []Row) bool {
	both := slices.Concat(a, b)
	erased := r.erasedOrders(both)
	return slices.ContainsFunc(both, func(row Row) bool {
		isSpoiled := row.bad() || row.fate != whole || erased[row.ID]
		return isSpoiled && hasOrder(a, row.ID) && hasOrder(b, row.ID)
	})
}

// Secrets are the texts that may be found nowhere: the erased names and buyers, and what is not stored.
func (r Rules) Secrets() []string {
	secrets := []string{Unstored}
	for _, e := range r.Erasures {
		if e.Column == "name" || e.Column == "buyer" {
			secrets = append(secrets, e.Values...)
		}
	}
	return secrets
}
