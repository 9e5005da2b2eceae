package record

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/orderly/orderly/internal/value"
)

// Members yields the names and values in a valid JSON object, or the values in
// an array under their positions from 0. Both share the memory of raw.
func Members(raw []byte) iter.Seq2[string, value.Cell] {
	return func(yield func(string, value.Cell) bool) {
		gjson.Parse(UnsafeString(raw)).ForEach(func(name, member gjson.Result) bool {
			if name.Type == gjson.Number {
				name.Str = strconv.Itoa(int(name.Num))
			}
			return yield(name.Str, value.JSONCell(raw[member.Index:member.Index+len(member.Raw)]))
		})
	}
}

// PathKeys reduces each step of a dotted path by Key.
func PathKeys(path string) []string {
	steps := strings.Split(path, ".")
	for i, step := range steps {
		steps[i] = Key(step)
	}
	return steps
}

// Dig follows the keys of a path into a JSON object or array.
func Dig(raw []byte, keys []string) (cell value.Cell, found bool) {
	for name, member := range Members(raw) {
		if Key(name) != keys[0] {
			continue
		}
		if found {
			return value.Cell{Kind: value.Unreadable, Bytes: []byte("two keys match " + name)}, true
		}
		cell, found = member, true
	}
	switch {
	case len(keys) == 1:
		return cell, found
	case cell.Kind == value.JSON:
		return Dig(cell.Bytes, keys[1:])
	}
	return value.Cell{}, false
}

// UnsafeString lets a library that takes strings read bytes without a copy. Nothing cut
// from the result may be kept once the bytes change.
func UnsafeString(b []byte) string {
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// FromJSON returns the record that a valid JSON object is. Anything else has no fields.
func FromJSON(line int64, raw []byte) *Record {
	rec := &Record{Line: line, JSON: raw}
	var names []string
	if len(raw) > 0 && raw[0] == '{' {
		for name, cell := range Members(raw) {
			names = append(names, name)
			rec.Cells = append(rec.Cells, cell)
		}
	}
	rec.Header = NewHeader(line, names)
	rec.Header.Nested = true
	return rec
}

// Fill makes the members of a valid JSON object the record's cells.
func (r *Record) Fill(object []byte) error {
	r.JSON = object
	r.Cells = r.Cells[:0]
	r.names = r.names[:0]
	for name, member := range Members(object) {
		if len(r.names) == MaxColumns {
			return ErrorAt(r.Line, TooWide)
		}
		r.names = append(r.names, name)
		r.Cells = append(r.Cells, member)
	}
	if r.Header == nil || !slices.Equal(r.names, r.Header.Names) {
		names := make([]string, len(r.names))
		for i, name := range r.names {
			names[i] = strings.Clone(name)
		}
		r.Header = NewHeader(r.Line, names)
		r.Header.Nested = true
	}
	return nil
}
