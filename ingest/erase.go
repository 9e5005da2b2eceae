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
	request, err := newRequest(tables[0], options)
	if err != nil {
		return nil, err
	}
	return w.eachTable(ctx, options.Table, func(r *run) Result {
		r.options = SyncOptions{DryRun: options.DryRun, AllowMassDelete: options.AllowMassDelete}
		return loadOrRehearse(ctx, r, "erase", func(r *run) error { return erase(ctx, r, request) })
	})
}

// massErasure rolls back one that would take most of the table.
type massErasure struct{ before, after int64 }

func (m *massErasure) Error() string {
	return fmt.Sprintf("would leave the table with %d of its %d rows", m.after, m.before)
}

// erase does all that is stored in one transaction, and needs no source for it.
func erase(ctx context.Context, r *run, req request) error {
	if err := r.prepare(ctx); err != nil {
		return err
	}
	var again []string
	err := r.once(ctx, func(tx pgx.Tx) (sum *tally, err error) {
		sum, r.total.SourceFiles, again, err = eraseIn(ctx, r, tx, req)
		return sum, err
	})
	if mass, ok := errors.AsType[*massErasure](err); ok {
		r.total.refused = true
		r.total.warnings.general(fmt.Sprintf("nothing was erased, as that %s: if that is meant, add --allow-mass-delete", mass))
		return nil
	} else if err != nil {
		return r.tellLess(err)
	}
	if err := r.transact(ctx, func(tx pgx.Tx) error { return warnOfHeldMirror(ctx, r, tx) }); err != nil {
		return err
	}
	if len(again) == 0 || r.options.DryRun {
		return nil
	}

	r.options.AllowMassDelete = false // it was given for the erasure alone
	erased := r.total.Dropped[erasedRule]
	if err := syncPaths(ctx, r, again); err != nil {
		r.total.fail(err)
	}
	if delete(r.total.Dropped, erasedRule); erased > 0 { // reading them again counted the same rows, and those of earlier erasures
		r.total.Dropped[erasedRule] = erased
	}
	if err := r.total.failure(); err != nil && ctx.Err() == nil {
		r.total.failures = nil
		r.total.warnings.general("the rows are erased, but the next sync has to read the files with bad rows again: " + err.Error())
	}
	return nil
}

// warnOfHeldMirror names the days that are not published, as the mirror may have their last copy.
func warnOfHeldMirror(ctx context.Context, r *run, tx pgx.Tx) error {
	if r.cfg.Publish == "" {
		return nil
	}
	kept, err := mirror.KeptDays(ctx, tx, r.cfg)
	if err != nil {
		return err
	}
	var held []string
	for _, day := range kept {
		held = append(held, dayName(day.Day))
	}
	edits, err := r.table.Edits(ctx, tx, r.locker(ctx, tx), nil)
	for month := range calendar.ByMonth(calendar.Days(edits)) {
		held = append(held, monthName(month))
	}
	if len(held) > 0 {
		r.total.warnings.general("the erasure does not reach the mirror's files of " + some(held) + ", which may have the last copy of rows that the table has lost")
	}
	return err
}

func eraseIn(ctx context.Context, r *run, tx pgx.Tx, req request) (sum *tally, sources, again []string, err error) {
	book := erasure.For(r.cfg)
	added, err := book.Add(ctx, tx, req.column, req.values, req.ignoreCase)
	if err != nil {
		return nil, nil, nil, err
	}
	r.erasures = erasure.Rules{Erasures: added} // until a batch reads them all
	values, err := req.spellings(ctx, r, tx, added)
	if err != nil {
		return nil, nil, nil, err
	}
	days, err := r.table.Rows(ctx, tx)
	if err != nil {
		return nil, nil, nil, err
	}
	erased, err := r.table.Erase(ctx, tx, req.column, values, r.newOrigin(tx))
	if err != nil {
		return nil, nil, nil, err
	}

	if err := r.book.CountOrigins(ctx, tx, erased.Origins); err != nil {
		return nil, nil, nil, err
	}
	sum = newTally()
	sum.count(erased.Days)
	if erased.Count > 0 {
		sum.Dropped[erasedRule] = erased.Count
	}
	var before int64
	for _, rows := range days {
		before += rows
	}
	lost := sum.RowsDeleted - sum.RowsInserted
	if (loss{float64(before), float64(lost)}).isMass() && !r.options.AllowMassDelete {
		return nil, nil, nil, &massErasure{before, before - lost}
	}
	if err := r.book.NextGeneration(ctx, tx); err != nil {
		return nil, nil, nil, err
	}

	stage, err := r.table.Stage(ctx, tx)
	if err != nil {
		return nil, nil, nil, err
	}
	computer := func(path string) decode.Compute { return stage.Computer(ctx, path) }
	sources, again, err = book.Record(ctx, tx, added, computer, erasure.Outcome{Lines: erased.Lines, Good: erased.Good})
	if err != nil {
		return nil, nil, nil, err
	}
	slices.Sort(sources)
	return sum, sources, again, book.BlankMessages(ctx, tx, req.texts)
}
