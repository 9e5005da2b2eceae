package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
)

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
		if conflict := l.conflictOfColumn(cfg, name); conflict != "" {
			return conflict
		}
	}
	return ""
}

// conflictOfColumn is Conflict for one of the recorded columns.
func (l Layout) conflictOfColumn(cfg *config.Table, name string) string {
	i := cfg.Index(name)
	switch {
	case i < 0 && slices.Contains(l.Added, name):
		// The caller goes on with ": run `orderly reingest --rebuild`".
		return fmt.Sprintf("column %s was added from the files, and would no longer be; to keep it, declare it under `columns`, and to drop it", name)
	case i < 0:
		return fmt.Sprintf("column %s was removed", name)
	case l.Converts(cfg.Columns[i]):
		return ""
	}
	now := cfg.Columns[i].Type
	was, err := config.ParseType(l.Types[name])
	// A key's place in its month's key range depends on its kind; see Ordinal. So does the digest for replaces_per.
	kindMatters := slices.Contains(cfg.Key, name) || slices.Contains(l.ReplacesPer, name)
	becomesNumeric := was.Kind != config.Numeric && now.Kind == config.Numeric
	isWidened := err == nil && canStore(now, was)
	if !isWidened || kindMatters && becomesNumeric {
		return fmt.Sprintf("column %s changed from %s to %s", name, l.Types[name], now)
	}
	return ""
}

// conflictOf is Conflict for one source. A source that is not recorded yet conflicts with nothing.
func (l Layout) conflictOf(source *config.Table) (conflict string) {
	was, isKnown := l.Readings()[source.Mount]
	switch now := readingOf(source); {
	case !isKnown:
	case was.Each && !now.Each:
		conflict = "`each` was removed"
	case !was.Each && now.Each && l.Many: // an order would be a line, where it was a file
		conflict = "`each` was added"
	case was.Replaces != now.Replaces:
		conflict = fmt.Sprintf("replaces changed from %q to %q", was.Replaces, now.Replaces)
	case !slices.Equal(was.ReplacesPer, now.ReplacesPer):
		conflict = fmt.Sprintf("replaces_per changed from [%s] to [%s]", strings.Join(was.ReplacesPer, ", "), strings.Join(now.ReplacesPer, ", "))
	}
	if conflict != "" && source.Mount != "" {
		conflict += " for source " + source.SourceName()
	}
	return conflict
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
