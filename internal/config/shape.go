package config

import (
	"encoding/json"
	"slices"

	"github.com/orderly/orderly/internal/digest"
)

// shape is the settings that decide which rows a file gives. A setting at its
// default is left out, so a release can add one without changing any shape.
type shape struct {
	Columns           map[string]Column `json:"columns"`
	Positions         []string          `json:"positions,omitzero"` // of the columns, in files without a header
	Read              Read              `json:"read,omitzero"`
	Day               string            `json:"day"`
	Timezone          string            `json:"timezone"`
	Key               []string          `json:"key,omitzero"`
	Version           string            `json:"version,omitzero"`
	ManyRowsPerKey    bool              `json:"many_rows_per_key,omitzero"`
	RejectsNewColumns bool              `json:"rejects_new_columns,omitzero"`
	MaxBadRows        Tolerance         `json:"max_bad_rows,omitzero"`
	DropRows          map[string]Rule   `json:"drop_rows,omitempty"`
	Checks            map[string]Rule   `json:"checks,omitempty"`
	Delivery          *Delivery         `json:"delivery,omitzero"`
	Replaces          Replaces          `json:"replaces,omitzero"`
	ReplacesPer       []string          `json:"replaces_per,omitzero"`
	AddsNewColumns    bool              `json:"adds_new_columns,omitzero"`
	IgnoreColumns     []string          `json:"ignore_columns,omitzero"` // where they decide what is added or rejected
	Mount             string            `json:"mount,omitzero"`          // where a `from_path` sees it
}

// Shape is the same for two tables, or sources, just if their files give the same rows. It is stored, and a change
// to it reloads every file. It is a digest, since the settings themselves may contain a secret.
func (t *Table) Shape() string {
	s := shape{
		Columns:           map[string]Column{},
		Read:              t.Read,
		Day:               t.Day,
		Timezone:          t.Timezone.String(),
		Key:               t.Key,
		Version:           t.Version,
		ManyRowsPerKey:    t.ManyRowsPerKey,
		RejectsNewColumns: t.OnNewColumn == RejectNewColumn,
		MaxBadRows:        t.MaxBadRows,
		DropRows:          byName(t.DropRows),
		Checks:            byName(t.Checks),
		Delivery:          t.Delivery,
		Replaces:          t.Replaces,
		ReplacesPer:       t.ReplacesPer,
		AddsNewColumns:    t.OnNewColumn == AddNewColumn,
	}
	if s.AddsNewColumns || s.RejectsNewColumns {
		s.IgnoreColumns = slices.Sorted(slices.Values(t.IgnoreColumns))
	}
	for _, c := range t.WithAdded(nil).Declared() {
		if t.seesMount(c) {
			s.Mount = t.Mount
		}
		if c.RenamedFrom != "" {
			c.From = c.Reads()
		}
		s.Columns[c.Name] = c
		if t.Read.NoHeader {
			s.Positions = append(s.Positions, c.Name)
		}
	}
	data, _ := json.Marshal(s) // every field can be written as JSON
	return digest.Of(string(data), 12)
}

func byName(rules []Rule) map[string]Rule {
	named := map[string]Rule{}
	for _, rule := range rules {
		named[rule.Name] = rule
	}
	return named
}
