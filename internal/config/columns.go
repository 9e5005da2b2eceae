package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/pg/sqltext"
)

// Index returns the position of the named column among those that are stored, or -1.
func (t *Table) Index(column string) int { return indexIn(t.Columns, column) }

func indexIn(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.Name == name })
}

// Reads returns the headers or paths that may feed the column, of which the first present wins.
// An added column has none: it takes a header of its name that no other column reads.
func (c Column) Reads() []string {
	switch {
	case c.FromPath != nil || c.SQL != "" || c.Added:
		return nil
	case len(c.From) > 0:
		return c.From
	case c.RenamedFrom != "":
		return []string{c.Name, c.RenamedFrom}
	}
	return []string{c.Name}
}

// Fields returns the columns that a row has while it is read: the stored ones, and then the others.
func (t *Table) Fields() []Column { return slices.Concat(t.Columns, t.Unstored) }

// Declared returns all the columns in the order of the settings.
func (t *Table) Declared() []Column {
	return slices.SortedStableFunc(slices.Values(t.Fields()), func(a, b Column) int { return a.Place - b.Place })
}

// Computed returns the columns that have `sql`, in the order of the settings.
func (t *Table) Computed() []Column {
	return slices.DeleteFunc(t.Declared(), func(c Column) bool { return c.SQL == "" })
}

// Inputs returns the columns that a computed one may be reading.
func (t *Table) Inputs(computed Column) []Column {
	return slices.DeleteFunc(Mentioned(t.Declared(), computed.SQL), func(c Column) bool { return c.Place >= computed.Place })
}

// Needed returns the named columns, and all that they may be computed from.
func (t *Table) Needed(names ...string) map[string]bool {
	needed := map[string]bool{}
	for _, name := range names {
		needed[name] = true
	}
	for _, c := range slices.Backward(t.Computed()) {
		for _, input := range t.Inputs(c) {
			needed[input.Name] = needed[input.Name] || needed[c.Name]
		}
	}
	return needed
}

// Late returns the computed columns that have to be worked out only for a row that is not stored
// yet. They follow from stored columns alone, and nothing that tells where a row belongs needs them.
func (t *Table) Late() []Column {
	computed := t.Computed()
	if len(computed) == 0 || t.Read.Each != "" || t.SourcesComputeApart {
		return nil
	}
	early := slices.Concat([]string{t.Day, t.Version}, t.Key, t.ReplacesPer)
	for _, c := range computed {
		needed := t.Needed(c.Name)
		if slices.ContainsFunc(t.Unstored, func(unstored Column) bool { return needed[unstored.Name] }) {
			early = append(early, c.Name)
		}
	}
	isEarly := t.Needed(early...)
	return slices.DeleteFunc(computed, func(c Column) bool { return isEarly[c.Name] })
}

// Staged returns the columns that the rules are run on. The unstored ones are among them only if a rule may read one.
func (t *Table) Staged() []Column {
	if t.RulesReadUnstored() {
		return t.Fields()
	}
	return t.Columns
}

// RulesReadUnstored reports whether a drop rule or a check may be reading a column that is not stored.
func (t *Table) RulesReadUnstored() bool {
	if len(t.Unstored) == 0 {
		return false
	}
	readsUnstored := func(rule Rule) bool { return len(Mentioned(t.Unstored, rule.SQL)) > 0 }
	return slices.ContainsFunc(t.DropRows, readsUnstored) || slices.ContainsFunc(t.Checks, readsUnstored)
}

// Mentioned returns the columns whose names occur in some SQL, if only as that of a function or a type.
func Mentioned(columns []Column, sql string) []Column {
	names := map[string]bool{}
	for token := range sqltext.Tokens(sql) {
		names[token.Name()] = true
	}
	return slices.DeleteFunc(slices.Clone(columns), func(c Column) bool { return !names[c.Name] })
}

// Definition spells what gives a column its values, in words that no renaming changes. An input
// is spelled by its own definition the first time, and by a number after that. The result may contain a secret.
func (t *Table) Definition(c Column) string {
	definition := c.Type.String()
	if c.FromPath != nil {
		definition += " from the path " + c.FromPath.String()
	}
	if c.SQL == "" {
		return definition
	}
	inputs := t.Inputs(c)
	var met []string
	var text strings.Builder
	for token := range sqltext.Tokens(c.SQL) {
		i := indexIn(inputs, token.Name())
		switch {
		case i < 0:
			text.WriteString(string(token))
		case slices.Contains(met, inputs[i].Name):
			fmt.Fprintf(&text, "<%d>", slices.Index(met, inputs[i].Name)+1)
		default:
			met = append(met, inputs[i].Name)
			text.WriteString("<" + t.Definition(inputs[i]) + ">")
		}
	}
	return definition + " as " + strings.Join(strings.Fields(text.String()), " ")
}

// Added returns the names of the columns that `on_new_column: add` has made, in the order in which they came.
func (t *Table) Added() (names []string) {
	for _, c := range t.Columns {
		if c.Added {
			names = append(names, c.Name)
		}
	}
	return names
}

// WithAdded returns the table with the named text columns in place of those that `on_new_column: add` has made.
func (t *Table) WithAdded(names []string) *Table {
	if slices.Equal(names, t.Added()) {
		return t
	}
	return t.Changed(func(t *Table) {
		t.Columns = slices.DeleteFunc(slices.Clone(t.Columns), func(c Column) bool { return c.Added })
		for i, name := range names {
			t.Columns = append(t.Columns, Column{Name: name, Type: Type{Kind: Text}, Added: true, Place: MaxColumns + i, At: t.At})
		}
	})
}
