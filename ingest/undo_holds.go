package ingest

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/manifest"
)

// holdWithdrawn holds the content that an undo has taken out, so that the next sync does not load it again.
// contents is as it was before the undo.
func holdWithdrawn(ctx context.Context, r *run, tx pgx.Tx, u manifest.Undo, run manifest.Run, contents []manifest.Content) error {
	var undone []manifest.Undone
	holds := map[string]hold.Hold{}
	for _, c := range u.Withdrawn {
		if c.InSource {
			undone = append(undone, manifest.Undone{Name: cmp.Or(c.Delivery, c.Path), Path: c.Path, ETag: c.ETag, Run: run})
		}
		if c.InSource && c.Delivery == "" {
			holds[c.Path] = hold.Hold{Content: hold.Content{Name: c.Path, Digest: c.ETag}, Part: c.Path}
		}
	}
	for name, etags := range partsInSource(slices.Concat(u.Withdrawn, u.Restored), contents) {
		content := hold.Content{Name: name, Digest: plan.PartsDigest(r.cfg.SourceOf(name), etags)}
		undone = append(undone, manifest.Undone{Name: name, ETag: content.Digest, Run: run})
		holds[name] = hold.Hold{Content: content, Part: slices.Min(slices.Collect(maps.Keys(etags)))}
	}
	if err := r.holds.NoteUndone(ctx, tx, undone); err != nil {
		return err
	}
	standing, err := r.holds.All(ctx, tx)
	if err != nil {
		return err
	}
	for _, h := range standing { // the source has later content there
		delete(holds, h.Name)
	}
	generation, err := r.book.Generation(ctx, tx)
	if err != nil {
		return err
	}
	var all []hold.Hold
	for _, h := range holds {
		all = append(all, undoneHold(r.cfg, h, run, generation))
	}
	return r.holds.Record(ctx, tx, all)
}

// partsInSource returns, for each delivery of which some part has changed, the ETags of its parts that are in
// the source, by path.
func partsInSource(changed, contents []manifest.Content) map[string]map[string]string {
	isChanged, parts := map[string]bool{}, map[string]map[string]string{}
	for _, c := range changed {
		isChanged[c.Delivery] = c.Delivery != ""
	}
	for _, c := range contents {
		if !c.InSource || !isChanged[c.Delivery] {
			continue
		}
		if parts[c.Delivery] == nil {
			parts[c.Delivery] = map[string]string{}
		}
		parts[c.Delivery][c.Path] = c.ETag
	}
	return parts
}

func undoneHold(table *config.Table, h hold.Hold, run manifest.Run, generation int64) hold.Hold {
	h.Kind = hold.Undone
	h.Reason = hold.OfUndone(table.Argument(), h.Name, int64(run))
	h.Generation = generation
	return h
}

// holdUndone gives the files and deliveries that were undone their hold, so that they are not read.
func holdUndone(ctx context.Context, r *run, tx pgx.Tx, files []*file) error {
	groups := arriving(files)
	if len(groups) == 0 {
		return nil
	}
	all, err := r.holds.Undone(ctx, tx)
	if err != nil || len(all) == 0 {
		return err
	}
	generation, err := r.book.Generation(ctx, tx)
	byName := map[string][]manifest.Undone{}
	for _, undone := range all {
		byName[undone.Name] = append(byName[undone.Name], undone)
	}
	for _, parts := range groups {
		content := parts[0].Content()
		if undone := byName[content.Name]; len(undone) > 0 && isUndone(parts, undone) {
			h := undoneHold(r.cfg, hold.Hold{Content: content, Part: somePart(parts).path()}, undone[0].Run, generation)
			for _, f := range parts {
				f.hold = &h
			}
		}
	}
	return err
}

// isUndone reports whether a file or delivery is still the content that was undone. A delivery that has only
// lost parts since, or only gained some, counts as the same.
func isUndone(parts []*file, undone []manifest.Undone) bool {
	etags := map[string]string{}
	for _, u := range undone {
		etags[u.Path] = u.ETag
	}
	// The entry without a path has the digest of the delivery as a whole.
	if etags[""] == parts[0].Content().Digest {
		return true
	}
	delete(etags, "")
	news := filter(parts, (*file).loadsNewContent)
	again := filter(news, func(f *file) bool { return etags[f.path()] == f.Object.ETag })
	return len(again) > 0 && (len(again) == len(news) || len(again) == len(etags))
}
