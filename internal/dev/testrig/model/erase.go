package model

import (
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

// AnyErasure takes its values from the rows. Now and then it is for most of them.
func AnyErasure(dice *rand.Rand, rows []Row) Erasure {
	if dice.IntN(8) == 0 {
		return Erasure{"name", Names[1:]}
	}
	e := Erasure{Column: pick(dice, "name", "name", "name", "buyer", "buyer", "buyer", "id", "id", "day", "version")}
	rows = append(slices.Clone(rows), Row{ID: 1, Day: "2021-01-01", Version: 1, Name: Names[0], Buyer: Buyers[0]})
	rows = slices.DeleteFunc(rows, func(row Row) bool { return row.value(e.Column) == "" })
	for range pick(dice, 1, 1, 1, 2) {
		e.Values = append(e.Values, pick(dice, rows...).value(e.Column))
	}
	return e
}

// Matches reports whether a row has one of the values.
func (e Erasure) Matches(row Row) bool {
	return row.fate != gone && slices.Contains(e.Values, row.value(e.Column))
}

// value is as an erasure matches it. It is empty if the column is null, or cannot be read.
func (r Row) value(column string) string {
	if r.Flaw == Ragged || r.Flaw == Flaw(column) {
		return ""
	}
	fields := r.fields()
	return map[string]string{"id": fields[0], "day": fields[1], "version": fields[2], "name": strings.TrimSpace(r.Name), "buyer": r.Buyer}[column]
}

// fate is what became of a row that a file gave.
type fate int

const (
	whole  fate = iota
	hidden      // erased, but for the key, version and day, with which it goes on competing
	gone        // nothing of it is stored
)

// ranksBy reports whether a column is one that an erased row would keep.
func (r Rules) ranksBy(column string) bool {
	return column == "id" || column == "day" && !r.Undated || column == "version" && r.Mode != r.Mode.Unversioned()
}

// erasedOrders are those that go whole for the sake of one of the rows.
func (r Rules) erasedOrders(rows []Row) map[int64]bool {
	orders := map[int64]bool{}
	for _, row := range rows {
		if r.Mode.many() && row.hasKey() && slices.ContainsFunc(r.Erasures, func(e Erasure) bool { return e.Matches(row) }) {
			orders[row.ID] = true
		}
	}
	return orders
}

// Read returns the rows of a file as the erasures leave them, each on its line.
func (r Rules) Read(rows []Row) []Row { return r.erase(rows, r.erasedOrders(rows)) }

// readParts is Read for the parts of a delivery. It also returns the orders that a bad row holds back.
func (r Rules) readParts(s Source, parts []string) (read Files, held map[int64]bool) {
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
	return read, r.Mode.heldBy(all)
}

// scope is the same for two paths if rows with the same id are of the same order.
func (r Rules) scope(path string) key { return r.key(r.shop(path), 0) }

func (r Rules) erase(rows []Row, orders map[int64]bool) []Row {
	rows = slices.Clone(rows)
	for i, row := range rows {
		erased, leavesNothing := orders[row.ID] && row.hasKey() && row.Flaw != Ragged, !row.hasKey()
		for _, e := range r.Erasures {
			if e.Matches(row) {
				erased, leavesNothing = true, leavesNothing || r.ranksBy(e.Column)
			}
		}
		if erased && leavesNothing {
			rows[i] = Row{ID: row.ID, fate: gone}
		} else if erased {
			rows[i] = Row{ID: row.ID, fate: hidden}
			if r.ranksBy("day") {
				rows[i].Day = row.value("day")
			}
			if r.ranksBy("version") && row.Flaw != "version" {
				rows[i].Version = row.Version
			}
		}
	}
	return rows
}

// Erase adds a standing rule, and applies it to what is stored. A row that was
// bad or held back is not stored, so it stays out until its file is read again.
// It reports false, and changes nothing, if too much of the table would go.
func (u Union) Erase(e Erasure, allowsMassDelete bool) bool {
	var after Union
	for _, t := range u {
		after = append(after, t.erased(e))
	}
	if !allowsMassDelete && shrinks(len(u.shown()), len(after.shown())) {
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

func (t Table) erased(e Erasure) Table {
	after := t
	after.Erasures, after.Contents = append(slices.Clone(t.Erasures), e), slices.Clone(t.Contents)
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
			if row.bad() && !rows[line].bad() || !row.bad() && c.held[row.ID] {
				rows[line] = Row{ID: row.ID, fate: gone}
			}
		}
		after.Contents[i].Rows = rows
	}
	return after
}

// Stores reports whether a row with one of the values is stored for a path.
func (t Table) Stores(path string, e Erasure) bool {
	return slices.ContainsFunc(t.offered(), func(p placed) bool { return p.path == path && e.Matches(p.Row) })
}

// Files returns the rows of each path.
func (t Table) Files() Files {
	files := Files{}
	for _, c := range t.Contents {
		files[c.Path] = c.Rows
	}
	return files
}

// Straddling returns the missing parts that share an order with a part that is
// there, where a row of that order is bad or erased. A missing part cannot be read
// again, so what becomes of such an order depends on when the part went.
func (t Table) Straddling(s Source) (parts []Content) {
	s = t.Seen(s)
	for _, c := range t.Contents {
		if !t.Mode.many() || !t.delivers() || s.has(c.Path) {
			continue
		}
		var present []Row
		for _, part := range slices.Sorted(maps.Keys(s)) {
			if s[part].Rows != nil && t.UnitOf(s, part) == c.Unit {
				present = append(present, s[part].Rows...)
			}
		}
		both := slices.Concat(c.Rows, present)
		erased := t.erasedOrders(both)
		if slices.ContainsFunc(both, func(row Row) bool {
			ofOrder := func(other Row) bool { return other.ID == row.ID }
			return (row.bad() || row.fate != whole || erased[row.ID]) && slices.ContainsFunc(c.Rows, ofOrder) && slices.ContainsFunc(present, ofOrder)
		}) {
			parts = append(parts, c)
		}
	}
	return parts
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
