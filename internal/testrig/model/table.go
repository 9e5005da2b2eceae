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

	held map[int64]bool // the orders that a bad row holds back
}

// Label is the path, with the ETag if the content is a former one.
func (c Content) Label() string {
	if c.Former != 0 {
		return c.Path + "@" + c.ETag()
	}
	return c.Path
}

// Table is the contents that count, and the rules that they count by.
type Table struct {
	Rules
	Contents []Content

	lists map[string]string // the text of each list when it was last complete
}

// Files holds the last good rows of single files, by path.
type Files map[string][]Row

// Table returns the table that the files make.
func (f Files) Table(mode Mode) Table {
	t := Table{Rules: Rules{Mode: mode}}
	for path, rows := range f {
		t.Contents = append(t.Contents, Content{Path: path, File: File{Rows: rows}, Unit: path, held: mode.heldBy(rows)})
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
	name   string
	former int
}

func (u unit) compare(other unit) int {
	return cmp.Or(compareNames(u.name, other.name), cmp.Compare(u.former, other.former))
}

type placed struct {
	Row
	unit              unit
	shop, path, label string
	line              int
}

func (p placed) String() string { return fmt.Sprintf("%s|%d|%s", p.label, p.line, p.Row) }

// compare orders the rows of one key, the winner last.
func (m Mode) compare(a, b placed) int {
	if m == m.Unversioned() {
		a.Version, b.Version = 0, 0
	}
	return cmp.Or(cmp.Compare(a.Version, b.Version), a.unit.compare(b.unit), compareNames(a.path, b.path), cmp.Compare(a.line, b.line))
}

func (r Rules) shop(path string) string {
	if !r.PerShop {
		return ""
	}
	return strings.Split(path, "/")[0]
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

// offered returns the rows that are stored. With a key, dropped ones are.
func (t Table) offered() (rows []placed) {
	for _, c := range t.Contents {
		label := c.Label()
		for i, row := range c.Rows {
			if row.fate != gone && !row.bad() && !c.held[row.ID] && (t.Mode != NoKey || !row.dropped()) {
				rows = append(rows, placed{row, unit{c.Unit, c.Former}, t.shop(c.Path), c.Path, label, i + 2})
			}
		}
	}
	return rows
}

// replaced reports whether a greater file has taken the place of the row's.
func (t Table) replaced(p placed) bool {
	return t.Replaces != "" && slices.ContainsFunc(t.Contents, func(c Content) bool {
		claims := func(row Row) bool { return row.Day == p.Day && !row.dropped() }
		return t.shop(c.Path) == p.shop && p.unit.compare(unit{c.Unit, c.Former}) < 0 &&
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
			return t.key(r.shop, r.ID) == t.key(p.shop, p.ID) && r.unit.compare(p.unit) > 0 && t.Mode.compare(r, p) > 0
		})
	})
}

// shown returns the rows of the table.
func (t Table) shown() []placed {
	rows := t.competing()
	best := map[key]placed{}
	for _, p := range rows {
		if b, ok := best[t.key(p.shop, p.ID)]; !ok || t.Mode.compare(p, b) > 0 {
			best[t.key(p.shop, p.ID)] = p
		}
	}
	return slices.DeleteFunc(rows, func(p placed) bool {
		winner := best[t.key(p.shop, p.ID)]
		return p.dropped() || t.Mode != NoKey && (p.unit != winner.unit || !t.Mode.many() && p != winner)
	})
}

func spell(rows []placed) []string {
	var lines []string
	for _, p := range rows {
		lines = append(lines, p.String())
	}
	slices.Sort(lines)
	return lines
}

// Rows predicts RowsQuery.
func (t Table) Rows() []string { return spell(t.shown()) }

// Offered returns every row that is stored, spelled as by Rows.
func (t Table) Offered() []string { return spell(t.offered()) }

// Version is a row that a file gave for an order.
type Version struct {
	Row      string // spelled as by Rows
	InTable  bool
	Replaced bool
}

// Explain predicts the versions of an order, the greatest first. The shop
// counts only if it is in the key.
func (t Table) Explain(shop string, id int64) (versions []Version) {
	rows := slices.DeleteFunc(t.offered(), func(p placed) bool { return t.key(p.shop, p.ID) != t.key(shop, id) })
	slices.SortFunc(rows, func(a, b placed) int { return t.Mode.compare(b, a) })
	shown := t.shown()
	for _, p := range rows {
		versions = append(versions, Version{p.String(), slices.Contains(shown, p), t.replaced(p)})
	}
	return versions
}

// Days predicts DaysQuery.
func (t Table) Days() []string { return spellSums(byDay(t.shown())) }

// Totals predicts TotalsQuery.
func (t Table) Totals() []string {
	sums := map[string]int{}
	for _, p := range t.shown() {
		sums[p.Day] += p.Amount
	}
	return spellSums(sums)
}

func spellSums(sums map[string]int) (rows []string) {
	for day, sum := range sums {
		if sum > 0 {
			rows = append(rows, fmt.Sprintf("%s|%d", day, sum))
		}
	}
	slices.Sort(rows)
	return rows
}

// ETagsQuery is the query for what ETags predicts.
const ETagsQuery = `select concat(path, '|', etag, '|', former <> 0) collate "C" from orderly.files where etag is not null order by 1`

// ETags lists the contents, each with whether it is a former one.
func (t Table) ETags() (lines []string) {
	for _, c := range t.Contents {
		lines = append(lines, fmt.Sprintf("%s|%s|%.1s", c.Path, c.ETag(), fmt.Sprint(c.Former != 0)))
	}
	slices.Sort(lines)
	return lines
}
