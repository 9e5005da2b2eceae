package table

import (
	"maps"
	"slices"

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

// Readings returns the reading of each source, by its mount.
func (l Layout) Readings() map[string]Reading {
	if l.Sources == nil {
		return map[string]Reading{"": l.Reading}
	}
	return maps.Clone(l.Sources)
}

// WithReadings returns the layout with the given reading for each source, by its mount.
func (l Layout) WithReadings(readings map[string]Reading) Layout {
	l.Reading = Reading{}
	l.Sources = readings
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

// ofElements returns the columns that decode.OfElements names in every source that has `each`.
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
		names = own
		isFirst = false
	}
	return names
}
