package model

import (
	"slices"
	"strings"
)

// This file accounts for the rows that are stored only so that an undo can put them back.

// Archive has the rows of every content that was ever written, by ETag.
type Archive map[string][]Row

// Add notes a content.
func (a Archive) Add(f File) { a[f.ETag()] = f.Rows }

// Storage is what a database has stored of the table. Its rows are spelled as by Row.String.
type Storage struct {
	Rows       []string // visible or superseded
	Out        []string // superseded, and flagged as taking no part in ranking
	Remembered []string // the ETags of the contents that an undo could put back
}

// StorageQuery is the query for what ParseStorage takes. superseded is a table that SupersededTableQuery names.
func StorageQuery(superseded string) string {
	return `select 'row ' || ` + storedRow + ` collate "C" from orders o
		union all select 'row ' || ` + storedRow + ` from ` + superseded + ` o
		union all select 'out ' || ` + storedRow + ` from ` + superseded + ` o where _out
		union all select 'etag ' || read_etag from orderly.files where replaced_by is not null
		order by 1`
}

// ParseStorage reads the answer to StorageQuery.
func ParseStorage(lines []string) Storage {
	byKind := map[string][]string{}
	for _, line := range lines {
		kind, value, _ := strings.Cut(line, " ")
		byKind[kind] = append(byKind[kind], value)
	}
	return Storage{Rows: byKind["row"], Out: byKind["out"], Remembered: byKind["etag"]}
}

// StoredLike predicts Storage.Rows. Those are the rows that count, and any further
// ones in the storage that take no part in ranking and belong to a remembered content.
func (u Union) StoredLike(s Storage, written Archive) []string {
	rows := u.Stored()
	needed := copiesOf(rows)
	stored := copiesOf(s.Rows)
	out := copiesOf(s.Out)
	if u.Rules().Mode == NoKey { // without a key nothing is ranked, so no row is flagged
		out = stored
	}
	remembered := map[string]int{}
	for _, etag := range s.Remembered {
		for _, row := range u.Rules().mayRemain(written[etag]) {
			remembered[row.String()]++
		}
	}
	for row, copies := range remembered {
		surplus := stored[row] - needed[row]
		for range min(copies, out[row], surplus) {
			rows = append(rows, row)
		}
	}
	slices.Sort(rows)
	return rows
}

// mayRemain returns what may be stored of a file's rows. With many rows per key, an
// erasure in another part of its delivery may have taken any of its orders.
func (r Rules) mayRemain(rows []Row) []Row {
	remains := r.erase(rows, nil)
	if r.Mode.many() && len(r.Erasures) > 0 {
		all := map[int64]bool{}
		for _, row := range rows {
			all[row.ID] = true
		}
		remains = append(remains, r.erase(rows, all)...)
	}
	return slices.DeleteFunc(remains, func(row Row) bool { return !r.isStorable(row) })
}

func copiesOf(rows []string) map[string]int {
	copies := map[string]int{}
	for _, row := range rows {
		copies[row]++
	}
	return copies
}

// Forgetting is the setting under which nothing is remembered.
const Forgetting = "undo_within: 0s"

// LeftoversQuery lists what may not be there after a sync under Forgetting.
const LeftoversQuery = `select 'content ' || path from orderly.files where replaced_by is not null
	union all select 'membership on ' || day from orderly.former_holdings
	union all select 'load of ' || name from orderly.loads`
