package ingest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/fileorder"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/words"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/objstore"
)

func (s sourceFeed) rank(files []*file) {
	order := fileorder.Of(s.cfg)
	for _, parts := range together(files) {
		export := parts[0].Export()
		for _, f := range parts {
			f.rank = order.Rank(export, f.path())
			if f.loading() && !order.Admits(export.Name) { // that costs nothing, so every sweep does it again
				f.refusal = s.undated(f)
			}
		}
	}
}

func (s sourceFeed) undated(f *file) error {
	name := "its path"
	if f.Delivery != nil {
		name = "the name of its delivery, " + f.Delivery.Name + ","
	}
	return f.rejection(0, "%s has no date that reads as `file_order` %q: rename it, or name it in `exclude`", name, s.sourceOf(f).FileOrder)
}

// regrouped has the files that join another delivery and, by time, the other parts of a delivery that changes.
func (s sourceFeed) regrouped(files []*file) map[int64]loader.Position {
	positions := map[int64]loader.Position{}
	for _, parts := range together(filter(files, (*file).replaces)) {
		if d := parts[0].Delivery; d != nil && s.sourceOf(parts[0]).FileOrder == config.ByTime {
			export := parts[0].Export()
			for _, p := range d.Parts {
				if p.HasRows() && p.File.Delivery == d.Name {
					positions[p.File.ID] = loader.Position{Delivery: d.Name, Rank: fileorder.Of(s.cfg).Rank(export, p.File.Path)}
				}
			}
		}
		for _, f := range parts {
			if delete(positions, f.File.ID); f.Action == plan.Regroup {
				positions[f.File.ID] = loader.Position{Delivery: f.DeliveryName(), Rank: f.rank}
			}
		}
	}
	for _, f := range takenOver(files) {
		delete(positions, f.takesOver.ID)
	}
	return positions
}

// placeStored brings the manifest's ranks in line with `file_order`, and returns
// those that have changed, by id. It reads no file. The caller holds the lock.
func placeStored(ctx context.Context, r *run, tx pgx.Tx) (map[int64]fileorder.Rank, error) {
	placings, err := r.book.Placings(ctx, tx)
	if err != nil {
		return nil, err
	}
	for _, source := range r.cfg.AllSources() {
		if err := lookUpTimes(ctx, r, source, placings); err != nil {
			return nil, err
		}
	}
	newest := map[string]time.Time{} // by delivery
	for _, p := range placings {
		if p.Written.After(newest[p.Delivery]) {
			newest[p.Delivery] = p.Written
		}
	}
	order, ranks := fileorder.Of(r.cfg), map[int64]fileorder.Rank{}
	var changed []manifest.Placing
	var undated []string
	for _, p := range placings {
		export := fileorder.Export{Name: p.Path, Written: p.Written}
		if p.Delivery != "" {
			export = fileorder.Export{Name: p.Delivery, Written: newest[p.Delivery]}
		}
		if !order.Admits(export.Name) {
			undated = append(undated, p.Path)
		}
		if rank := order.Rank(export, p.Path); rank != fileorder.Rank(p.Rank) {
			p.Rank, ranks[p.ID] = []byte(rank), rank
			changed = append(changed, p)
		}
	}
	if err := r.book.Place(ctx, tx, changed); err != nil {
		return nil, err
	}
	return ranks, r.book.Reread(ctx, tx, undated)
}

// lookUpTimes lists a source under `file_order: time`, for those that an earlier format did not record.
func lookUpTimes(ctx context.Context, r *run, source *config.Table, placings []manifest.Placing) error {
	isGuessed := func(p manifest.Placing) bool { return p.Guessed && r.cfg.SourceOf(p.Path) == source }
	if source.FileOrder != config.ByTime || !slices.ContainsFunc(placings, isGuessed) {
		return nil
	}
	objects := map[string]objstore.Object{}
	err := r.store.ListPrefix(ctx, source.Mount, func(path string) bool { return decode.Admits(r.cfg, path) }, func(object objstore.Object) error {
		objects[object.Path] = object
		return nil
	})
	for i := range placings {
		p := &placings[i]
		if !isGuessed(*p) {
			continue
		}
		if object := objects[p.Path]; object.ETag == p.ETag {
			p.Written = object.Modified.Truncate(time.Microsecond)
		}
		p.Guessed = false // the rank rests on it from now on
	}
	return pg.FromStore(err)
}

// rerank has the table show what wins under `file_order`, and says if that is something else. sum has counted no rows yet.
func rerank(ctx context.Context, r *run, tx pgx.Tx, sum *tally) error {
	ranks, err := placeStored(ctx, r, tx)
	if err != nil {
		return err
	}
	change, err := r.table.Rerank(ctx, tx, ranks)
	if err != nil {
		return fmt.Errorf("rank the stored rows again: %w", err)
	}
	if len(change.Days) == 0 {
		return nil
	}
	sum.count(change.Days)
	var where string
	if r.cfg.HasDay() {
		where = ", on " + words.Count(len(change.Days), "day")
	}
	sum.warnings.general(fmt.Sprintf("ranking the stored files and versions anew took %s out of the table and put %d in%s",
		words.Count(sum.RowsDeleted, "row"), sum.RowsInserted, where))
	return nil
}
