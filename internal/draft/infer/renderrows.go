package infer

import (
	"fmt"
	"strings"

	"github.com/orderly/orderly/internal/config"
)

var replacesNotes = map[config.Replaces]string{
	config.ReplacesTable: "each export is a full snapshot",
	config.ReplacesDays:  "each export holds whole days",
}

// renderRows writes the settings that say which rows the table shows.
func (p *plan) renderRows(w *yamlWriter) {
	t := &p.table
	if len(t.Key) > 0 || p.hints["key"] != "" {
		w.setting(2, "key: "+key{columns: t.Key}.String(), "what comes again under it takes the place of what was there")
	}
	if t.ManyRowsPerKey {
		w.setting(2, "rows_per_key: many", "the rows that share a key are the lines of one order")
	}
	if t.Version != "" {
		w.setting(2, "version: "+t.Version, "the greatest wins, and then the later export")
	}
	for _, rule := range t.DropRows {
		w.line(2, "drop_rows: {%s: %s}", rule.Name, quote(rule.SQL))
	}
	if t.Replaces != "" {
		w.setting(2, "replaces: "+string(t.Replaces), replacesNotes[t.Replaces])
	}
	for _, column := range t.ReplacesPer {
		w.line(2, "replaces_per: %s", column)
	}
	if t.Accumulates {
		w.line(2, "on_overwrite: accumulate  # what a file held before stays")
	}
	if t.FileOrder == config.ByTime {
		w.setting(2, "file_order: time", "the export written last is the newest")
	} else if t.FileOrder != config.ByName {
		w.setting(2, "file_order: "+quote(string(t.FileOrder)), "the date in an export's name says which is newer")
	}
	if len(t.Accept) > 0 {
		var kinds []string
		for _, kind := range t.Accept {
			kinds = append(kinds, string(kind))
		}
		w.setting(2, "accept: ["+strings.Join(kinds, ", ")+"]", "")
	}
	if p.maxBadRows > 0 && t.Replaces != "" {
		w.decision(2, "max_bad_rows: 0", "and mend the files with bad rows, which are rejected; `replaces` allows no other value")
	} else if p.maxBadRows > 0 {
		w.decision(2, fmt.Sprintf("max_bad_rows: %d", p.maxBadRows), "in a file, kept as dead letters while the rest load; or 0, to reject such a file")
	}
}
