package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/objstore"
)

// stage reads the files that are to load into temp output, checks them, and
// gives each task its outcome.
func (r *run) stage(ctx context.Context, tx pgx.Tx, tasks []*task) (*loader.Stage, error) {
	tasks = filter(tasks, (*task).loading)
	stage, err := r.table.Stage(ctx, tx)
	if err != nil || len(tasks) == 0 {
		return stage, err
	}
	repairs, err := r.book.Repairs(ctx, tx, collect(tasks, (*task).path))
	if err != nil {
		return nil, err
	}
	for _, t := range tasks {
		t.repairs, t.rejection = repairs[[2]string{t.path(), t.object.ETag}], t.refusal
	}

	var outage breaker
	err = stage.Copy(ctx, collect(filter(tasks, (*task).loading), func(t *task) loader.Source {
		return loader.Source{ID: t.id(), Size: t.object.Size, Read: func(ctx context.Context, visit func(*decode.Row) error) {
			t.fail(outage.guard(func() (err error) {
				t.report, err = r.read(ctx, t, visit)
				return err
			}))
			r.progress.add(t.object.Size)
			r.rejectNewColumns(t)
		}}
	}))
	if err != nil {
		return nil, err
	}
	if err := stage.Discard(ctx, collect(filter(tasks, func(t *task) bool { return !t.loading() }), (*task).id)); err != nil {
		return nil, err
	}

	tallies, err := stage.Check(ctx)
	if err != nil {
		return nil, err
	}
	for _, t := range filter(tasks, (*task).loading) {
		t.tally = tallies[t.id()]
		if err := r.judge(ctx, tx, stage, t); err != nil {
			return nil, err
		}
	}
	return stage, nil
}

// read visits the rows of exactly the version of the file that was seen.
func (r *run) read(ctx context.Context, t *task, visit func(*decode.Row) error) (decode.Report, error) {
	return decode.Read(ctx, r.cfg, decode.File{
		Path: t.path(), Size: t.object.Size, Repairs: t.repairs.Lines,
		Open: func(offset, length int64) (io.ReadCloser, error) { return r.store.Read(ctx, t.object, offset, length) },
	}, visit)
}

// fail sorts out what a failed read means. Only content rejects a file.
func (t *task) fail(err error) {
	switch _, rejected := errors.AsType[*decode.Rejection](err); {
	case rejected:
		t.rejection = err.Error()
	case errors.Is(err, objstore.ErrChanged) || errors.Is(err, objstore.ErrNotFound):
		t.stale = true
	default:
		t.err = pg.FromStore(err)
	}
}

func (t *task) reject(line int64, format string, args ...any) {
	t.rejection = (&decode.Rejection{Path: t.path(), Line: line, Reason: fmt.Sprintf(format, args...)}).Error()
}

func (r *run) rejectNewColumns(t *task) {
	if r.cfg.OnNewColumn == config.RejectNewColumn && t.loading() && len(t.report.Unused) > 0 {
		t.reject(0, "no column reads %s, and on_new_column is reject: declare it under `columns`, or change that setting",
			quoted(t.report.Unused))
	}
}
