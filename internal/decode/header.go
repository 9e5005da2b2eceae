package decode

import (
	"fmt"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format/record"
)

// maxUnused bounds the report of a JSON file whose keys never stop changing.
const maxUnused = 1000

// match accepts a line that names the required columns and at least one column.
func (d *decoder) match(h *record.Header) (score int, err error) {
	b, _ := d.bind(h) // the error is reported when the header is adopted
	for i, refs := range b.refs {
		if !d.columns[i].Added {
			score += len(refs)
		}
	}
	missing := d.missing(func(i int) bool { return len(b.refs[i]) > 0 })
	if missing == nil {
		return score, nil
	}
	return score, &record.Error{Line: h.Line, Column: missing[0].Name, Reason: fmt.Sprintf(
		"no line is a header that names %s; the nearest has %s. Set `from` on the column, or `delimiter` or `header: false` under `read`",
		describe(missing), sample(h.Labels))}
}

// missing returns the required columns that are not found or, if no column is
// found at all, every one that was looked for.
func (d *decoder) missing(found func(i int) bool) []*column {
	var required, all []*column
	anyFound := false
	for i := range d.columns {
		switch c := &d.columns[i]; {
		case c.names == nil:
		case found(i):
			anyFound = true
		case c.Required:
			required = append(required, c)
		default:
			all = append(all, c)
		}
	}
	if required != nil || anyFound {
		return required
	}
	return all
}

// adoptHeader binds the header that the file's records have from now on.
func (d *decoder) adoptHeader(h *record.Header) (*binding, error) {
	b, err := d.bind(h)
	d.bindPrecomputed(b)
	for i, refs := range b.refs {
		if len(refs) == 0 {
			continue
		}
		// Only a record can show that a nested field is there. A file with a schema gets the benefit of the doubt.
		isWholeField := refs[len(refs)-1].path == nil
		isSchema := h.Line == 0
		if isWholeField || isSchema {
			d.columns[i].present = true
		}
	}
	unread := d.unread(b)
	for _, position := range unread {
		if name := storable(h.Names[position]); len(d.unused) < maxUnused && !slices.Contains(d.unused, name) {
			d.unused = append(d.unused, name)
		}
	}
	if err == nil && d.table.OnNewColumn == config.AddNewColumn {
		err = d.nameAdded(h, unread)
	}
	return b, err
}

// unread returns the positions of the headers that no declared column reads, and that are not ignored.
func (d *decoder) unread(b *binding) (positions []int) {
	h := b.header
	for i, isRead := range b.declared {
		isKnown := isRead || i == b.precomputed || h.Keys[i] == "" || d.isAlternative(h.Keys[i])
		if !isKnown && !Ignores(d.table, h.Names[i]) {
			positions = append(positions, i)
		}
	}
	return positions
}

// isAlternative reports whether a header is known, though it lost to another in `from`.
func (d *decoder) isAlternative(key string) bool {
	return slices.ContainsFunc(d.columns, func(c column) bool {
		return slices.ContainsFunc(c.names, func(n name) bool { return n.key == key })
	})
}

// has reports whether the section has a field for a column. A section without any elements
// does not count as lacking the columns that read one.
func (d *decoder) has(c *column) bool {
	return c.present || c.inElement != nil && d.each.seen == d.each.seenBefore
}

// checkPresent rejects a file that has a required column nowhere.
func (d *decoder) checkPresent(reader *record.Reader) error {
	missing := d.missing(func(i int) bool { return d.has(&d.columns[i]) })
	if missing == nil {
		return nil
	}
	reason := fmt.Sprintf("the file has no field %s; its other fields are %s. Set `from` on the column", describe(missing), sample(d.unused))
	if reader.ArrayPath != "" && record.Key(reader.ArrayPath) != record.Key(d.table.Read.Each) {
		reason += fmt.Sprintf(", or `records: %s` under `read`", reader.ArrayPath)
	}
	return &record.Error{Column: missing[0].Name, Reason: reason}
}

func (d *decoder) warnings() (warnings []string) {
	for i := range d.columns {
		c := &d.columns[i]
		if c.lacking.section != "" {
			warnings = append(warnings, fmt.Sprintf("column %s is null in %s: there is no field %s", c.Name, c.lacking, describe([]*column{c})))
		} else if c.lacking.count > 0 {
			warnings = append(warnings, fmt.Sprintf("column %s is null: the file has no field %s", c.Name, describe([]*column{c})))
		}
		if order := c.encoder.Inferred().DateOrder; order != "" {
			warnings = append(warnings, fmt.Sprintf(
				"column %s was read in the order %s, judging by its values; set `date_order: %[2]s` under `read` to make sure", c.Name, order))
		}
	}
	if d.notes.EscapedLetter {
		warnings = append(warnings, "`escape` stands before a letter other than n, r or t, which is read as that letter")
	}
	return append(warnings, d.notes.Warnings...)
}

// describe lists the names by which columns are looked for.
func describe(columns []*column) string {
	described := make([]string, len(columns))
	for i, c := range columns {
		names := make([]string, len(c.names))
		for j, n := range c.names {
			names[j] = Quote(n.text)
		}
		if c.Added { // it has no `from`, and reads the header that it is named after
			names = []string{Quote(c.Name)}
		}
		described[i] = strings.Join(names, " or ")
	}
	return strings.Join(described, ", ")
}

// sample lists the first of a file's own names.
func sample(names []string) string {
	const most = 12
	var list []string
	for _, name := range names[:min(len(names), most)] {
		list = append(list, Quote(name))
	}
	if len(names) > most {
		list = append(list, "...")
	}
	return "[" + strings.Join(list, ", ") + "]"
}
