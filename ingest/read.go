package ingest

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/manifest"
)

// reader feeds files to the Stage step, and judges what comes of them.
type reader struct {
	*run
	tx       pgx.Tx
	stage    *loader.Stage
	feed     feed
	progress *progress

	sendsAllRows    bool // no row is left out for seeming to be stored already
	rewritesAllRows bool // every row is written again, changed or not
}

// all reads the files that are to load into the stage, checks them, and stops those that cannot load. With
// mayCut, the stage may end the batch early. It returns the files that stay in the batch, and the rest.
func (r reader) all(ctx context.Context, files []*file, mayCut bool) (taken, rest []*file, err error) {
	if err := r.readErasures(ctx, r.tx); err != nil {
		return files, nil, err
	}
	if err := r.stopUnread(ctx, files); err != nil {
		return files, nil, err
	}
	loading := filter(files, (*file).loading)
	if len(loading) == 0 {
		return files, nil, nil
	}
	copied, err := r.copy(ctx, loading, mayCut)
	if err != nil {
		return files, nil, err
	}
	if copied < len(loading) {
		groups := byExport(files)
		at := slices.IndexFunc(groups, func(parts []*file) bool { return slices.Contains(parts, loading[copied]) })
		files = slices.Concat(groups[:at]...)
		rest = slices.Concat(groups[at:]...)
	}
	return files, rest, r.check(ctx, files, loading[:copied])
}

// stopUnread stops the files that need not be read to know that they will not load, and gives the others their repairs.
func (r reader) stopUnread(ctx context.Context, all []*file) error {
	if err := holdUndone(ctx, r.run, r.tx, all); err != nil {
		return err
	}
	for _, f := range filter(all, func(f *file) bool { return f.hold != nil && f.state == planned }) {
		f.stop(errHeld)
	}
	stopWholeExports(all)
	files := filter(all, (*file).loading)
	if len(files) == 0 {
		return nil
	}
	repairs, err := r.book.Repairs(ctx, r.tx, collect(files, (*file).path))
	for _, f := range files {
		f.repairs = repairs[manifest.PathAndETag{Path: f.path(), ETag: f.Object.ETag}]
		f.stop(f.refusal)
		if f.Fault != "" {
			f.stop(f.rejection(0, "%s", f.Fault))
		}
	}
	stopWholeExports(all)
	return err
}

// check counts the good and bad rows of the files that were copied, and rejects those that break a rule or a
// limit. all has every file of the batch.
func (r reader) check(ctx context.Context, all, copied []*file) error {
	if whole := filter(copied, (*file).loading); missedOrders(whole) {
		if err := r.stage.Discard(ctx, collect(copied, (*file).id)); err != nil {
			return err
		}
		if _, err := r.copy(ctx, whole, false); err != nil {
			return err
		}
	}
	if err := r.judgeColumns(ctx, filter(copied, (*file).loading)); err != nil {
		return err
	}
	if err := discardStopped(ctx, r.stage, copied); err != nil {
		return err
	}
	tallies, err := r.stage.Check(ctx)
	if err != nil {
		return err
	}
	for _, f := range filter(copied, (*file).loading) {
		f.tally = tallies[f.id()]
		f.tally.Read += f.unstaged
		f.tally.Bad += f.unstaged
	}
	for _, parts := range byExport(all) {
		if err := r.judgeBadRows(ctx, parts); err != nil {
			return err
		}
		judgeMonths(filter(parts, (*file).loading))
	}
	stopWholeExports(all)
	return nil
}

// copy sends the files' rows to the stage, and returns how many of the files the stage has taken.
func (r reader) copy(ctx context.Context, files []*file, mayCut bool) (int, error) {
	breakers := r.breakers()
	toCopy := func(f *file) loader.Source {
		outage := breakers[r.sourceOf(f)]
		compute := r.stage.Computer(ctx, f.path())
		read := func(ctx context.Context, recognize decode.Recognize, visit func(*decode.Row) error) {
			f.unstaged = 0
			f.unfinished = false
			err := outage.guard(func() (err error) {
				f.report, err = r.read(ctx, f, decode.File{Compute: compute, Recognize: recognize}, r.limitBadRows(f, visit))
				if errors.Is(err, errTooManyBadRows) {
					return nil // judgeBadRows will reject it
				}
				return err
			})
			f.stop(err)
			r.progress.add(f.Object.Size)
		}
		return loader.Source{
			ID: f.id(), Size: f.Object.Size, Read: read, Path: f.path(), Written: f.ContentTime(),
			Position: loader.Position{Delivery: f.DeliveryName(), Rank: f.rank},
			Former:   f.File.Remembered,
			Cleared:  r.rewritesAllRows || f.Cleared(),
			Whole:    r.sendsAllRows || r.onlyAdds(f),
		}
	}
	return r.stage.Copy(ctx, collect(files, toCopy), mayCut)
}

// onlyAdds reports whether a file's rows are sure to be stored anew, however like others they are.
func (r reader) onlyAdds(f *file) bool {
	filesShareRows := len(r.cfg.Key) > 0 || r.sourceOf(f).Replaces != ""
	return !filesShareRows && !f.Delivery.IsRewritten() && !f.HasRows()
}

// read visits the rows of a file. The caller sets only Compute and Recognize in as, if anything.
func (r reader) read(ctx context.Context, f *file, as decode.File, visit func(*decode.Row) error) (decode.Report, error) {
	as.Path = f.path()
	as.Size = f.Object.Size
	as.Repairs = f.repairs.Lines
	as.RetiredBefore = r.stage.RetiredBefore()
	as.Erasures = r.erasures.Erasures
	as.Orders = &f.orders
	return r.feed.read(ctx, r.stage, f, as, visit)
}
