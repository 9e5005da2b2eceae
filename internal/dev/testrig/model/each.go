package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// This file is the model of `read.each`, written from docs/line-items.md. It shares nothing with the loader.

// EachRules are the settings of a table of line items, and its erasures.
type EachRules struct {
	Keyed, Skips, Tolerant, InParts bool
	Replaces                        string
	// Whether these are read from the item, and not from the order. Such a key is the order's id and the item's SKU.
	KeyInItem, VersionInItem, DayInItem bool

	ErasedNotes map[string]bool
}

// EachOrder is a record. It has no array at all if Items is nil.
type EachOrder struct {
	ID      int        `json:"id"`
	Version int        `json:"version"`
	Day     string     `json:"day"`
	Void    bool       `json:"void"` // a drop rule matches it
	Items   []EachItem `json:"items,omitzero"`
}

// EachItem is an element. A drop rule matches a Qty of 0, and a check fails one below.
type EachItem struct {
	SKU     string `json:"sku"`
	Qty     int    `json:"qty"`
	Note    string `json:"note,omitempty"`
	Version int    `json:"version"`
	Day     string `json:"day"`
}

// EachFiles are the contents that count, by path. With InParts a folder is a delivery.
type EachFiles map[string][]EachOrder

// EachContent spells orders as JSON Lines.
func EachContent(orders []EachOrder) string {
	if len(orders) == 0 {
		return "[]"
	}
	var text strings.Builder
	for _, order := range orders {
		line, _ := json.Marshal(order) // it has nothing that could fail
		text.Write(append(line, '\n'))
	}
	return text.String()
}

// Settings spells the rules in YAML.
func (r EachRules) Settings() string {
	when := func(set bool, text string) string {
		if set {
			return text
		}
		return ""
	}
	return fmt.Sprintf(`columns:
  id: bigint
  version: {type: integer, from: %sversion}
  day: {type: date, from: %sday}
  void: boolean
  sku: {type: text, from: items.sku}
  qty: {type: integer, from: items.qty}
  note: {type: text, from: items.note}
day: day
read: {each: items}
drop_rows: {void: void, none: qty = 0}
checks: {positive: qty >= 0}
`, when(r.VersionInItem, "items."), when(r.DayInItem, "items.")) +
		when(r.Keyed, "key: [id"+when(r.KeyInItem, ", sku")+"]\nversion: version\nrows_per_key: many\n") +
		when(!r.Skips, "unchanged_rows: rewrite\n") + "accept: all\n" + when(r.Tolerant, "max_bad_rows: 100%\n") +
		when(r.InParts, "delivery: {marker: _SUCCESS}\n") + when(r.Replaces != "", "replaces: "+r.Replaces+"\n")
}

// eachRow is an item, or what an order without any has for its key.
type eachRow struct {
	unit, path         string
	line, version      int
	key, day, spelling string

	erased, hidden, bad bool
}

func (r EachRules) rowsOf(file string, line int, order EachOrder) (rows []eachRow) {
	row := eachRow{unit: r.unitOf(file), path: file, line: line, key: fmt.Sprint(order.ID), version: order.Version, day: order.Day}
	for _, item := range order.Items {
		row := row
		if r.KeyInItem {
			row.key += " " + item.SKU
		}
		if r.VersionInItem {
			row.version = item.Version
		}
		if r.DayInItem {
			row.day = item.Day
		}
		row.spelling = fmt.Sprintf("%d|%d|%s|%s|%d|%s", order.ID, row.version, row.day, item.SKU, item.Qty, item.Note)
		row.erased, row.hidden = r.ErasedNotes[item.Note], order.Void || item.Qty == 0
		row.bad = !row.hidden && item.Qty < 0
		rows = append(rows, row)
	}
	if len(rows) > 0 {
		return rows
	}
	if r.KeyInItem {
		row.key = ""
	}
	if r.VersionInItem {
		row.version = -1
	}
	row.bad = order.Items == nil && !order.Void
	row.hidden = !row.bad
	return []eachRow{row}
}

func (r EachRules) unitOf(file string) string {
	if r.InParts {
		return path.Dir(file)
	}
	return file
}

// read returns every row of the files, the least first, once the erasures have had their say.
func (r EachRules) read(files EachFiles) (rows []eachRow) {
	for _, file := range slices.Sorted(maps.Keys(files)) {
		for i, order := range files[file] {
			rows = append(rows, r.rowsOf(file, i+1, order)...)
		}
	}
	for i, row := range rows {
		if row.erased || slices.ContainsFunc(rows, func(other eachRow) bool { return other.erased && r.oneOrder(row, other) }) {
			rows[i].hidden, rows[i].bad = true, false
		}
	}
	return rows
}

// oneOrder reports whether two rows are of one key in one file or delivery.
func (r EachRules) oneOrder(a, b eachRow) bool {
	return r.Keyed && a.key != "" && a.key == b.key && a.unit == b.unit
}

// Letters returns the dead letters of the files, spelled "path|line".
func (r EachRules) Letters(files EachFiles) (letters []string) {
	for _, row := range r.read(files) {
		if row.bad {
			letters = append(letters, fmt.Sprintf("%s|%d", row.path, row.line))
		}
	}
	slices.Sort(letters)
	return slices.Compact(letters)
}

// Table returns the rows that the table holds, spelled "id|version|day|sku|qty|note".
func (r EachRules) Table(files EachFiles) (table []string) {
	all := r.read(files)
	rows := slices.DeleteFunc(slices.Clone(all), func(row eachRow) bool {
		return row.bad || slices.ContainsFunc(all, func(other eachRow) bool { return other.bad && r.oneOrder(row, other) })
	})
	var newest string
	for file := range files {
		newest = max(newest, r.unitOf(file))
	}
	replaced := func(row eachRow) bool {
		if r.Replaces == "days" && !row.hidden {
			return slices.ContainsFunc(rows, func(other eachRow) bool { return !other.hidden && other.day == row.day && other.unit > row.unit })
		}
		return r.Replaces == "table" && row.unit < newest
	}
	standing := slices.DeleteFunc(slices.Clone(rows), func(row eachRow) bool {
		return replaced(row) || r.Keyed && !row.hidden && slices.ContainsFunc(rows, func(other eachRow) bool {
			return other.key == row.key && other.unit > row.unit && other.version >= row.version && replaced(other)
		})
	})
	for _, row := range standing {
		leader := row
		for _, other := range standing {
			if r.Keyed && other.key == row.key && cmp.Or(other.version-leader.version, cmp.Compare(other.path, leader.path), other.line-leader.line) > 0 {
				leader = other
			}
		}
		if !row.hidden && row.path == leader.path && row.line == leader.line {
			table = append(table, row.spelling)
		}
	}
	slices.Sort(table)
	return table
}
