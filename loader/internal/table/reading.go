package table

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
)

// Reading is the part of one source's settings that is built into its stored rows.
type Reading struct {
	Each        bool            `json:"each,omitempty"`
	Replaces    config.Replaces `json:"replaces,omitempty"`
	ReplacesPer []string        `json:"replaces_per,omitempty"`
}

func readingOf(source *config.Table) Reading {
	return Reading{Each: source.Read.Each != "", Replaces: source.Replaces, ReplacesPer: source.ReplacesPer}
}

// Readings returns that of each source, by its mount.
func (l Layout) Readings() map[string]Reading {
	if l.Sources == nil {
		return map[string]Reading{"": l.Reading}
	}
	return maps.Clone(l.Sources)
}

// WithReadings is the reverse.
func (l Layout) WithReadings(readings map[string]Reading) Layout {
	l.Reading, l.Sources = Reading{}, readings
	for _, r := range readings {
		l.Each = l.Each || r.Each
		l.Replaces = max(l.Replaces, r.Replaces)
		l.ReplacesPer = slices.Compact(slices.Sorted(slices.Values(slices.Concat(l.ReplacesPer, r.ReplacesPer))))
	}
	if _, isOnly := readings[""]; isOnly {
		l.Sources = nil
	}
	return l
}

// conflictOf is Conflict for one source. A new one has none.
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

// ofElements is what decode.OfElements gives for every source that has `each`.
func ofElements(cfg *config.Table) (names []string) {
	isFirst := true
	for _, source := range cfg.AllSources() {
		if source.Read.Each == "" {
			continue
		}
		own := decode.OfElements(source)
		if !isFirst {
			own = slices.DeleteFunc(own, func(name string) bool { return !slices.Contains(names, name) })
		}
		names, isFirst = own, false
	}
	return names
}
