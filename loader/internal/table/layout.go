package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	// Reading is that of the table's one source. With Sources, it has whatever any of those has.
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
	// PureRules is what RulesOf gave, if those rules depend on a row's values alone.
	PureRules string `json:"pure_rules,omitempty"`
}

// RulesOf digests all that decides what the rules say of a row.
func RulesOf(cfg *config.Table) string {
	return shortDigest(list(cfg.WithAdded(nil).Columns, definition), list(cfg.DropRows, Condition), list(cfg.Checks, Condition))
}

// Next returns the layout that the settings ask for, in which the digests know
// each column as they do in l. That of a new table follows the zero Layout.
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

// WithAdded returns cfg with those of the added columns that it would still add. It keeps any others that it has, as in a rehearsal.
func (l Layout) WithAdded(cfg *config.Table) *config.Table {
	if cfg.OnNewColumn != config.AddNewColumn {
		return cfg
	}
	declared := cfg.WithAdded(nil).Fields()
	added := slices.DeleteFunc(slices.Clone(l.Added), func(name string) bool {
		isDeclared := slices.ContainsFunc(declared, func(c config.Column) bool { return c.Name == name || c.RenamedFrom == name })
		return isDeclared || decode.Ignores(cfg, name)
	})
	return cfg.WithAdded(append(added, decode.MergeNames(added, cfg.Added())[len(added):]...))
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

// Conflict names a change in cfg that adding and widening columns cannot
// make, or returns "". A rename is one, until the layout is Renamed.
func (l Layout) Conflict(cfg *config.Table) string {
	cfg = l.WithAdded(cfg)
	switch {
	case !slices.Equal(l.Key, cfg.Key):
		return fmt.Sprintf("key changed from [%s] to [%s]", strings.Join(l.Key, ", "), strings.Join(cfg.Key, ", "))
	case l.Version != cfg.Version:
		return fmt.Sprintf("version changed from %q to %q", l.Version, cfg.Version)
	case l.Many != cfg.ManyRowsPerKey:
		return "rows_per_key changed"
	case l.Day != cfg.Day:
		return fmt.Sprintf("day changed from %s to %s", cmp.Or(l.Day, "none"), cmp.Or(cfg.Day, "none"))
	case l.Timezone != cfg.Timezone.String():
		return fmt.Sprintf("timezone changed from %s to %s", l.Timezone, cfg.Timezone)
	}
	for _, source := range cfg.AllSources() {
		if conflict := l.conflictOf(source); conflict != "" {
			return conflict
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Types)) {
		i := cfg.Index(name)
		switch {
		case i < 0 && slices.Contains(l.Added, name):
			return fmt.Sprintf("column %s was added from the files, and would no longer be; to keep it, declare it under `columns`, and to drop it", name)
		case i < 0:
			return fmt.Sprintf("column %s was removed", name)
		case l.Converts(cfg.Columns[i]):
			continue
		}
		now := cfg.Columns[i].Type
		was, err := config.ParseType(l.Types[name])
		// A key's place in its month's key range depends on its kind; see Ordinal. So does the digest for replaces_per.
		rekeyed := slices.Contains(slices.Concat(cfg.Key, l.ReplacesPer), name) && was.Kind != config.Numeric && now.Kind == config.Numeric
		if err != nil || !canStore(now, was) || rekeyed {
			return fmt.Sprintf("column %s changed from %s to %s", name, l.Types[name], now)
		}
	}
	return ""
}

// CanStore is canStore for two types that are given by name. It is false if either cannot be declared.
func CanStore(wide, narrow string) bool {
	wideType, wideErr := config.ParseType(wide)
	narrowType, narrowErr := config.ParseType(narrow)
	return wideErr == nil && narrowErr == nil && canStore(wideType, narrowType)
}

// canStore reports whether every value of the narrow type is one of the wide type.
func canStore(wide, narrow config.Type) bool {
	if wide.Kind != config.Numeric {
		return wide == narrow || wide.Kind == config.Bigint && narrow.Kind == config.Integer
	}
	var digits int // before the decimal point
	switch narrow.Kind {
	case config.Integer:
		digits = 10
	case config.Bigint:
		digits = 19
	case config.Numeric:
		if narrow.Precision == 0 {
			return wide.Precision == 0
		}
		digits = narrow.Precision - narrow.Scale
	default:
		return false
	}
	return wide.Precision == 0 || wide.Scale >= narrow.Scale && wide.Precision-wide.Scale >= digits
}
