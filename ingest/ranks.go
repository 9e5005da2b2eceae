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
	for _, parts := range byExport(files) {
		export := parts[0].Export()
		for _, f := range parts {
			f.rank = order.Rank(export, f.path())
			if f.loading() && !order.Admits(export.Name) { // this needs no download, so every sweep judges it anew
				f.refusal = s.undated(f)
			}
		}
	}
}

// undated is the rejection of a file whose name lacks the date that `file_order` asks for.
func (s sourceFeed) undated(f *file) error {
	name := "its path"
	if f.Delivery != nil {
		name = "the name of its delivery, " + f.Delivery.Name + ","
	}
	return f.rejection(0, "%s has no date that reads as `file_order` %q: rename it, or name it in `exclude`", name, s.sourceOf(f).FileOrder)
}

// regrouped returns the new positions of the stored files that are not read: those that join another delivery
// and, under `file_order: time`, the other parts of a delivery that changes.
func (s sourceFeed) regrouped(files []*file) map[int64]loader.Position {
	positions := map[int64]loader.Position{}
	for _, parts := range byExport(filter(files, (*file).changesRows)) {
		if d := parts[0].Delivery; d != nil && s.sourceOf(parts[0]).FileOrder == config.ByTime {
			export := parts[0].Export()
			for _, p := range d.Parts {
				if p.HasRows() && p.File.Delivery == d.Name {
					positions[p.File.ID] = loader.Position{Delivery: d.Name, Rank: fileorder.Of(s.cfg).Rank(export, p.File.Path)}
				}
			}
		}
		for _, f := range parts {
			delete(positions, f.File.ID)
			if f.Action == plan.Regroup {
				positions[f.File.ID] = loader.Position{Delivery: f.DeliveryName(), Rank: f.rank}
			}
		}
	}
	for _, f := range takenOver(files) {
		delete(positions, f.takesOver.ID)
	}
	return positions
}

// rankStored brings the manifest's ranks in line with `file_order`, and returns
// those that have changed, by id. It reads no file. The caller holds the lock.
func rankStored(ctx context.Context, r *run, tx pgx.Tx) (map[int64]fileorder.Rank, error) {
	rankings, err := r.book.Rankings(ctx, tx)
	if err != nil {
		return nil, err
	}
	for _, source := range r.cfg.AllSources() {
		if err := lookUpTimes(ctx, r, source, rankings); err != nil {
			return nil, err
		}
	}
	newest := map[string]time.Time{} // by delivery
	for _, p := range rankings {
		if p.Written.After(newest[p.Delivery]) {
			newest[p.Delivery] = p.Written
		}
	}
	order := fileorder.Of(r.cfg)
	ranks := map[int64]fileorder.Rank{}
	var changed []manifest.Ranking
	var undated []string
	for _, p := range rankings {
		export := fileorder.Export{Name: p.Path, Written: p.Written}
		if p.Delivery != "" {
			export = fileorder.Export{Name: p.Delivery, Written: newest[p.Delivery]}
		}
		if !order.Admits(export.Name) {
			undated = append(undated, p.Path)
		}
		if rank := order.Rank(export, p.Path); rank != fileorder.Rank(p.Rank) {
			p.Rank = []byte(rank)
			ranks[p.ID] = rank
			changed = append(changed, p)
		}
	}
	if err := r.book.RecordRanks(ctx, tx, changed); err != nil {
		return nil, err
	}
	return ranks, r.book.Reread(ctx, tx, undated)
}

// lookUpTimes fills in the times that an earlier format did not record, from a listing of the source. Only
// `file_order: time` needs them.
func lookUpTimes(ctx context.Context, r *run, source *config.Table, rankings []manifest.Ranking) error {
	isGuessed := func(p manifest.Ranking) bool { return p.Guessed && r.cfg.SourceOf(p.Path) == source }
	if source.FileOrder != config.ByTime || !slices.ContainsFunc(rankings, isGuessed) {
		return nil
	}
	objects := map[string]objstore.Object{}
	err := r.store.ListPrefix(ctx, source.Mount, func(path string) bool { return decode.Admits(r.cfg, path) }, func(object objstore.Object) error {
		objects[object.Path] = object
		return nil
	})
	for i := range rankings {
		p := &rankings[i]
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

// rerank makes the rows that win under the present `file_order` the visible ones, and warns if that changes
// the table. sum must have counted no rows yet.
func rerank(ctx context.Context, r *run, tx pgx.Tx, sum *tally) error {
	ranks, err := rankStored(ctx, r, tx)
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
