package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/export/mirror"
	"github.com/orderly/orderly/manifest/erasure"
)

// EraseOptions say which rows to erase.
type EraseOptions struct {
	// Table may be left empty if there is only one.
	Table string
	// Column is a stored column, and Values are spelled as in a fix: 1234.50, 2026-01-31.
	Column string
	Values []string

	// A text matches without the spaces around it. If some rows differ from it only in case,
	// one of these has to say whether they go too.
	IgnoreCase, Exact bool

	// DryRun reports what would happen, and leaves no trace.
	DryRun bool
	// AllowMassDelete lets over half of the table's rows go.
	AllowMassDelete bool
}

// Erase removes the rows that have one of the values, and keeps them from being
// stored ever again. No result or error quotes a value.
func (w *Worker) Erase(ctx context.Context, options EraseOptions) ([]Result, error) {
	tables, err := w.cfg.Select(options.Table)
	if err != nil {
		return nil, err
	}
	if len(tables) > 1 {
		return nil, config.Errorf("there are several tables: say with --table which one to erase from")
	}
	eraseRequest, err := newEraseRequest(tables[0], options)
	if err != nil {
		return nil, err
	}
	return w.eachTable(ctx, options.Table, func(r *run) Result {
		r.options = SyncOptions{DryRun: options.DryRun, AllowMassDelete: options.AllowMassDelete}
		return loadOrDryRun(ctx, r, "erase", func(r *run) error { return erase(ctx, r, eraseRequest) })
	})
}

// massErasure is the error that rolls back an erasure which would take most of the table.
type massErasure struct{ before, after int64 }

func (m *massErasure) Error() string {
	return fmt.Sprintf("would leave the table with %d of its %d rows", m.after, m.before)
}

// erase takes the rows out in one transaction, which needs no source. It then reads again
// the files whose bad rows may have been among them.
func erase(ctx context.Context, r *run, req eraseRequest) error {
	if err := r.prepare(ctx); err != nil {
		return err
	}
	var done erased
	err := r.once(ctx, func(tx pgx.Tx) (_ *tally, err error) {
		done, err = eraseIn(ctx, r, tx, req)
		r.total.SourceFiles = done.sourceFiles
		return done.sum, err
	})
	if mass, ok := errors.AsType[*massErasure](err); ok {
		r.total.refused = true
		r.total.warnings.general(fmt.Sprintf("nothing was erased, as that %s: if that is meant, add --allow-mass-delete", mass))
		return nil
	}
	if err != nil {
		return r.redact(err)
	}
	if err := r.transact(ctx, func(tx pgx.Tx) error { return warnOfKeptMirrorDays(ctx, r, tx) }); err != nil {
		return err
	}
	if len(done.toReread) > 0 && !r.options.DryRun {
		rereadAfterErasure(ctx, r, done.toReread)
	}
	return nil
}

// rereadAfterErasure syncs the paths. A failure is only a warning, as the rows are erased already.
func rereadAfterErasure(ctx context.Context, r *run, paths []string) {
	r.options.AllowMassDelete = false // it was given for the erasure alone
	rowsErased := r.total.Dropped[erasedRule]
	if err := syncPaths(ctx, r, paths); err != nil {
		r.total.fail(err)
	}
	// Reading the files has counted the same rows again, and those of earlier erasures.
	delete(r.total.Dropped, erasedRule)
	if rowsErased > 0 {
		r.total.Dropped[erasedRule] = rowsErased
	}
	if err := r.total.failure(); err != nil && ctx.Err() == nil {
		r.total.failures = nil
		r.total.warnings.general("the rows are erased, but the next sync has to read the files with bad rows again: " + err.Error())
	}
}

// warnOfKeptMirrorDays names the days that are not published again, as the mirror may have the last copy of their rows.
func warnOfKeptMirrorDays(ctx context.Context, r *run, tx pgx.Tx) error {
	if r.cfg.Publish == "" {
		return nil
	}
	kept, err := mirror.KeptDays(ctx, tx, r.cfg)
	if err != nil {
		return err
	}
	var names []string
	for _, day := range kept {
		names = append(names, dayName(day.Day))
	}
	edits, err := r.table.Edits(ctx, tx, r.locker(ctx, tx), nil)
	for month := range calendar.ByMonth(calendar.Days(edits)) {
		names = append(names, monthName(month))
	}
	if len(names) > 0 {
		r.total.warnings.general("the erasure does not reach the mirror's files of " + firstFew(names) + ", which may have the last copy of rows that the table has lost")
	}
	return err
}

// erased is what an erasure did.
type erased struct {
	sum         *tally
	sourceFiles []string // the files in the source that still have the data
	toReread    []string // the files whose bad rows have to be judged again
}

// eraseIn adds the request's rules, and applies them to the stored rows, the dead
// letters and the recorded messages. The caller holds the lock.
func eraseIn(ctx context.Context, r *run, tx pgx.Tx, req eraseRequest) (erased, error) {
	book := erasure.For(r.cfg)
	added, err := book.Add(ctx, tx, req.column, req.values, req.ignoreCase)
	if err != nil {
		return erased{}, err
	}
	r.erasures = erasure.Rules{Erasures: added} // until a batch reads them all
	values, err := req.spellings(ctx, r, tx, added)
	if err != nil {
		return erased{}, err
	}
	sum, outcome, err := eraseRows(ctx, r, tx, req.column, values)
	if err != nil {
		return erased{}, err
	}
	computer, err := r.stagedComputer(ctx, tx)
	if err != nil {
		return erased{}, err
	}
	sourceFiles, toReread, err := book.Record(ctx, tx, added, computer, outcome)
	if err != nil {
		return erased{}, err
	}
	slices.Sort(sourceFiles)
	return erased{sum: sum, sourceFiles: sourceFiles, toReread: toReread}, book.BlankMessages(ctx, tx, req.texts)
}

// eraseRows erases the stored rows that have one of the values. It fails with a *massErasure
// if that is most of the table, unless the run allows it.
func eraseRows(ctx context.Context, r *run, tx pgx.Tx, column config.Column, values [][]byte) (sum *tally, outcome erasure.Outcome, err error) {
	rowsByDay, err := r.table.Rows(ctx, tx)
	if err != nil {
		return nil, outcome, err
	}
	change, err := r.table.Erase(ctx, tx, column, values, r.newOrigin(tx))
	if err != nil {
		return nil, outcome, err
	}
	if err := r.book.CountOrigins(ctx, tx, change.Origins); err != nil {
		return nil, outcome, err
	}
	sum = newTally()
	sum.count(change.Days)
	if change.Count > 0 {
		sum.Dropped[erasedRule] = change.Count
	}
	var before int64
	for _, rows := range rowsByDay {
		before += rows
	}
	lost := sum.RowsDeleted - sum.RowsInserted
	isMass := loss{had: float64(before), lost: float64(lost)}.isMass()
	if isMass && !r.options.AllowMassDelete {
		return nil, outcome, &massErasure{before: before, after: before - lost}
	}
	return sum, erasure.Outcome{Lines: change.Lines, Good: change.Good}, r.book.NextGeneration(ctx, tx)
}

// stagedComputer returns what computes the SQL columns of a file's records, which is
// needed to tell the values and the day of a dead letter.
func (r *run) stagedComputer(ctx context.Context, tx pgx.Tx) (func(path string) decode.Compute, error) {
	stage, err := r.table.Stage(ctx, tx)
	if err != nil {
		return nil, err
	}
	return func(path string) decode.Compute { return stage.Computer(ctx, path) }, nil
}
