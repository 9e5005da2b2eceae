package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// KeptQuery names the private table of kept rows, which a table with a key or `replaces` has.
const KeptQuery = `select oid::regclass from pg_class
	where relnamespace = 'orderly'::regnamespace and relkind in ('r', 'p') and not relispartition and relname like 'orders\_kept\_%'`

// StoredQuery is the query for what Stored predicts.
func StoredQuery(kept string) string {
	const rows = `select concat(id, '|', day, '|', version, '|', amount, '|', status, ` + people + `) collate "C" from `
	return rows + `orders o union all ` + rows + kept + ` o order by 1`
}

// Stored returns each distinct row once with one row per key, and else as often as any one file or delivery offers it.
func (t Table) Stored() []string {
	var rows []string
	for id, copies := range t.stored() {
		rows = append(rows, slices.Repeat([]string{id.String()}, int(copies))...)
	}
	slices.Sort(rows)
	return rows
}

// Twins returns the rows that several parts of one delivery hold, spelled as by Stored.
func (t Table) Twins() (rows []string) {
	offered := t.offered()
	for _, p := range offered {
		if slices.ContainsFunc(offered, func(q placed) bool { return q.unit == p.unit && q.path < p.path && q.Row == p.Row }) {
			rows = append(rows, t.identify(p).String())
		}
	}
	return rows
}

func (t Table) stored() bag {
	byUnit := map[unit][]placed{}
	for _, p := range t.offered() {
		byUnit[p.unit] = append(byUnit[p.unit], p)
	}
	most := bag{}
	for _, rows := range byUnit {
		for id, copies := range count(rows, t.identify) {
			if t.Mode != NoKey && !t.Mode.many() {
				copies = 1 // only one could win
			}
			most[id] = max(most[id], copies)
		}
	}
	return most
}

// identity is what two rows share if they are the same row. Without a key or
// `replaces`, the rows of different files never are.
type identity struct {
	Row
	shop, path string
}

func (r Rules) identify(p placed) identity {
	if r.Mode == NoKey && r.Replaces == "" {
		return identity{Row: p.Row, path: p.path}
	}
	return identity{Row: p.Row, shop: p.shop}
}

// bag counts the copies of each row.
type bag map[identity]int64

func count(rows []placed, identify func(placed) identity) bag {
	copies := bag{}
	for _, p := range rows {
		copies[identify(p)]++
	}
	return copies
}

// Paths is a set of files.
type Paths map[string]bool

// RowsLike is Rows, but each row takes its origin from the table's rows, provided
// that the row stands on that line of that content, or that the content is retired,
// or that an erasure has taken that line with the rest of its order.
func (t Table) RowsLike(table []string) []string {
	offered, erased := map[string]identity{}, map[string]bool{}
	for _, p := range t.offered() {
		offered[p.String()] = t.identify(p)
		erased[fmt.Sprintf("%s|%d", p.label, p.line)] = p.fate != whole
	}
	spellings, retired := map[identity][]string{}, map[string][]string{}
	for _, row := range table {
		label, rest, _ := strings.Cut(row, "|")
		line, values, _ := strings.Cut(rest, "|")
		if id, stands := offered[row]; stands {
			spellings[id] = append(spellings[id], row)
		} else if strings.HasSuffix(label, Retired) || erased[label+"|"+line] {
			retired[values] = append(retired[values], row)
		}
	}
	var rows []string
	for _, winner := range t.shown() {
		id, values, row := t.identify(winner), winner.Row.String(), winner.String()
		if len(spellings[id]) > 0 {
			row, spellings[id] = spellings[id][0], spellings[id][1:]
		} else if len(retired[values]) > 0 {
			row, retired[values] = retired[values][0], retired[values][1:]
		}
		rows = append(rows, row)
	}
	slices.Sort(rows)
	return rows
}

// OriginFaultsQuery lists what is wrong with the origins of the stored rows. kept is as KeptQuery gives it.
func OriginFaultsQuery(kept ...string) string {
	rows := "select _file_id, _line, _day, false as _dropped from orders"
	for _, relation := range kept {
		rows += " union all select _file_id, _line, _day, _dropped from " + relation
	}
	return `select format('file %s is counted as named by %s rows, and is by %s', coalesce(id, _file_id), named_by, n)
		from (select * from orderly.files where table_name = 'orders') f
		full join (select _file_id, count(*) as n from (select distinct * from (` + rows + `) r) r group by 1) r on id = _file_id
		where coalesce(n, 0) is distinct from named_by or named_by = 0 and former <> 0 and etag is null`
}

// Step is one batch.
type Step struct {
	Mode          Mode
	Before, After Files
	Loaded        Paths
}

// Writes are what a batch does to the table.
type Writes struct {
	Inserted int64
	Days     []string // on which a row came or went, in order
}

// Covers reports whether w writes as many rows as other, and on all its days.
func (w Writes) Covers(other Writes) bool {
	return w.Inserted >= other.Inserted && !slices.ContainsFunc(other.Days, func(day string) bool { return !slices.Contains(w.Days, day) })
}

// anywhere is the identity of a row that may pass from one file to another, as it does when a file is moved.
func anywhere(p placed) identity { return identity{Row: p.Row} }

// Least is what has to be written: the difference, and the rows won by a
// loaded file whose manifest entry was cleared.
func (s Step) Least(cleared Paths) Writes {
	return s.writes(anywhere, func(p placed) bool { return cleared[p.path] && s.Loaded[p.path] })
}

// Most is what may be written: the difference, and the orders that a cleared
// file has a part in.
func (s Step) Most(cleared Paths) Writes {
	return s.writes(Rules{Mode: s.Mode}.identify, func(p placed) bool {
		for path := range cleared {
			ofOrder := func(row Row) bool { return row.ID == p.ID }
			if path == p.path || s.Mode != NoKey && slices.ContainsFunc(slices.Concat(s.Before[path], s.After[path]), ofOrder) {
				return true
			}
		}
		return false
	})
}

func (s Step) writes(identify func(placed) identity, again func(placed) bool) (w Writes) {
	before, after := s.Before.Table(s.Mode), s.After.Table(s.Mode)
	left := count(before.shown(), identify)
	days := map[string]bool{}
	for _, p := range after.shown() {
		if id := identify(p); left[id] > 0 && !again(p) {
			left[id]--
		} else {
			w.Inserted++
			days[p.Day] = true
		}
	}
	for id, copies := range left {
		if copies > 0 {
			days[id.Day] = true
		}
	}
	w.Days = slices.Sorted(maps.Keys(days))
	return w
}

// Unchanged bounds the rows of loaded files that end up in the table without
// being inserted for them. A row that was not stored before must have been
// inserted for one of them; a kept row that returns need not.
func (s Step) Unchanged(inserted int64) (least, most int64) {
	after := s.After.Table(s.Mode)
	table, stored := count(after.shown(), after.identify), bag{}
	for id, copies := range s.Before.Table(s.Mode).stored() {
		stored[identity{Row: id.Row}] += copies
	}
	var shown, fresh int64
	for path, rows := range s.After {
		if !s.Loaded[path] {
			continue
		}
		for id, copies := range (Files{path: rows}).Table(s.Mode).stored() {
			shown += min(copies, table[id])
		}
	}
	for id, copies := range count(after.shown(), anywhere) {
		fresh += max(0, copies-stored[id])
	}
	return shown - inserted, shown - fresh
}
