package infer

import (
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
)

const noVersion = math.MinInt64

// sampledRow is what is kept of a row, to compare it with others: a hash of the
// columns in each of the roles, and its version and time as numbers that sort.
type sampledRow struct {
	order, own, line, shop, item, money, content uint64

	version int64
	moment  int64 // the value of the day column, if there is one
	number  int32 // its line in the file
	day     calendar.Day
}

// sampleRow reduces a decoded row to what is needed to compare it with others.
func (r *roles) sampleRow(table *config.Table, row *decode.Row) *sampledRow {
	hash := func(columns ...int) (sum uint64) {
		for _, i := range columns {
			if i >= 0 {
				sum = combine(sum, maphash.Bytes(idSeed, row.Field(i)))
			}
		}
		return sum
	}
	sampled := &sampledRow{
		order:   hash(r.order...),
		own:     hash(r.own),
		line:    hash(r.line),
		shop:    hash(r.shop),
		item:    hash(r.items...),
		money:   hash(r.money...),
		content: hash(r.content...),
		version: noVersion,
		number:  int32(row.Line),
		day:     row.Day,
	}
	if table.HasDay() {
		sampled.moment = numberIn(row.Field(table.Index(table.Day)))
	}
	if r.version >= 0 {
		sampled.version = numberIn(row.Field(r.version))
	}
	return sampled
}

// combine makes one hash of two.
func combine(a, b uint64) uint64 { return maphash.Comparable(idSeed, [2]uint64{a, b}) }

// numberIn reads a date, a time or a bigint from its binary form.
func numberIn(field []byte) int64 {
	switch len(field) {
	case 4:
		return int64(int32(binary.BigEndian.Uint32(field)))
	case 8:
		return int64(binary.BigEndian.Uint64(field))
	}
	return noVersion
}

// export is the sampled rows of a file or a delivery.
type export struct {
	name        string
	upload      *upload
	rows        []*sampledRow
	whole       bool // no row of it is missing from the sample
	first, last calendar.Day
}

func (e *export) add(rows []*sampledRow) {
	for _, row := range rows {
		if len(e.rows) == 0 {
			e.first, e.last = row.day, row.day
		}
		e.first, e.last = min(e.first, row.day), max(e.last, row.day)
		e.rows = append(e.rows, row)
	}
}

// comesNextAfter reports whether e follows earlier in the source, as it does in the sample.
func (e *export) comesNextAfter(earlier *export) bool {
	return e.upload.follows || e.upload == earlier.upload
}

// survey is the sampled exports that have rows, each shop's together and the oldest first.
type survey struct {
	roles
	exports []*export
}

func (p *plan) surveyOf(r roles, runs map[string]fileRun) *survey {
	s := &survey{roles: r}
	for _, u := range p.uploads {
		var e *export
		for _, f := range u.files {
			if name := p.exportName(f.Path); e == nil || e.name != name {
				e = &export{name: name, upload: u, whole: u.whole || p.table.Delivery == nil}
				s.exports = append(s.exports, e)
			}
			e.add(runs[f.Path].rows)
			e.whole = e.whole && runs[f.Path].whole
		}
	}
	s.exports = slices.DeleteFunc(s.exports, func(e *export) bool { return len(e.rows) == 0 })
	return s
}

// sortExports puts the exports in the order in which sync will rank them.
func (p *plan) sortExports(s *survey) {
	order := p.likelyOrder()
	slices.SortStableFunc(s.exports, func(a, b *export) int {
		return cmp.Or(cmp.Compare(a.upload.shop, b.upload.shop), cmp.Compare(p.rank(order, a.name), p.rank(order, b.name)))
	})
}

// identity gives equal numbers to the rows that a key would take for one.
type identity func(*sampledRow) uint64

func byOrder(row *sampledRow) uint64   { return row.order }
func byOwnID(row *sampledRow) uint64   { return row.own }
func byLine(row *sampledRow) uint64    { return combine(row.order, row.line) }
func byItem(row *sampledRow) uint64    { return combine(row.order, row.item) }
func byContent(row *sampledRow) uint64 { return row.content }
func byMoney(row *sampledRow) uint64   { return row.money }
func byMoment(row *sampledRow) uint64  { return uint64(row.moment) }
func byDay(row *sampledRow) uint64     { return uint64(row.day) }
func byShop(row *sampledRow) uint64    { return row.shop }

// group is the rows of one export that have one identity.
type group []*sampledRow

func groupsOf(rows []*sampledRow, id identity) map[uint64]group {
	groups := map[uint64]group{}
	for _, row := range rows {
		groups[id(row)] = append(groups[id(row)], row)
	}
	return groups
}

func (g group) variesIn(id identity) bool {
	return slices.ContainsFunc(g[1:], func(row *sampledRow) bool { return id(row) != id(g[0]) })
}

// version is the greatest that a row has.
func (g group) version() int64 {
	return slices.MaxFunc(g, func(a, b *sampledRow) int { return cmp.Compare(a.version, b.version) }).version
}

// isOlderThan reports whether the group has a version, and that is less.
func (g group) isOlderThan(version int64) bool {
	return g.version() != noVersion && g.version() < version
}

// hasVersions reports whether the rows have several versions. A blank one does not count, as it may repeat the row above.
func (g group) hasVersions() bool {
	greatest := g.version()
	return slices.ContainsFunc(g, func(row *sampledRow) bool { return row.version != noVersion && row.version != greatest })
}

// equals reports whether two groups are the same in some respect, whatever the order of their rows.
func (g group) equals(other group, in identity) bool {
	var sum uint64
	for _, row := range g {
		sum += in(row)
	}
	for _, row := range other {
		sum -= in(row)
	}
	return sum == 0 && len(g) == len(other)
}

// shares reports whether some row of each group is the same in some respect.
func (g group) shares(other group, in identity) bool {
	if in(g[0]) == in(other[0]) {
		return true
	}
	others := groupsOf(other, in)
	return slices.ContainsFunc(g, func(row *sampledRow) bool { return others[in(row)] != nil })
}

// recurrence is an identity that an export has, and that an earlier one had.
type recurrence struct {
	earlier, later *export
	was, is        group
}

func (s *survey) eachRecurrence(id identity, visit func(recurrence)) {
	type sighting struct {
		in   *export
		rows group
	}
	latest := map[uint64]sighting{}
	for _, e := range s.exports {
		groups := groupsOf(e.rows, id)
		// This follows the rows and not the map, so that one sample always gives the same draft.
		for _, row := range e.rows {
			key := id(row)
			before, seen := latest[key]
			if before.in == e {
				continue
			}
			if seen {
				visit(recurrence{earlier: before.in, later: e, was: before.rows, is: groups[key]})
			}
			latest[key] = sighting{e, groups[key]}
		}
	}
}

// determines reports whether rows with one identity always agree in another.
func (s *survey) determines(id, other identity) bool {
	seen := map[uint64]uint64{}
	for _, e := range s.exports {
		for _, row := range e.rows {
			if value, known := seen[id(row)]; known && value != other(row) {
				return false
			}
			seen[id(row)] = other(row)
		}
	}
	return true
}
