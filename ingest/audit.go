package ingest

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/export/mirror"
	"github.com/orderly/orderly/internal/fileorder"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/manifest"
)

// An audit takes every file through Stage, Offer and Rank in a transaction that is
// rolled back, and compares the outcome with the table. verify.go reports what it finds.

// findings are what one pass over the source found.
type findings struct {
	read         []*file
	unverifiable []string
	differences  []loader.Difference
	inMirror     []mirror.Difference
}

func audit(ctx context.Context, r *run) (found findings, err error) {
	err = r.retry(ctx, func() error {
		if err := r.worker.ready(ctx, true); err != nil {
			return err
		}
		// The first pass leaves out the rows that seem to be stored. If it guessed wrong, the second sends them all.
		for _, sendsAllRows := range []bool{false, true} {
			err = pg.WithRollback(ctx, r.db, func(tx pgx.Tx) (err error) {
				if err := r.requirePrepared(ctx, tx); err != nil {
					return err
				}
				found, err = compare(ctx, r.within(tx), tx, sendsAllRows)
				return err
			})
			if !errors.Is(err, loader.ErrStartOver) {
				break
			}
		}
		return err
	})
	if err == nil {
		found.inMirror, err = auditMirror(ctx, r, found.days())
	}
	return found, err
}

// compare stages every file without holding the lock, so that loads go on
// meanwhile, and takes it only to compare.
func compare(ctx context.Context, r *run, tx pgx.Tx, sendsAllRows bool) (found findings, err error) {
	units, err := r.planner().everyFile(ctx)
	if err != nil {
		return found, err
	}
	files, err := toAudit(ctx, r, tx, units)
	if err != nil {
		return found, err
	}
	stage, err := r.table.Stage(ctx, tx)
	if err != nil {
		return found, err
	}
	read := reader{
		run: r, tx: tx, stage: stage, feed: sourceFeed{run: r}, progress: newProgress(r, files),
		sendsAllRows: sendsAllRows, rewritesAllRows: true,
	}
	read.feed.rank(files)
	if _, _, err := read.all(ctx, files, false); err != nil {
		return found, err
	}
	if i := slices.IndexFunc(files, (*file).hasFailed); i >= 0 {
		return found, files[i].cause
	}

	if err := r.lock(ctx, tx); err != nil {
		return found, err
	}
	if err := r.confirmColumns(ctx, tx, stage); err != nil {
		return found, err
	}
	if err := r.confirmRetired(ctx, tx, stage); err != nil {
		return found, err
	}
	withdrawal, err := found.withdrawAll(ctx, r, tx, files)
	if err != nil {
		return found, err
	}
	if err := discardStopped(ctx, stage, files); err != nil {
		return found, err
	}
	found.differences, err = stage.Audit(ctx, withdrawal)
	return found, err
}

// toAudit returns every file that is there, set to be read unless its stored rows
// stand, and the parts that a rewrite has left behind.
func toAudit(ctx context.Context, r *run, tx pgx.Tx, units []plan.Unit) (files []*file, err error) {
	holds, err := r.holds.All(ctx, tx)
	if err != nil {
		return nil, err
	}
	isHeld := map[hold.Content]bool{}
	for _, h := range holds {
		isHeld[h.Content] = true
	}
	files = filter(filesOf(units), func(f *file) bool { return f.Present() || f.Action == plan.Remove })
	files = slices.Concat(byExport(files)...) // Stage needs the parts of a delivery side by side
	for _, parts := range byExport(files) {
		stands := parts[0].StandsRejected() || parts[0].Waits()
		if d := parts[0].Delivery; d != nil {
			stands = d.Stands()
		}
		if isArriving(parts) && isHeld[parts[0].Content()] {
			stands = true
		}
		for _, f := range parts {
			if stands {
				f.Action = plan.Nothing
			} else if f.Present() {
				f.Action = plan.Load
			}
		}
	}
	for i, f := range files {
		f.newID = int64(-1 - i) // an audit registers nothing, so it makes up ids that no file has
	}
	return files, nil
}

// withdrawAll returns a withdrawal of every stored content. Those that no file was read in place of
// get their stored rows back, and are noted as unverifiable. The caller holds the lock.
func (f *findings) withdrawAll(ctx context.Context, r *run, tx pgx.Tx, files []*file) (w loader.Withdrawal, err error) {
	known, err := r.book.Files(ctx, tx, nil)
	if err != nil {
		return w, err
	}
	if err := stopOvertaken(ctx, r, tx, files, known); err != nil {
		return w, err
	}

	isReplaced, isOverwritten := map[int64]bool{}, map[int64]bool{}
	for _, file := range files {
		switch {
		case file.changesRows() && r.accumulates(file):
			isOverwritten[file.File.ID] = true
		case file.changesRows():
			isReplaced[file.File.ID] = true
		case known[file.path()].StoredETag == "":
			f.unverifiable = append(f.unverifiable, file.path())
		}
	}
	f.read = filter(files, (*file).loading)
	stored, err := r.book.Rankings(ctx, tx)
	w = loader.Withdrawal{Files: map[int64][]calendar.Day{}, Regrouped: map[int64]loader.Position{}}
	for _, content := range stored {
		w.Files[content.ID] = nil
		if isReplaced[content.ID] {
			continue
		}
		w.Regrouped[content.ID] = loader.Position{Delivery: content.Delivery, Rank: fileorder.Rank(content.Rank)}
		name := content.Path
		if isFormer := known[content.Path].ID != content.ID; isFormer || isOverwritten[content.ID] {
			name += "@" + content.ETag
		}
		f.unverifiable = append(f.unverifiable, name)
	}
	return w, err
}

// stopOvertaken stops the files that another worker has acted on during the audit, as what was
// read of them may be out of date. known is the manifest as it is under the lock.
func stopOvertaken(ctx context.Context, r *run, tx pgx.Tx, files []*file, known map[string]manifest.File) error {
	for _, f := range files {
		now := known[f.path()]
		isSame := now.ID == f.File.ID && now.Revision == f.File.Revision
		wasEverRead := now.ReadETag != "" || f.File.ReadETag != ""
		if !isSame && wasEverRead {
			f.stop(errOvertaken)
		}
	}
	if err := claimDeliveries(ctx, tx, r.arrivals, files); err != nil {
		return err
	}
	stopWholeExports(files)
	return nil
}

// allDays returns the days on which the table or the mirror differs, in order.
func (f findings) allDays() []calendar.Day {
	days := f.days()
	for _, d := range f.inMirror {
		days = append(days, d.Day)
	}
	slices.Sort(days)
	return days
}

func (f findings) days() []calendar.Day {
	var days []calendar.Day
	for _, d := range f.differences {
		days = append(days, d.Day)
	}
	slices.Sort(days)
	return slices.Compact(days)
}
