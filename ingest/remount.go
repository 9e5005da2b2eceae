package ingest

import (
	"cmp"
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/manifest"
)

// When `source` moves into `sources`, or a source is renamed or split, its files are where they
// were but have other paths. Each goes to the source in whose location it lies.

// formerSource is a source that is on record, and that the settings no longer have.
type formerSource struct {
	*config.Table               // only Mount and Source are set
	table         *config.Table // the table's present settings
	copy          *config.Table // the source that the user says has its files, if any
}

// adoptSettings records the run's settings, and has all records follow the files whose paths that changes.
// The caller holds the lock.
func adoptSettings(ctx context.Context, r *run, tx pgx.Tx, rebuilds bool) (moved []loader.Moved, err error) {
	locations, err := r.book.Adopt(ctx, tx, r.options.AcceptSource)
	if err != nil {
		return nil, err
	}
	var remountings []manifest.Remounting
	known := slices.DeleteFunc(slices.Clone(r.cfg.AllSources()), func(source *config.Table) bool { return locations[source.Mount] == "" })
	for _, former := range formerSources(r, locations) {
		names, err := r.book.Names(ctx, tx, former.Mount)
		if err != nil {
			return nil, err
		}
		remounting, files, err := former.remount(names)
		if err != nil {
			return nil, err
		}
		remountings = append(remountings, remounting)
		moved = append(moved, files...)
		for _, mount := range remounting.Targets {
			known = append(known, r.cfg.SourceOf(mount))
		}
	}
	if len(remountings) > 0 {
		err := r.book.Remount(ctx, tx, remountings)
		if pg.BadData(err) {
			return nil, r.cfg.At.Errorf("two sources that become one have both loaded the same file: `orderly purge` it from one of them under the old settings")
		}
		if err != nil {
			return nil, err
		}
		if err := r.table.Remount(ctx, tx, moved, rebuilds); err != nil {
			return nil, err
		}
	}
	return moved, r.followColumns(ctx, tx, known)
}

// formerSources returns the sources that the settings no longer have, given the recorded locations by mount.
func formerSources(r *run, locations map[string]string) (formers []formerSource) {
	var added []*config.Table
	gone := maps.Clone(locations)
	for _, source := range r.cfg.AllSources() {
		if locations[source.Mount] == "" {
			added = append(added, source)
		}
		delete(gone, source.Mount)
	}
	for _, mount := range slices.Sorted(maps.Keys(gone)) {
		former := formerSource{Table: &config.Table{Mount: mount, Source: gone[mount]}, table: r.cfg}
		if !strings.Contains(former.Source, "://") && !filepath.IsAbs(former.Source) {
			former.Source = filepath.Join(r.worker.cfg.Dir, former.Source)
		}
		if r.options.AcceptSource && len(gone) == 1 && len(added) == 1 {
			former.copy = added[0]
		}
		formers = append(formers, former)
	}
	return formers
}

// remount works out the new path of each name. It fails if some file has rows stored, and lies in none of the
// present sources.
func (f formerSource) remount(names []manifest.Name) (r manifest.Remounting, moved []loader.Moved, err error) {
	r = manifest.Remounting{Mount: f.Mount, Names: map[string]string{}}
	for _, name := range names {
		path := f.pathOf(name.Path)
		if path == "" && name.Stored {
			return r, nil, f.table.At.Errorf("%s has rows in the table, and lies in none of its sources now: keep a source for it, "+
				"or give up its rows with `exclude` and `orderly purge` under the old settings; if the files were copied, run `%s`",
				f.locationOf(name.Path), hold.Command("sync --accept-source", f.table.Argument()))
		}
		if _, isMapped := r.Names[name.Path]; !isMapped {
			r.Names[name.Path] = path
		}
		source := f.table.SourceOf(path)
		if name.Delivery != "" && r.Names[name.Delivery] == "" {
			r.Names[name.Delivery] = f.deliveryOf(name.Delivery, path)
		}
		if path == "" || name.ID == 0 {
			continue
		}
		moved = append(moved, loader.Moved{ID: name.ID, Path: path, Delivery: r.Names[name.Delivery], Mount: source.Mount, OldPath: name.Path, OldMount: f.Mount})
		if !slices.Contains(r.Targets, source.Mount) {
			r.Targets = append(r.Targets, source.Mount)
		}
		if source == f.copy && source.Source != f.Source {
			r.IsCopy = true
		}
	}
	return r, moved, nil
}

func (f formerSource) locationOf(path string) string {
	return strings.TrimSuffix(f.Source, "/") + "/" + f.Within(path)
}

// pathOf returns a file's new path, or "". Of several sources that have it, one that admits it goes first, and then the nearest.
func (f formerSource) pathOf(old string) string {
	if f.copy != nil {
		return f.copy.Mounted(f.Within(old))
	}
	paths := f.table.Locate(f.locationOf(old))
	slices.SortStableFunc(paths, func(a, b string) int {
		return cmp.Compare(len(f.table.SourceOf(b).Source), len(f.table.SourceOf(a).Source))
	})
	for _, path := range paths {
		if decode.Admits(f.table, path) || f.table.SourceOf(path).IsMarkerOrList(path) {
			return path
		}
	}
	return cmp.Or(paths...)
}

// deliveryOf returns the new name of a delivery, given the new path of one of its parts.
func (f formerSource) deliveryOf(old, part string) string {
	if part == "" {
		return ""
	}
	source := f.table.SourceOf(part)
	isNamedByPath := source.Delivery == nil || source.Delivery.Group == nil
	location := strings.TrimSuffix(f.locationOf(old), "/.") + "/"
	within, isInside := strings.CutPrefix(location, strings.TrimSuffix(source.Source, "/")+"/")
	if isNamedByPath && isInside && f.copy == nil {
		return source.Mounted(path.Clean(within))
	}
	return source.Mounted(f.Within(old))
}
