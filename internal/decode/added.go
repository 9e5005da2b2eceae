package decode

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format/record"
)

// Under `on_new_column: add`, a header that no declared column reads becomes a new column. Whether it can, and
// under which name, follows from the header and the settings alone, so the order in which files arrive does not matter.

var camelHump = regexp.MustCompile(`(\p{Ll}|\d)(\p{Lu})`)

// SnakeCase spells a header in lower case, with an underscore between its words.
func SnakeCase(header string) string {
	spaced := camelHump.ReplaceAllString(norm.NFKC.String(header), "$1 $2")
	return strings.Join(strings.FieldsFunc(strings.ToLower(spaced), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
	}), "_")
}

// BetterName chooses between two names of one added column: gift_note is better than giftnote.
func BetterName(a, b string) string {
	if cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) > 0 {
		return b
	}
	return a
}

// MergeNames returns the added columns that a table has once it has more. Those that it had keep their places.
func MergeNames(had, more []string) []string {
	merged := slices.Clone(had)
	places := map[string]int{}
	for i, name := range had {
		places[record.Key(name)] = i
	}
	for _, name := range more {
		if i, known := places[record.Key(name)]; known {
			merged[i] = BetterName(merged[i], name)
		} else {
			places[record.Key(name)] = len(merged)
			merged = append(merged, name)
		}
	}
	return merged
}

// Ignores reports whether `ignore_columns` names a header.
func Ignores(table *config.Table, header string) bool {
	return slices.ContainsFunc(table.IgnoreColumns, func(entry string) bool {
		if !strings.Contains(entry, "*") && record.Key(entry) == record.Key(header) {
			return true
		}
		snake := SnakeCase(header)
		return fitsGlob(entry, header) || fitsGlob(entry, snake) || fitsGlob(entry, strings.ReplaceAll(snake, "_", " "))
	})
}

// literalPunctuation swaps out the characters that are special to path.Match, apart from * and ?.
// Headers are full of brackets and slashes, which must match like any other character.
var literalPunctuation = strings.NewReplacer("[", "\x01", "\\", "\x02", "/", "\x03")

func fitsGlob(glob, header string) bool {
	spell := func(text string) string { return literalPunctuation.Replace(strings.ToLower(strings.TrimSpace(text))) }
	fits, _ := path.Match(spell(glob), spell(header)) // no character is left that could make the pattern invalid
	return fits
}

// bindAdded gives each added column the unread header of its name.
func (d *decoder) bindAdded(b *binding) {
	if d.table.OnNewColumn != config.AddNewColumn || b.header.Positional {
		return
	}
	positions := map[string]int{}
	for _, position := range d.unread(b) {
		positions[b.header.Keys[position]] = position
	}
	for i := range d.columns {
		if !d.columns[i].Added {
			continue
		}
		if position, found := positions[record.Key(d.columns[i].Name)]; found {
			b.refs[i] = []fieldRef{{position: position}}
			b.direct[i] = position
		}
	}
}

// nameAdded notes the columns that the unread headers make, and rejects the file if one can make none.
func (d *decoder) nameAdded(h *record.Header, unread []int) error {
	if d.added == nil {
		d.added = map[string]string{}
	}
	first := map[string]int{}
	for _, position := range unread {
		header, key := h.Names[position], h.Keys[position]
		name := SnakeCase(header)
		reason := d.whyNoColumn(header, name)
		if other, isRepeated := first[key]; isRepeated {
			reason = fmt.Sprintf("%q would make the same one", h.Labels[other])
		}
		if reason != "" {
			return &record.Error{Line: h.Line, Reason: fmt.Sprintf(
				"header %s cannot become a column, as %s: read it with a column's `from`, or name it in `ignore_columns`", Quote(header), reason)}
		}
		first[key] = position
		d.added[key] = BetterName(d.added[key], name)
	}
	return nil
}

// whyNoColumn says why a header cannot become a column of that name. It returns "" if it can.
func (d *decoder) whyNoColumn(header, name string) string {
	isTaken := func(c column) bool {
		return !c.Added && (record.Key(c.Name) == record.Key(name) || c.RenamedFrom == name)
	}
	taken := slices.IndexFunc(d.columns, isTaken)
	switch {
	case name == "" || record.Key(name) != record.Key(header) || storable(header) != header:
		return "it makes no name of letters and digits"
	case len(name) > config.MaxNameBytes:
		return fmt.Sprintf("its name would have %d bytes, and PostgreSQL allows %d", len(name), config.MaxNameBytes)
	case config.IsSystemColumn(name):
		return "PostgreSQL has a system column of that name"
	case taken >= 0:
		return "the table has a column " + d.columns[taken].Name + " that does not read it"
	}
	return ""
}

// IsUnread reports whether a source has no column for a header, and does not ignore it either.
func IsUnread(source *config.Table, header string) bool {
	reads := func(path keyPath) bool { return path[0] == record.Key(header) }
	paths := slices.Concat(pathsOf(source, source.Fields()), []keyPath{record.PathKeys(source.Read.Each)})
	return !slices.ContainsFunc(paths, reads) && !Ignores(source, header)
}
