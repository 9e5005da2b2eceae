package table

import (
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
)

// Layout is the part of the settings that is built into the table. It is
// stored in orderly.tables.
type Layout struct {
	Types    map[string]string `json:"types"`
	Day      string            `json:"day"`
	Timezone string            `json:"timezone"`
	Key      []string          `json:"key"`
	Version  string            `json:"version"`
	Many     bool              `json:"many"`
	// Reading belongs to the table's only source. If there are Sources, it has whatever any of them has.
	Reading
	Sources map[string]Reading `json:"sources,omitzero"` // by mount; empty, but not nil, between one source and the next
	// Added has the columns that `on_new_column: add` has made, in the order in which they came.
	Added []string `json:"added,omitempty"`
	// Unstored names the columns with `store: false`, so that their renames are noticed too.
	Unstored []string `json:"unstored,omitempty"`
	// Reads has the keys of the headers that feed each stored column which has `from`.
	Reads map[string][]string `json:"reads,omitempty"`
	// OfElements is what decode.OfElements gave, by which a superseded row is known to stand for an empty array.
	OfElements []string `json:"of_elements,omitempty"`
	// DigestedAs has the name by which the rows' digests know a column, where that is not its own.
	DigestedAs map[string]string `json:"digested_as,omitempty"`
	// Formerly has the names that each renamed column has had, the oldest first. A retired day of the mirror may have any of them.
	Formerly map[string][]string `json:"formerly,omitempty"`
	// PureRules is the digest that RulesOf gave, or empty unless the rules depend on a row's values alone.
	PureRules string `json:"pure_rules,omitempty"`
}

// RulesOf digests all that decides what the rules say of a row.
func RulesOf(cfg *config.Table) string {
	return shortDigest(list(cfg.WithAdded(nil).Columns, definition), list(cfg.DropRows, Condition), list(cfg.Checks, Condition))
}

// Next returns the layout that the settings ask for. The digests go on knowing each column by the name that they
// do in l. For a new table, l is the zero Layout.
func (l Layout) Next(cfg *config.Table) Layout {
	cfg = l.WithAdded(cfg)
	var unstored []string
	for _, c := range cfg.Unstored {
		unstored = append(unstored, c.Name)
	}
	types := make(map[string]string, len(cfg.Columns))
	reads := map[string][]string{}
	for _, c := range cfg.Columns {
		types[c.Name] = c.Type.String()
		if len(c.From) > 0 {
			reads[c.Name] = headerKeys(c.From)
		}
	}
	next := Layout{
		Types:      types,
		Day:        cfg.Day,
		Timezone:   cfg.Timezone.String(),
		Key:        cfg.Key,
		Version:    cfg.Version,
		Many:       cfg.ManyRowsPerKey,
		Added:      cfg.Added(),
		Unstored:   unstored,
		Reads:      reads,
		OfElements: ofElements(cfg),
		DigestedAs: l.digestNames(cfg),
		Formerly:   l.Formerly,
	}
	readings := map[string]Reading{}
	for _, source := range cfg.AllSources() {
		readings[source.Mount] = readingOf(source)
	}
	return next.WithReadings(readings)
}

// WithAdded returns cfg with the recorded columns that `on_new_column: add` would still add. Added columns that
// cfg has already, as in a rehearsal, stay.
func (l Layout) WithAdded(cfg *config.Table) *config.Table {
	if cfg.OnNewColumn != config.AddNewColumn {
		return cfg
	}
	declared := cfg.WithAdded(nil).Fields()
	added := slices.DeleteFunc(slices.Clone(l.Added), func(name string) bool {
		isDeclared := slices.ContainsFunc(declared, func(c config.Column) bool { return c.Name == name || c.RenamedFrom == name })
		return isDeclared || decode.Ignores(cfg, name)
	})
	unrecorded := decode.MergeNames(added, cfg.Added())[len(added):]
	return cfg.WithAdded(append(added, unrecorded...))
}

// Converts reports whether a column was added as text, and is now declared with another type.
func (l Layout) Converts(c config.Column) bool {
	return slices.Contains(l.Added, c.Name) && c.Type.Kind != config.Text
}

// Settings returns cfg as it was before columns were added or widened. There
// must be no Conflict.
func (l Layout) Settings(cfg *config.Table) *config.Table {
	was := l.WithAdded(cfg).Changed(func(t *config.Table) {
		var columns []config.Column
		for _, c := range t.Columns {
			var err error
			if c.Type, err = config.ParseType(l.Types[c.Name]); err == nil {
				columns = append(columns, c)
			}
		}
		t.Columns = columns
	})
	return l.withDigestNames(was)
}
