package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Content is what one path held when it last loaded.
type Content struct {
	Path   string
	File          // with its rows as the erasures left them
	Unit   string // the name of its delivery, or else its path
	Former int    // counts down from -1 as newer contents of the path arrive

	held    map[int64]bool // the orders that a bad row holds back
	arrival int            // tells apart the contents of a path that are alike
}

// Label is the path, with the ETag if the content is a former one.
func (c Content) Label() string {
	if c.Former != 0 {
		return c.Path + "@" + c.ETag()
	}
	return c.Path
}

// Table is the contents of one source that count, and the rules that they count by.
type Table struct {
	Rules
	Contents []Content

	lists  map[string]string // the text of each list when it was last complete
	unread []string          // the headers of all that has ever loaded
	events []event
	undone []string // the files and deliveries that are held as such
}

// Files holds the last good rows of single files, by path.
type Files map[string][]Row

// Table returns the table that the files make.
func (f Files) Table(mode Mode) Table { return f.Under(Rules{Mode: mode}) }

// Under is Table, given more rules than the mode.
func (f Files) Under(rules Rules) Table {
	t := Table{Rules: rules}
	for path, rows := range f {
		t.Contents = append(t.Contents, Content{Path: path, File: File{Rows: rows}, Unit: path, held: rules.Mode.heldBy(rows)})
	}
	return t
}

// Rows predicts RowsQuery.
func (f Files) Rows(mode Mode) []string { return f.Table(mode).Rows() }

// Days predicts DaysQuery.
func (f Files) Days(mode Mode) []string { return f.Table(mode).Days() }

// Totals predicts TotalsQuery.
func (f Files) Totals(mode Mode) []string { return f.Table(mode).Totals() }

func (m Mode) heldBy(rows []Row) map[int64]bool {
	held := map[int64]bool{}
	for _, row := range rows {
		held[row.ID] = held[row.ID] || m.many() && row.bad() && row.hasKey()
	}
	return held
}

// unit is a file, a former content or a delivery.
type unit struct {
	mount, name string
	former      int
}

func (t Table) unitOf(c Content) unit { return unit{t.Mount, c.Unit, c.Former} }

func (u unit) compare(other unit) int {
	return cmp.Or(strings.Compare(u.mount, other.mount), compareNames(u.name, other.name), cmp.Compare(u.former, other.former))
}

// placed is a row where it stands in a file.
type placed struct {
	Row
	unit              unit
	shop, path, label string
	line              int
	day               string // that it counts as being on
	key               key
	sharedWithin      string // as Rules.sharedWithin gives it
	record            string // under `each`, the rows that are stored together with it
}

func (p placed) String() string { return fmt.Sprintf("%s|%d|%s", p.label, p.line, p.Row) }

// isOrderWith reports whether, with many rows per key, two rows of a key make one order.
func (p placed) isOrderWith(other placed) bool {
	isSameRecord := p.path == other.path && p.line == other.line
	return p.unit == other.unit && (p.record == "" || isSameRecord)
}

// compare orders the rows of one key, the winner last.
func (m Mode) compare(a, b placed) int {
	if m == m.Unversioned() {
		a.Version, b.Version = 0, 0
	}
	return cmp.Or(cmp.Compare(a.Version, b.Version), a.unit.compare(b.unit), compareNames(a.path, b.path), cmp.Compare(a.line, b.line))
}

func (r Rules) shop(path string) string {
	if !r.HasShop {
		return ""
	}
	return strings.Split(path, "/")[0]
}

// shopOf returns what a row keeps of its file's shop.
func (r Rules) shopOf(row Row, shop string) string {
	if row.fate == hidden && !r.PerShop && !r.ShopInKey {
		return ""
	}
	return shop
}

// undatedDay is the one that orderly.days has for a table without a day.
const undatedDay = "1899-01-01"

func (r Rules) dayOf(row Row) string {
	if r.Undated {
		return undatedDay
	}
	return row.Day
}

type key struct {
	shop string
	id   int64
}

func (r Rules) key(shop string, id int64) key {
	if !r.ShopInKey {
		shop = ""
	}
	return key{shop, id}
}

// offered returns the rows that are stored.
func (t Table) offered() (rows []placed) {
	for _, c := range t.Contents {
		rows = append(rows, t.offeredBy(c)...)
	}
	return rows
}

// offeredBy includes the dropped rows if there is a key.
func (t Table) offeredBy(c Content) (rows []placed) {
	shop, label := t.shop(c.Path), t.Mount+c.Label()
	for i, row := range c.Rows {
		isGood := row.fate != gone && !row.bad() && !c.held[row.ID]
		if isGood && (t.Mode != NoKey || !row.dropped()) {
			rows = append(rows, placed{
				Row: row, unit: t.unitOf(c), shop: t.shopOf(row, shop), path: c.Path, label: label, line: c.line(i),
				day: t.dayOf(row), key: t.key(shop, row.ID), sharedWithin: t.sharedWithin(c.Path),
			})
		}
	}
	if t.Each {
		noteRecords(rows)
	}
	return rows
}

// replaced reports whether a greater file has taken the place of the row's.
func (t Table) replaced(p placed) bool {
	return t.Replaces != "" && slices.ContainsFunc(t.Contents, func(c Content) bool {
		claims := func(row Row) bool { return row.Day == p.Day && !row.dropped() }
		isRival := !t.PerShop || t.shop(c.Path) == p.shop
		return isRival && p.unit.compare(t.unitOf(c)) < 0 &&
			(t.Replaces == WholeTable || !p.dropped() && slices.ContainsFunc(c.Rows, claims))
	})
}

// competing returns the rows that the winner rule runs on.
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

// alone is the table that has no other source.
func (t Table) alone() Union { return Union{t} }

func (t Table) shown() []placed { return t.alone().shown() }

// Rows predicts RowsQuery.
func (t Table) Rows() []string { return t.alone().Rows() }

// RowsLike is for a table of one source.
func (t Table) RowsLike(table []string) []string { return t.alone().RowsLike(table) }

// Offered returns every row that is stored, spelled as by Rows.
func (t Table) Offered() []string { return spell(t.offered()) }

// Days predicts DaysQuery.
func (t Table) Days() []string { return t.alone().Days() }

// Totals predicts TotalsQuery.
func (t Table) Totals() []string { return t.alone().Totals() }
