package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// unit is a file, a former content or a delivery.
type unit struct {
	mount, name string
	former      int
}

func (t Table) unitOf(c Content) unit { return unit{t.Mount, c.Unit, c.Former} }

func (u unit) compare(other unit) int {
	return cmp.Or(strings.Compare(u.mount, other.mount), compareNames(u.name, other.name), cmp.Compare(u.former, other.former))
}

// placed is a row together with where it is in the source.
type placed struct {
	Row
	unit         unit
	shop         string
	path         string // within its source
	originFile   string // the mount and Content.Label
	line         int
	day          string // the row's own, or undatedDay
	key          key
	sharedWithin string // as Rules.sharedWithin gives it
	record       string // under `each`, the rows that are stored together with it
}

func (p placed) String() string { return fmt.Sprintf("%s|%d|%s", p.originFile, p.line, p.Row) }

// isOrderWith reports whether, with many rows per key, two rows of a key make one order.
func (p placed) isOrderWith(other placed) bool {
	isSameRecord := p.path == other.path && p.line == other.line
	return p.unit == other.unit && (p.record == "" || isSameRecord)
}

// compare orders the rows of one key, the winner last.
func (m Mode) compare(a, b placed) int {
	if !m.hasVersion() {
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

// shopOf returns a row's shop. An erased row keeps it only if the key or `replaces_per` needs it.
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

func only(rows []placed, keeps func(placed) bool) []placed {
	return slices.DeleteFunc(slices.Clone(rows), func(p placed) bool { return !keeps(p) })
}

func byDay(rows []placed) map[string]int {
	counts := map[string]int{}
	for _, p := range rows {
		counts[p.day]++
	}
	return counts
}

func keysOf(rows []placed) map[key]bool {
	keys := map[key]bool{}
	for _, p := range rows {
		keys[p.key] = true
	}
	return keys
}
