package ingest

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/manifest"
)

// This file records what an undo needs: which content each run has brought, and the former contents that it replaced.

func (s sourceFeed) remembered(files []*file) map[int64]string {
	if !s.remembers {
		return nil
	}
	names := map[int64]string{}
	for _, parts := range arriving(files) {
		for _, f := range parts {
			isOverwritten := f.Action == plan.Load && f.IsNew() && !s.accumulates(f)
			isLeftBehind := f.Action == plan.Remove && f.Delivery.IsRewritten()
			if f.HasRows() && (isOverwritten || isLeftBehind) {
				names[f.File.ID] = f.Content().Name
			}
			if f.takesOver != nil && !s.sourceOf(f).RemoveOnDelete { // under `on_delete: remove` the old path would have gone anyway
				names[f.takesOver.ID] = f.Content().Name
			}
		}
	}
	return names
}

// recordLoads records a load for each export of the batch that brings new content. It links the new entries
// and the replaced contents in c to those loads.
func (s sourceFeed) recordLoads(ctx context.Context, tx pgx.Tx, files []*file, c *manifest.Changes) error {
	if !s.remembers {
		return nil
	}
	var loads []manifest.Load
	for _, parts := range arriving(files) {
		loads = append(loads, manifest.Load{Name: parts[0].Content().Name, Rewrote: parts[0].Delivery.IsRewritten()})
	}
	ids, err := s.book.AddLoads(ctx, tx, s.journal.id, loads)
	if err != nil {
		return err
	}
	loadOf := map[int64]int64{}
	for _, f := range filter(files, (*file).loadsNewContent) {
		loadOf[f.id()] = ids[f.Content().Name]
	}
	for i, entry := range c.Read {
		c.Read[i].Load = cmp.Or(loadOf[entry.ID], entry.Load)
	}
	c.Remembered = map[int64]int64{}
	for id, name := range s.remembered(files) {
		c.Remembered[id] = ids[name]
	}
	return nil
}

// forgetDue lets go of the former contents that no undo can put back any more.
func forgetDue(ctx context.Context, r *run) error {
	return r.transact(ctx, func(tx pgx.Tx) error {
		if due, err := r.book.AnyToForget(ctx, tx, r.cfg.UndoWithin); err != nil || !due {
			return err
		}
		if err := r.lock(ctx, tx); err != nil {
			return err
		}
		ids, err := r.book.ForgetDue(ctx, tx, r.cfg.UndoWithin)
		if err != nil || len(ids) == 0 {
			return err
		}
		change, err := r.table.Forget(ctx, tx, ids)
		if err != nil {
			return err
		}
		return r.book.Forget(ctx, tx, ids, change.Origins)
	})
}

func idsOf(contents []manifest.Content) (ids []int64) {
	for _, c := range contents {
		ids = append(ids, c.ID)
	}
	return ids
}
