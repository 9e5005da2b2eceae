package decode

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// Redactor cuts the record of a dead letter down to what the table stores. A field that no column reads may be anything.
type Redactor struct {
	read, unstored []keyPath
}

// keyPath has the keys of the steps to a field. In an array it also goes on in every element.
type keyPath []string

// NewRedactor returns a redactor for the table's dead letters.
func NewRedactor(table *config.Table) *Redactor {
	r := &Redactor{read: pathsOf(table, table.Columns), unstored: pathsOf(table, table.Unstored)}
	if each := table.Read.Each; each != "" { // A path that ends in a step which matches nothing keeps the array, but no more of its elements than the columns read.
		const noKey = "."
		r.read = append(r.read, keyPath{record.Key(each), noKey}, append(record.PathKeys(each), noKey))
	}
	return r
}

func pathsOf(table *config.Table, columns []config.Column) (paths []keyPath) {
	for _, c := range columns {
		names := c.Reads()
		if table.Read.NoHeader {
			names = []string{c.Name}
		}
		for _, name := range names {
			paths = append(paths, keyPath{record.Key(name)}, record.PathKeys(strings.TrimSuffix(name, ".")))
		}
	}
	return paths
}

// Redact returns a JSON record with only the fields that stored columns read, and none that an unstored one may.
func (r *Redactor) Redact(raw []byte) []byte {
	raw = only(raw, r.read)
	for _, path := range r.unstored {
		raw = without(raw, path)
	}
	return raw
}

// reads reports whether a stored column reads the whole of a field.
func (r *Redactor) reads(label string) bool {
	return slices.ContainsFunc(r.read, func(path keyPath) bool { return len(path) == 1 && path[0] == record.Key(label) })
}

// only keeps what the paths lead to.
func only(raw []byte, paths []keyPath) []byte {
	return filterMembers(raw, func(name string, cell value.Cell, inArray bool) []byte {
		var onward []keyPath
		for _, path := range paths {
			switch {
			case path[0] == record.Key(name) && len(path) == 1:
				return cell.AppendJSON(nil)
			case path[0] == record.Key(name):
				onward = append(onward, path[1:])
			}
			if inArray {
				onward = append(onward, path)
			}
		}
		mayBeJSON := cell.IsText() && bytes.ContainsAny(cell.Bytes, "{[") // JSON that is nested too deeply is kept as a text
		switch {
		case onward == nil || mayBeJSON:
			return nil
		case cell.Kind == value.JSON:
			return only(cell.Bytes, onward)
		}
		return cell.AppendJSON(nil) // a plain value where an object was expected
	})
}

// repeatNumber ends the label of a header that is there more than once.
var repeatNumber = regexp.MustCompile(`\[\d+\]$`)

// without takes out what a path leads to.
func without(raw []byte, path keyPath) []byte {
	return filterMembers(raw, func(name string, cell value.Cell, inArray bool) []byte {
		member := cell.AppendJSON(nil)
		named := record.Key(name) == path[0] || record.Key(repeatNumber.ReplaceAllString(name, "")) == path[0]
		switch {
		case named && len(path) == 1:
			return nil
		case named && cell.Kind != value.JSON: // a text may be JSON that is nested too deeply
			return []byte("null")
		case named:
			return without(member, path[1:])
		case inArray:
			return without(member, path)
		}
		return member
	})
}

// filterMembers gives an object or array what keep returns for each member. For nil, an
// object loses that member and an array has a null. Any other JSON stays as it is.
func filterMembers(raw []byte, keep func(name string, cell value.Cell, inArray bool) []byte) []byte {
	if len(raw) == 0 || raw[0] != '{' && raw[0] != '[' {
		return raw
	}
	isArray := raw[0] == '['
	kept := []byte{raw[0]}
	for name, cell := range record.Members(raw) {
		member := keep(name, cell, isArray)
		if member == nil && !isArray {
			continue
		}
		if member == nil {
			member = []byte("null")
		}
		if len(kept) > 1 {
			kept = append(kept, ',')
		}
		if !isArray {
			kept = append(value.AppendQuoted(kept, name), ':')
		}
		kept = append(kept, member...)
	}
	if isArray {
		return append(kept, ']')
	}
	return append(kept, '}')
}
