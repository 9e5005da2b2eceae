package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// This file lets a source with `each` have the same rows as the others. EachRules has the finer points of line items.

// itemized returns JSON Lines, in which neighbouring rows of one order, day and version are the items of a record.
func (l Layout) itemized(rows []Row, extras []extra) File {
	if len(rows) == 0 {
		return File{Text: "[]", Rows: rows}
	}
	file := File{Rows: slices.Clone(rows), Unread: headersOf(extras)}
	var heads, items []string
	for i := range file.Rows {
		row := &file.Rows[i]
		if row.Flaw != "" {
			row.Flaw = "amount" // a flaw in another column would spoil the whole record
		}
		head := row.recordHead(extras)
		item := l.item(*row)
		if last := len(heads) - 1; last >= 0 && heads[last] == head {
			items[last] += ", " + item
		} else {
			heads = append(heads, head)
			items = append(items, item)
		}
		file.Lines = append(file.Lines, len(heads))
	}
	for i := range heads {
		file.Text += fmt.Sprintf(`{%s, "items": [%s]}`+"\n", heads[i], items[i])
	}
	return file
}

func (r Row) recordHead(extras []extra) string {
	members := []string{member("id", fmt.Sprint(r.ID)), member("day", r.Day), member("version", r.versionText())}
	for _, e := range extras {
		members = append(members, member(e.header, r.Added[e.column]))
	}
	return strings.Join(members, ", ")
}

func (l Layout) item(row Row) string {
	amount := fmt.Sprint(row.Amount)
	if row.Flaw != "" {
		amount = "oops"
	}
	members := []string{member("amount", amount), member("status", row.Status)}
	if l != NoPeople {
		members = append(members, member("name", row.Name), member("buyer", row.Buyer))
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func member(name, value string) string {
	if value == "" {
		return strconv.Quote(name) + ": null"
	}
	return strconv.Quote(name) + ": " + strconv.Quote(value)
}

// line returns the line of the row at an index. In a CSV file, line 1 is the header.
func (f File) line(row int) int {
	if f.Lines != nil {
		return f.Lines[row]
	}
	return row + 2
}

// noteRecords sets the field record in the stored rows of one file. A record's rows are stored as one, and its dropped rows as another.
func noteRecords(rows []placed) {
	for i, p := range rows {
		var items []string
		for _, other := range rows {
			if other.line == p.line && other.dropped() == p.dropped() {
				items = append(items, other.Row.String())
			}
		}
		rows[i].record = spellRecord(items)
	}
}

// spellRecord pays no heed to the order of the items.
func spellRecord(items []string) string {
	return strings.Join(slices.Sorted(slices.Values(items)), "\n")
}

// sameRecords reports whether two files with the same rows also group them alike.
func sameRecords(a, b File) bool {
	return slices.Equal(a.records(), b.records())
}

func (f File) records() (records []string) {
	byLine := map[int][]string{}
	for i, line := range f.Lines {
		if f.Rows[i].Flaw == "" {
			byLine[line] = append(byLine[line], f.Rows[i].String())
		}
	}
	for _, items := range byLine {
		records = append(records, spellRecord(items))
	}
	slices.Sort(records)
	return records
}
