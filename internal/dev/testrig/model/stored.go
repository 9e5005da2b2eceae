package model

import "slices"

// SupersededTableQuery names the private table of superseded rows.
const SupersededTableQuery = `select oid::regclass from pg_class
	where relnamespace = 'orderly'::regnamespace and relkind in ('r', 'p') and not relispartition and relname like 'orders\_kept\_%'`

// storedRow is SQL that spells a row o as Row.String does.
const storedRow = `concat(id, '|', day, '|', version, '|', amount, '|', status, ` + people + `, ` + added + `)`

// Stored returns the rows that count, visible or superseded. With one row per key each distinct row
// comes once, and otherwise as often as any one file or delivery has it.
func (u Union) Stored() []string {
	var rows []string
	for id, copies := range u.storedCopies() {
		rows = append(rows, slices.Repeat([]string{id.String()}, int(copies))...)
	}
	slices.Sort(rows)
	return rows
}

// Twins returns the rows that several parts of one delivery contain, spelled as by Row.String.
func (u Union) Twins() (rows []string) {
	offered := u.offered()
	for _, p := range offered {
		if slices.ContainsFunc(offered, func(q placed) bool { return q.unit == p.unit && q.path < p.path && q.Row == p.Row }) {
			rows = append(rows, p.Row.String())
		}
	}
	return rows
}

func (u Union) storedCopies() bag {
	byUnit := map[unit][]placed{}
	for _, p := range u.offered() {
		byUnit[p.unit] = append(byUnit[p.unit], p)
	}
	most := bag{}
	for _, rows := range byUnit {
		for id, copies := range count(rows, identify) {
			if u.Rules().Mode.one() {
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

// sharedWithin names the scope in which identical rows are one stored row: the file, its source, or "" for the whole table.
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
