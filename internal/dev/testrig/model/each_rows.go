package model

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
)

// This file works out what the files give under EachRules.

// eachRow is a line item. An order without items has one too, which is never visible but competes for its key.
type eachRow struct {
	unit, path         string
	line, version      int
	key, day, spelling string

	erased, hidden, bad bool
}

func (r EachRules) rowsOf(file string, line int, order EachOrder) (rows []eachRow) {
	head := eachRow{unit: r.unitOf(file), path: file, line: line, key: fmt.Sprint(order.ID), version: order.Version, day: order.Day}
	if len(order.Items) == 0 {
		return []eachRow{r.rowWithoutItems(head, order)}
	}
	for _, item := range order.Items {
		rows = append(rows, r.rowOfItem(head, order, item))
	}
	return rows
}

// rowOfItem completes a row that has only the order's own fields.
func (r EachRules) rowOfItem(row eachRow, order EachOrder, item EachItem) eachRow {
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
	row.erased = r.ErasedNotes[item.Note]
	row.hidden = order.Void || item.Qty == 0
	row.bad = !row.hidden && item.Qty < 0
	return row
}

// rowWithoutItems makes null what would have been read from an item. A missing array is bad, and an empty one is not.
func (r EachRules) rowWithoutItems(row eachRow, order EachOrder) eachRow {
	if r.KeyInItem {
		row.key = ""
	}
	if r.VersionInItem {
		row.version = -1
	}
	row.bad = order.Items == nil && !order.Void
	row.hidden = !row.bad
	return row
}

func (r EachRules) unitOf(file string) string {
	if r.InParts {
		return path.Dir(file)
	}
	return file
}

// read returns every row of the files, by path and line. An erased row is hidden, and so is the rest of its order.
func (r EachRules) read(files EachFiles) (rows []eachRow) {
	for _, file := range slices.Sorted(maps.Keys(files)) {
		for i, order := range files[file] {
			rows = append(rows, r.rowsOf(file, i+1, order)...)
		}
	}
	for i, row := range rows {
		if row.erased || slices.ContainsFunc(rows, func(other eachRow) bool { return other.erased && r.oneOrder(row, other) }) {
			rows[i].hidden = true
			rows[i].bad = false
		}
	}
	return rows
}

// oneOrder reports whether two rows are of one key in one file or delivery.
func (r EachRules) oneOrder(a, b eachRow) bool {
	isSameKey := r.Keyed && a.key != "" && a.key == b.key
	return isSameKey && a.unit == b.unit
}

// DeadLetters returns the dead letters of the files, spelled "path|line".
func (r EachRules) DeadLetters(files EachFiles) (deadLetters []string) {
	for _, row := range r.read(files) {
		if row.bad {
			deadLetters = append(deadLetters, fmt.Sprintf("%s|%d", row.path, row.line))
		}
	}
	slices.Sort(deadLetters)
	return slices.Compact(deadLetters)
}

// Table returns the visible rows, spelled "id|version|day|sku|qty|note".
func (r EachRules) Table(files EachFiles) (table []string) {
	competing := r.competing(files)
	for _, row := range competing {
		winner := r.winner(row, competing)
		isOfWinningRecord := row.path == winner.path && row.line == winner.line
		if isOfWinningRecord && !row.hidden {
			table = append(table, row.spelling)
		}
	}
	slices.Sort(table)
	return table
}

// goodRows leaves out the bad rows, and the rest of their orders.
func (r EachRules) goodRows(files EachFiles) []eachRow {
	all := r.read(files)
	return slices.DeleteFunc(slices.Clone(all), func(row eachRow) bool {
		return row.bad || slices.ContainsFunc(all, func(other eachRow) bool { return other.bad && r.oneOrder(row, other) })
	})
}

// competing returns the good rows that are neither replaced, nor beaten by a replaced row of a greater file.
func (r EachRules) competing(files EachFiles) []eachRow {
	rows := r.goodRows(files)
	var newest string
	for file := range files {
		newest = max(newest, r.unitOf(file))
	}
	isReplaced := func(row eachRow) bool {
		if r.Replaces == "days" && !row.hidden {
			return slices.ContainsFunc(rows, func(other eachRow) bool { return !other.hidden && other.day == row.day && other.unit > row.unit })
		}
		return r.Replaces == "table" && row.unit < newest
	}
	losesToReplaced := func(row eachRow) bool {
		return r.Keyed && !row.hidden && slices.ContainsFunc(rows, func(other eachRow) bool {
			beats := other.key == row.key && other.unit > row.unit && other.version >= row.version
			return beats && isReplaced(other)
		})
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row eachRow) bool { return isReplaced(row) || losesToReplaced(row) })
}

// winner returns the greatest row that has this row's key. Without a key, every row wins.
func (r EachRules) winner(row eachRow, competing []eachRow) eachRow {
	if !r.Keyed {
		return row
	}
	winner := row
	for _, other := range competing {
		if other.key == row.key && other.compare(winner) > 0 {
			winner = other
		}
	}
	return winner
}

func (r eachRow) compare(other eachRow) int {
	return cmp.Or(cmp.Compare(r.version, other.version), cmp.Compare(r.path, other.path), cmp.Compare(r.line, other.line))
}
