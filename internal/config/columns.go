package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/sqltext"
)

// Index returns the position of the named column among those that are stored, or -1.
func (t *Table) Index(column string) int { return indexIn(t.Columns, column) }

func indexIn(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.Name == name })
}

// Reads returns the headers or paths that may feed the column, of which the first present wins.
func (c Column) Reads() []string {
	switch {
	case c.FromPath != nil || c.SQL != "":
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

// Sources returns the named columns, and all that they may be computed from.
func (t *Table) Sources(names ...string) map[string]bool {
	sources := map[string]bool{}
	for _, name := range names {
		sources[name] = true
	}
	for _, c := range slices.Backward(t.Computed()) {
		for _, input := range t.Inputs(c) {
			sources[input.Name] = sources[input.Name] || sources[c.Name]
		}
	}
	return sources
}

// Late returns the computed columns that have to be worked out only for a row that is not stored
// yet. They follow from stored columns alone, and nothing that tells where a row belongs needs them.
func (t *Table) Late() []Column {
	computed := t.Computed()
	if len(computed) == 0 || t.Read.Each != "" {
		return nil
	}
	early := slices.Concat([]string{t.Day, t.Version}, t.Key, t.ReplacesPer)
	for _, c := range computed {
		sources := t.Sources(c.Name)
		if slices.ContainsFunc(t.Unstored, func(unstored Column) bool { return sources[unstored.Name] }) {
			early = append(early, c.Name)
		}
	}
	isEarly := t.Sources(early...)
	return slices.DeleteFunc(computed, func(c Column) bool { return isEarly[c.Name] })
}

// Staged returns the columns that the rules are run on: Columns, or else Fields if they need those.
func (t *Table) Staged() []Column {
	if t.RulesReadUnstored() {
		return t.Fields()
	}
	return t.Columns
}

// RulesReadUnstored reports whether a drop rule or a check may be reading a column that is not stored.
func (t *Table) RulesReadUnstored() bool {
	return len(t.Unstored) > 0 && slices.ContainsFunc(slices.Concat(t.DropRows, t.Checks), func(rule Rule) bool { return len(Mentioned(t.Unstored, rule.SQL)) > 0 })
}

// Mentioned returns the columns whose names occur in some SQL, if only as that of a function or a type.
func Mentioned(columns []Column, sql string) []Column {
	names := map[string]bool{}
	for token := range sqltext.Tokens(sql) {
		names[token.Name()] = true
	}
	return slices.DeleteFunc(slices.Clone(columns), func(c Column) bool { return !names[c.Name] })
}

// Definition spells what gives a column its values, in words that no renaming changes. It may hold a secret.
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
		switch i := indexIn(inputs, token.Name()); {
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
