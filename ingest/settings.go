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
	settings := manifest.Settings{Sources: map[string]manifest.Source{}, LoadedAt: cfg.LoadedAt}
	agreed := []digest.Fact{
		digest.Flag("rewrites", table.Rewrites),
		digest.Text("keeps", table.UndoWithin.String(), table.History.String(), table.Retain.String()),
	}
	for _, source := range table.AllSources() {
		own := manifest.Source{Location: source.Source, Shape: source.Shape(), Format2Shape: source.Format2Shape()}
		// An embedded database moves along with the folder that it is in.
		if relative, err := filepath.Rel(cfg.Dir, source.Source); cfg.Database == config.Embedded && err == nil {
			own.Location = relative
		}
		settings.Sources[source.Mount] = own
		agreed = append(agreed, digest.Text("source "+source.Mount, own.Location, own.Shape, digestOf(source)))
	}
	for _, summary := range table.Summaries {
		agreed = append(agreed, digest.Text("summary "+summary.Name.String(), summary.SQL))
	}
	settings.Digest = digest.OfFacts(agreed)
	return settings
}

// digestOf stands for the settings of a source that workers must agree on, besides its shape.
func digestOf(source *config.Table) string {
	agreed := []digest.Fact{
		digest.Flag("on_overwrite is set", source.OverwriteIsSet),
		digest.Text("file_order", string(source.FileOrder)),
		digest.Flag("removes on delete", source.RemoveOnDelete),
		digest.Flag("accumulates", source.Accumulates),
		digest.Text("match", slices.Sorted(slices.Values(source.Match))...),
		digest.Text("exclude", slices.Sorted(slices.Values(source.Exclude))...),
	}
	for _, kind := range source.Accept {
		agreed = append(agreed, digest.Flag("accepts "+string(kind), true))
	}
	return digest.OfFacts(agreed)
}
