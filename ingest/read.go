package ingest

import (
	"context"
	"errors"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader"
)

// reader feeds files to the Stage step, and judges what comes of them.
type reader struct {
	*run
	tx       pgx.Tx
	progress *progress
}

// stage reads the files that are to load into temp output, checks them, and
// stops those that cannot. whole is as in loader.Source.
func (r reader) stage(ctx context.Context, all []*file, whole bool) (*loader.Stage, error) {
	r.rankFiles(all)
	for _, f := range filter(all, func(f *file) bool { return f.hold != nil && f.state == planned }) {
		f.stop(errHeld)
	}
	stopTogether(all)
	files := filter(all, (*file).loading)
	if err := r.readErasures(ctx, r.tx); err != nil {
		return nil, err
	}
	stage, err := r.table.Stage(ctx, r.tx)
	if err != nil || len(files) == 0 {
		return stage, err
	}
	repairs, err := r.book.Repairs(ctx, r.tx, collect(files, (*file).path))
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		f.repairs = repairs[[2]string{f.path(), f.Object.ETag}]
		r.requireDated(f)
		if f.stop(f.refusal); f.Fault != "" {
			f.stop(f.rejection(0, "%s", f.Fault))
		}
	}
	stopTogether(all)

	if err := r.copy(ctx, stage, files, whole); err != nil {
		return nil, err
	}
	if missedOrders(filter(files, (*file).loading)) {
		if err := stage.Discard(ctx, collect(files, (*file).id)); err != nil {
			return nil, err
		}
		if err := r.copy(ctx, stage, files, whole); err != nil {
			return nil, err
		}
	}
	if err := discardStopped(ctx, stage, files); err != nil {
		return nil, err
	}

	tallies, err := stage.Check(ctx)
	if err != nil {
		return nil, err
	}
	for _, f := range filter(files, (*file).loading) {
		f.tally = tallies[f.id()]
		f.tally.Read, f.tally.Bad = f.tally.Read+f.unstaged, f.tally.Bad+f.unstaged
	}
	for _, parts := range together(all) {
		if err := r.judge(ctx, stage, parts); err != nil {
			return nil, err
		}
		judgeMonths(filter(parts, (*file).loading))
	}
	stopTogether(all)
	return stage, nil
}

func (r reader) copy(ctx context.Context, stage *loader.Stage, files []*file, whole bool) error {
	var outage breaker
	compute := stage.Computer(ctx)
	return stage.Copy(ctx, collect(filter(files, (*file).loading), func(f *file) loader.Source {
		read := func(ctx context.Context, visit func(*decode.Row) error) {
			f.unstaged, f.unfinished = 0, false
			f.stop(outage.guard(func() (err error) {
				if f.report, err = r.read(ctx, f, compute, r.screen(f, visit)); errors.Is(err, errHopeless) {
					return nil
				}
				return err
			}))
			r.progress.add(f.Object.Size)
			r.rejectNewColumns(f)
		}
		return loader.Source{
			ID: f.id(), Size: f.Object.Size, Read: read, Path: f.path(), Written: f.ContentTime(),
			Position: loader.Position{Delivery: f.DeliveryName(), Rank: f.rank},
			Cleared:  f.Cleared() || r.cfg.Rewrites, Whole: whole || r.onlyAdds(f),
		}
	}))
}

// onlyAdds reports whether a file's rows are sure to be stored anew, however like others they are.
func (r reader) onlyAdds(f *file) bool {
	keepsRows := len(r.cfg.Key) > 0 || r.cfg.Replaces != ""
	isRewrite := f.Delivery != nil && f.Delivery.Rewritten
	return !keepsRows && !isRewrite && !f.HasRows()
}

// read visits the rows of exactly the version of the file that was seen.
func (r reader) read(ctx context.Context, f *file, compute decode.Compute, visit func(*decode.Row) error) (decode.Report, error) {
	if r.spool != nil {
		return decode.Report{}, r.readStored(ctx, f, compute, visit)
	}
	d := r.cfg.Delivery
	vouchedFor := d != nil && d.Marker+d.ListedIn != ""
	return decode.Read(ctx, r.cfg, decode.File{
		Path: f.path(), Size: f.Object.Size, Repairs: f.repairs.Lines, Compute: compute, Erasures: r.erasures.Erasures, Orders: &f.orders,
		MayBeEmpty: vouchedFor && f.Object.ETag != "", // a file without an ETag is unreadable
		Open:       func(offset, length int64) (io.ReadCloser, error) { return r.store.Read(ctx, f.Object, offset, length) },
	}, visit)
}

func (r reader) rejectNewColumns(f *file) {
	if r.cfg.OnNewColumn == config.RejectNewColumn && f.loading() && len(f.report.Unused) > 0 {
		f.stop(f.rejection(0, "no column reads %s, and on_new_column is reject: declare it under `columns`, or change that setting",
			quoted(f.report.Unused)))
	}
}
