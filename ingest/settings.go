package ingest

import (
	"path/filepath"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/digest"
	"github.com/orderly/orderly/manifest"
)

// settingsOf identifies a table's settings for the manifest.
func settingsOf(cfg *config.Config, table *config.Table) manifest.Settings {
	source := table.Source
	// An embedded database moves along with the folder that it is in.
	if relative, err := filepath.Rel(cfg.Dir, source); cfg.Database == config.Embedded && err == nil {
		source = relative
	}
	shape := table.Shape()
	agreed := []digest.Fact{
		digest.Text("shape", shape),
		digest.Text("source", source),
		digest.Flag("rewrites", table.Rewrites),
		digest.Flag("on_overwrite is set", table.OverwriteIsSet),
		digest.Text("file_order", string(table.FileOrder)),
		digest.Flag("removes on delete", table.RemoveOnDelete),
		digest.Flag("accumulates", table.Accumulates),
		digest.Text("match", slices.Sorted(slices.Values(table.Match))...),
		digest.Text("exclude", slices.Sorted(slices.Values(table.Exclude))...),
	}
	for _, kind := range table.Accept {
		agreed = append(agreed, digest.Flag("accepts "+string(kind), true))
	}
	for _, summary := range table.Summaries {
		agreed = append(agreed, digest.Text("summary "+summary.Name.String(), summary.SQL))
	}
	return manifest.Settings{Source: source, Shape: shape, Format2Shape: table.Format2Shape(), Digest: digest.OfFacts(agreed), LoadedAt: cfg.LoadedAt}
}
