package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// shortestSecret keeps a value such as 0 from being taken out of every number in a message.
const shortestSecret = 4

// withVariables returns the value as the file has it, or "" if it names no variable.
func (s setting) withVariables() string {
	if !s.present() || !variable.MatchString(s.node.Value) {
		return ""
	}
	return strings.TrimSpace(s.shown())
}

// withoutFallback spells a reference by its name alone, as its default may be a secret too.
func withoutFallback(reference string) string {
	if name, _, hasFallback := strings.Cut(reference, ":-"); hasFallback && !strings.HasPrefix(reference, "$$") {
		return name + "}"
	}
	return reference
}

// shown returns the value as the file has it, without the defaults of its variables.
func (s setting) shown() string { return variable.ReplaceAllStringFunc(s.node.Value, withoutFallback) }

// noteVariables records the variables that the value names, so that Table.Conceal can hide their values.
func (s setting) noteVariables() {
	if !s.present() {
		return
	}
	for _, reference := range variable.FindAllString(s.node.Value, -1) {
		if s.doc.variables == nil {
			s.doc.variables = map[string]string{}
		}
		if !strings.HasPrefix(reference, "$$") {
			s.doc.variables[withoutFallback(reference)] = s.expand(reference)
		}
	}
}

// ForMessage returns the rule's SQL for a message, without the value of any variable.
func (r Rule) ForMessage() string { return cmp.Or(r.Written, r.SQL) }

// Conceal puts the names of the variables in the table's SQL in place of their values, which the database may quote.
func (t *Table) Conceal(text string) string {
	longestFirst := func(a, b string) int { return cmp.Or(len(t.Variables[b])-len(t.Variables[a]), cmp.Compare(a, b)) }
	var pairs []string
	for _, reference := range slices.SortedFunc(maps.Keys(t.Variables), longestFirst) {
		if value := t.Variables[reference]; len(value) >= shortestSecret {
			pairs = append(pairs, value, reference)
			// If PostgreSQL takes the value for a name, it quotes it in lower case.
			pairs = append(pairs, strings.ToLower(value), reference)
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
