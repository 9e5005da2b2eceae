package ingest

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/manifest"
)

// This file turns the paths and globs that a user or an event gives into the files to work on.

// paths plans the files at the paths that a user or an event has named, without listing the source.
func (p planner) paths(ctx context.Context, paths []string) ([]*file, error) {
	paths, err := p.withConcerned(ctx, paths)
	if err != nil {
		return nil, err
	}
	if paths, err = p.recordable(ctx, paths); err != nil {
		return nil, err
	}
	files, err := p.named(ctx, paths, false)
	if err != nil {
		return nil, err
	}
	for _, present := range p.total.seen {
		if present {
			p.total.FilesListed++
		}
	}
	accountedFor := map[string]bool{}
	for _, f := range files {
		if f.id() != 0 || f.Uncommitted || f.hasFailed() {
			accountedFor[f.path()] = true
		}
		if f.Uncommitted {
			p.total.FilesSkipped++
		}
	}
	for _, path := range paths {
		if !accountedFor[path] {
			p.warnIfSkipped(path)
		}
	}
	warnOfGone(&p.total.warnings, unitsOf(without(files, (*file).hasFailed)), p.total.adopted)
	return files, nil
}

// recordable returns the paths that the manifest can store: relative to the source, sorted, and each once.
func (p planner) recordable(ctx context.Context, paths []string) ([]string, error) {
	var recordable []string
	for _, path := range paths {
		path = p.relative(path)
		if pg.Storable(path) != path {
			continue
		}
		var canRecord bool
		err := p.retry(ctx, func() (err error) {
			canRecord, err = p.canRecord(ctx, path)
			return err
		})
		if err != nil {
			return nil, err
		}
		if canRecord {
			recordable = append(recordable, path)
		}
	}
	slices.Sort(recordable)
	return slices.Compact(recordable), nil
}

// warnIfSkipped says why a named path that the manifest does not know loads nothing, if it does not.
func (p planner) warnIfSkipped(path string) {
	source := p.cfg.SourceOf(path)
	present, seen := p.total.seen[path]
	switch {
	case present || p.isDown(path) || source.IsMarkerOrList(path):
	case source.Sources != nil:
		p.total.warnings.about(path, "skipped, as it does not start with the name of one of the table's sources")
	case seen && source.Delivery != nil: // its delivery waits, or it has none yet
	case decode.Admits(p.cfg, path):
		p.total.warnings.about(path, "no such file in "+source.Source+", to which paths are relative")
	default:
		if !decode.Hidden(path) {
			p.total.FilesSkipped++
		}
		p.total.warnings.about(path, "skipped, as the table's `match` and `exclude` do not admit it, or a part of it starts with _ or .")
	}
}

// relative returns a path as the manifest has it, even if it was given with its source's location in front.
func (p planner) relative(path string) string {
	located := p.cfg.Locate(path)
	if i := slices.IndexFunc(located, func(path string) bool { return decode.Admits(p.cfg, path) }); i >= 0 {
		path = located[i]
	} else if len(located) > 0 {
		path = located[0]
	}
	return strings.TrimPrefix(path, "./")
}

// glob returns the paths that match the globs, among the known files and the extra ones in more. It warns of
// a glob that matches none. A glob that is itself a known path stands for that path alone.
func (p planner) glob(ctx context.Context, tx pgx.Tx, globs []string, more []manifest.File) ([]string, error) {
	files, err := p.book.Files(ctx, tx, nil)
	if err != nil {
		return nil, err
	}
	for _, file := range more {
		files[file.Path] = file
	}
	matched := map[string]bool{}
	for _, glob := range globs {
		glob = p.relative(glob)
		if _, known := files[glob]; known {
			matched[glob] = true
			continue
		}
		if !doublestar.ValidatePattern(glob) {
			return nil, config.Errorf("%q is not a valid glob: close each [ and {, or put a backslash before one that is part of a name", glob)
		}
		found := false
		for path := range files {
			if doublestar.MatchUnvalidated(glob, path) {
				matched[path] = true
				found = true
			}
		}
		if !found {
			p.total.warnings.about(glob, "matches no file in the manifest; * stays within a folder, and ** does not")
		}
	}
	return slices.Sorted(maps.Keys(matched)), nil
}
