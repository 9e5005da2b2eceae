package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// KeptQuery names the private table of kept rows.
const KeptQuery = `select oid::regclass from pg_class
	where relnamespace = 'orderly'::regnamespace and relkind in ('r', 'p') and not relispartition and relname like 'orders\_kept\_%'`

// storedRow spells a row o as Stored does.
const storedRow = `concat(id, '|', day, '|', version, '|', amount, '|', status, ` + people + `, ` + added + `)`

// Stored returns each distinct row once with one row per key, and else as often as any one file or delivery offers it.
func (u Union) Stored() []string {
	var rows []string
	for id, copies := range u.stored() {
		rows = append(rows, slices.Repeat([]string{id.String()}, int(copies))...)
	}
	slices.Sort(rows)
	return rows
}

// Twins returns the rows that several parts of one delivery hold, spelled as by Stored.
func (u Union) Twins() (rows []string) {
	offered := u.offered()
	for _, p := range offered {
		if slices.ContainsFunc(offered, func(q placed) bool { return q.unit == p.unit && q.path < p.path && q.Row == p.Row }) {
			rows = append(rows, p.Row.String())
		}
	}
	return rows
}

func (u Union) stored() bag {
	byUnit := map[unit][]placed{}
	for _, p := range u.offered() {
		byUnit[p.unit] = append(byUnit[p.unit], p)
	}
	most := bag{}
	for _, rows := range byUnit {
		for id, copies := range count(rows, identify) {
			if mode := u.Rules().Mode; mode != NoKey && !mode.many() {
				copies = 1 // only one could win
			}
			most[id] = max(most[id], copies)
		}
	}
	return most
}

// identity is what two rows share if they are the same row.
type identity struct {
	Row
	shop, sharedWithin, record string
}

func identify(p placed) identity { return identity{p.Row, p.shop, p.sharedWithin, p.record} }

// sharedWithin names what a file shares identical rows with: itself, its source, or with "" the table.
func (r Rules) sharedWithin(path string) string {
	switch {
	case r.Mode == NoKey && r.Replaces == "":
		return r.Mount + path
	case r.Replaces != "" || r.Each:
		return r.Mount
	}
	return ""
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
func (u Union) RowsLike(table []string) []string {
	offered, erased := map[string]identity{}, map[string]bool{}
	for _, p := range u.offered() {
		offered[p.String()] = identify(p)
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
	for _, winner := range u.shown() {
		id, values, row := identify(winner), winner.Row.String(), winner.String()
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
	rows := "select _file_id, _line, coalesce((to_jsonb(o) ->> '_day')::date, '" + undatedDay + "') as _day, false as _dropped from orders o"
	for _, relation := range kept {
		rows += " union all select _file_id, _line, _day, _dropped from " + relation
	}
	return `select format('file %s is counted as named by %s rows, and is by %s', coalesce(id, _file_id), named_by, n)
		from (select * from orderly.files where table_name = 'orders') f
		full join (select _file_id, count(*) as n from (select distinct * from (` + rows + `) r) r group by 1) r on id = _file_id
		where coalesce(n, 0) is distinct from named_by or named_by = 0 and former <> 0 and etag is null and replaced_by is null
		union all
		select format('file %s has former memberships, and is not remembered', file_id) from orderly.former_holdings
		where not exists (select from orderly.files where id = file_id and replaced_by is not null)`
}

// Step is one batch.
type Step struct {
	Mode          Mode
	Undated       bool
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
	return s.writes(identify, func(p placed) bool {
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
	rules := Rules{Mode: s.Mode, Undated: s.Undated}
	before, after := s.Before.Under(rules), s.After.Under(rules)
	left := count(before.shown(), identify)
	days := map[string]bool{}
	for _, p := range after.shown() {
		if id := identify(p); left[id] > 0 && !again(p) {
			left[id]--
		} else {
			w.Inserted++
			days[p.day] = true
		}
	}
	for id, copies := range left {
		if copies > 0 {
			days[rules.dayOf(id.Row)] = true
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
	table, stored := count(after.shown(), identify), bag{}
	for id, copies := range s.Before.Table(s.Mode).alone().stored() {
		stored[identity{Row: id.Row}] += copies
	}
	var shown, fresh int64
	for path, rows := range s.After {
		if !s.Loaded[path] {
			continue
		}
		for id, copies := range (Files{path: rows}).Table(s.Mode).alone().stored() {
			shown += min(copies, table[id])
		}
	}
	for id, copies := range count(after.shown(), anywhere) {
		fresh += max(0, copies-stored[id])
	}
	return shown - inserted, shown - fresh
}
