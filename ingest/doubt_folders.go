package ingest

import (
	"context"
	"path"
	"regexp"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/internal/pg"
)

// A Spark or Hadoop job may write a folder anew under other file names. Without `delivery`, the
// rows of the old files would stay beside those of the new. This file raises hold.Rewritten for that.

// successMarker is what Spark and Hadoop write when a job is done.
const successMarker = "_SUCCESS"

// sparkPart matches the name that Spark gives a part, whose marker may be yet to come.
var sparkPart = regexp.MustCompile(`(^|/)part-\d{5}-[0-9a-f]{8}-[0-9a-f]{4}-[^/]*$`)

func rewrittenFolder(f *file) []hold.Doubt {
	if !f.inRewrittenFolder {
		return nil
	}
	return []hold.Doubt{{
		Kind:     hold.Rewritten,
		Evidence: "it is of a job that writes " + successMarker + ", and the files that had loaded from its folder have all gone, but keep their rows",
		Answer:   "if it takes their place, set `delivery: {marker: " + successMarker + "}`",
	}}
}

// findRewrittenFolders sets inRewrittenFolder on the new files in folders that a job has written anew. It may
// ask the store, so it comes before the lock is taken.
func findRewrittenFolders(ctx context.Context, r *run, tx pgx.Tx, files []*file) error {
	byFolder := map[string][]*file{}
	for _, f := range filter(files, func(f *file) bool { return f.loading() && !f.HasLoaded() }) {
		if source := r.sourceOf(f); source.Delivery != nil || slices.Contains(source.Accept, hold.Rewritten) {
			continue
		}
		folder, _ := path.Split(f.path())
		byFolder[folder] = append(byFolder[folder], f)
	}
	for folder, added := range byFolder {
		if isMove(added) {
			continue
		}
		rewritten, err := hasOnlyGoneFiles(ctx, r, tx, folder)
		if err == nil && rewritten && !sparkPart.MatchString(added[0].path()) {
			rewritten, err = hasMarker(ctx, r, folder)
		}
		if err != nil {
			return err
		}
		for _, f := range added {
			f.inRewrittenFolder = rewritten
			if rewritten {
				f.takesOver = nil // if some counted as moved, the rest would no longer seem to be a rewrite
			}
		}
	}
	return nil
}

// hasOnlyGoneFiles reports whether some files of a folder have rows that stay, and all of those
// files are gone. As a rule the first one is there, so it fetches one, and then ever more.
func hasOnlyGoneFiles(ctx context.Context, r *run, tx pgx.Tx, folder string) (bool, error) {
	checked := 0
	for limit := 1; ; limit *= 64 {
		neighbours, err := r.book.InFolder(ctx, tx, folder, limit)
		if err != nil {
			return false, err
		}
		for _, n := range neighbours[min(checked, len(neighbours)):] {
			if n.Missing {
				continue
			}
			if gone, err := r.isGone(ctx, n.Path); err != nil || !gone {
				return false, err
			}
		}
		checked = len(neighbours)
		if checked < limit {
			rowsStay := !r.total.of(r.cfg.SourceOf(folder)).removes
			return checked > 0 && rowsStay, nil
		}
	}
}

// hasMarker looks for successMarker in a folder and in those above it.
func hasMarker(ctx context.Context, r *run, folder string) (bool, error) {
	for _, candidate := range foldersUpFrom(folder) {
		found, err := r.store.Has(ctx, path.Join(candidate, successMarker))
		if err != nil || found {
			return found, pg.FromStore(err)
		}
	}
	return false, nil
}

// foldersUpFrom returns a folder and those above it, the nearest first. The last is "." or, since
// a key in a bucket may have a second slash right after the source's prefix, it may be "/".
func foldersUpFrom(folder string) []string {
	folder = path.Clean(folder)
	folders := []string{folder}
	for folder != "." && folder != "/" {
		folder = path.Dir(folder)
		folders = append(folders, folder)
	}
	return folders
}
