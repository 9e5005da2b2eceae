package model

import "slices"

// offered returns the rows that are stored.
func (t Table) offered() (rows []placed) {
	for _, c := range t.Contents {
		rows = append(rows, t.offeredBy(c)...)
	}
	return rows
}

// offeredBy returns the rows that are stored for one content.
func (t Table) offeredBy(c Content) (rows []placed) {
	shop := t.shop(c.Path)
	originFile := t.Mount + c.Label()
	for i, row := range c.Rows {
		if !t.isStorable(row) || c.badOrders[row.ID] {
			continue
		}
		rows = append(rows, placed{
			Row:          row,
			unit:         t.unitOf(c),
			shop:         t.shopOf(row, shop),
			path:         c.Path,
			originFile:   originFile,
			line:         c.line(i),
			day:          t.dayOf(row),
			key:          t.key(shop, row.ID),
			sharedWithin: t.sharedWithin(c.Path),
		})
	}
	if t.Each {
		noteRecords(rows)
	}
	return rows
}

// isStorable reports whether a row is good. A dropped row is stored only if there is a key, for which it goes on competing.
func (r Rules) isStorable(row Row) bool {
	if row.fate == gone || row.bad() {
		return false
	}
	return r.Mode != NoKey || !row.dropped()
}

// badOrders returns the orders that stay out whole because one of their rows is bad. That takes many rows per key.
func (m Mode) badOrders(rows []Row) map[int64]bool {
	orders := map[int64]bool{}
	for _, row := range rows {
		if m.many() && row.bad() && row.hasKey() {
			orders[row.ID] = true
		}
	}
	return orders
}

// replaced reports whether a greater file has taken the place of the row's.
func (t Table) replaced(p placed) bool {
	return t.Replaces != "" && slices.ContainsFunc(t.Contents, func(c Content) bool { return t.replaces(c, p) })
}

// replaces reports whether a content takes the place of a row, given that the source has `replaces`.
func (t Table) replaces(c Content, p placed) bool {
	isOfOtherShop := t.PerShop && t.shop(c.Path) != p.shop
	if isOfOtherShop || t.unitOf(c).compare(p.unit) <= 0 {
		return false
	}
	if t.Replaces == WholeTable {
		return true
	}
	claimsDay := func(row Row) bool { return row.Day == p.Day && !row.dropped() }
	return !p.dropped() && slices.ContainsFunc(c.Rows, claimsDay)
}

// competing returns the rows that the winner rule runs on: those that are not replaced. Under `replaces: days`,
// a row that loses to a replaced row of a greater file is left out too, so that an old version does not return.
func (t Table) competing() []placed {
	var replaced, rest []placed
	for _, p := range t.offered() {
		if t.replaced(p) {
			replaced = append(replaced, p)
		} else {
			rest = append(rest, p)
		}
	}
	if t.Replaces != WholeDays || t.Mode == NoKey {
		return rest
	}
	return slices.DeleteFunc(rest, func(p placed) bool {
		return !p.dropped() && slices.ContainsFunc(replaced, func(r placed) bool {
			return r.key == p.key && r.unit.compare(p.unit) > 0 && t.Mode.compare(r, p) > 0
		})
	})
}
