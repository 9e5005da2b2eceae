package ingest

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader"
)

// VerifyOptions say what to verify. The zero value audits every table.
type VerifyOptions struct {
	// Table names the only table to verify.
	Table string
	// Rewrite mends the days that differ, and then verifies again.
	Rewrite bool
}

// Audit is how a table compares with its files. Its JSON is that of
// `orderly verify --json`.
type Audit struct {
	Table  string `json:"table"`
	Status Status `json:"status"` // Attention if any day differs

	FilesRead   int64        `json:"files_read"`
	Days        []string     `json:"days"` // those that differ, in order
	Differences []Difference `json:"differences"`
	// Unverifiable are the files that are missing, rejected or held, are in a
	// delivery that is or that waits, or changed during the audit. Their stored rows are taken as right.
	Unverifiable []string `json:"unverifiable"`
	// Rewritten are the days that differed before they were mended.
	Rewritten []string `json:"rewritten"`

	Error string `json:"error,omitempty"`
	Err   error  `json:"-"`
}

// Difference counts the rows by which a day of the table, of a summary or of
// orderly.days differs from what the files say. A wrong row is both missing
// and extra.
type Difference struct {
	Relation    string `json:"relation"`
	Day         string `json:"day"`
	RowsMissing int64  `json:"rows_missing"`
	RowsExtra   int64  `json:"rows_extra"`
}

// Verify reads the source again and compares every day with what the files say.
// Without Rewrite it changes nothing, and it never adopts changed settings.
func (w *Worker) Verify(ctx context.Context, options VerifyOptions) ([]Audit, error) {
	var audits []Audit
	_, err := w.eachTable(ctx, options.Table, func(r *run) Result {
		outcome := Audit{Rewritten: []string{}}
		found, err := audit(ctx, r)
		if err == nil && options.Rewrite && len(found.differences) > 0 {
			outcome.Rewritten = spell(found.days())
			mender := w.newRun(r.cfg)
			if err = recordLoad(ctx, mender, "verify", func() error { return mend(ctx, mender, found) }).Err; err == nil {
				found, err = audit(ctx, r)
			}
		}
		result := r.result(ctx, err)
		audits = append(audits, found.report(outcome, result))
		return result
	})
	return audits, err
}

// findings are what one pass over the source found.
type findings struct {
	read         []*file
	unverifiable []string
	differences  []loader.Difference
}

func audit(ctx context.Context, r *run) (found findings, err error) {
	err = r.retry(ctx, func() error {
		if err := r.worker.ready(ctx, true); err != nil {
			return err
		}
		return pg.Rehearse(ctx, r.db, func(tx pgx.Tx) (err error) {
			if err := r.requirePrepared(ctx, tx); err != nil {
				return err
			}
			found, err = compare(ctx, r.within(tx), tx)
			return err
		})
	})
	return found, err
}

// compare stages every file without holding the lock, so that loads go on
// meanwhile, and takes it only to compare.
func compare(ctx context.Context, r *run, tx pgx.Tx) (found findings, err error) {
	survey, err := planner{r}.survey(ctx, plan.All)
	if err != nil {
		return found, err
	}
	files, err := toAudit(ctx, r, tx, survey)
	if err != nil {
		return found, err
	}
	stage, err := reader{r, tx, newProgress(r, files)}.stage(ctx, files, true)
	if err != nil {
		return found, err
	}
	if i := slices.IndexFunc(files, func(f *file) bool { return f.state == failed }); i >= 0 {
		return found, files[i].cause
	}

	if err := r.lock(ctx, tx); err != nil {
		return found, err
	}
	counting, standIns, err := found.sort(ctx, r, tx, files)
	if err != nil {
		return found, err
	}
	if err := discardStopped(ctx, stage, files); err != nil {
		return found, err
	}
	if found.differences, err = stage.Audit(ctx, counting, standIns); err != nil {
		return found, err
	}
	losses, _, err := r.table.Losses(ctx, tx) // rows of missing files, which no stand-in shows
	differing := found.days()
	found.differences = append(found.differences, slices.DeleteFunc(losses, func(d loader.Difference) bool { return slices.Contains(differing, d.Day) })...)
	return found, err
}

// toAudit returns every file that is there, set to be read unless its stored rows
// stand, and the parts that a rewrite has left behind.
func toAudit(ctx context.Context, r *run, tx pgx.Tx, survey *plan.Survey) (files []*file, err error) {
	holds, err := r.holds.All(ctx, tx)
	if err != nil {
		return nil, err
	}
	isHeld := map[hold.Content]bool{}
	for _, h := range holds {
		isHeld[h.Content] = true
	}
	files = filter(filesOf(survey.Files()), func(f *file) bool { return f.Present() || f.Action == plan.Remove })
	for _, parts := range together(files) {
		d := parts[0].Delivery
		stands := d == nil && parts[0].StandsRejected() || d != nil && d.Stands() || isArriving(parts) && isHeld[parts[0].Content()]
		for _, f := range parts {
			if stands {
				f.Action = plan.Nothing
			} else if f.Present() {
				f.Action = plan.Load
			}
		}
	}
	for i, f := range files {
		if f.id() == 0 || (planner{r}).accumulates(f) {
			f.newID = int64(-1 - i) // an audit registers nothing
		}
	}
	return files, nil
}

// sort returns the ids of the files that count, and of those whose stored rows
// stand in for them. The caller holds the lock.
func (f *findings) sort(ctx context.Context, r *run, tx pgx.Tx, files []*file) (counting, standIns []int64, err error) {
	known, err := r.book.Files(ctx, tx, nil)
	if err != nil {
		return nil, nil, err
	}
	formers, err := r.book.Formers(ctx, tx)
	if err != nil {
		return nil, nil, err
	}
	for _, file := range files {
		if now := known[file.path()]; now.Revision != file.File.Revision || now.StoredETag != file.File.StoredETag {
			file.stop(errOvertaken) // what was read of it may be out of date
		}
	}
	if err := claimDeliveries(ctx, tx, r.arrivals, files); err != nil {
		return nil, nil, err
	}
	stopTogether(files)
	for _, file := range files {
		switch state := known[file.path()]; {
		case file.loading() && (planner{r}).accumulates(file):
			formers = append(formers, state)
			fallthrough
		case file.loading():
			f.read, counting = append(f.read, file), append(counting, file.id())
			fallthrough
		case file.replaces():
			delete(known, file.path())
		case state.StoredETag == "":
			f.unverifiable = append(f.unverifiable, file.path())
		}
	}
	for state := range maps.Values(known) {
		if state.StoredETag != "" {
			f.unverifiable, standIns = append(f.unverifiable, state.Path), append(standIns, state.ID)
		}
	}
	for _, former := range formers {
		f.unverifiable, standIns = append(f.unverifiable, former.Path+"@"+former.StoredETag), append(standIns, former.ID)
	}
	return append(counting, standIns...), standIns, nil
}

func (f findings) days() []calendar.Day {
	var days []calendar.Day
	for _, d := range f.differences {
		days = append(days, d.Day)
	}
	slices.Sort(days)
	return slices.Compact(days)
}

func (f findings) report(audit Audit, result Result) Audit {
	audit.Table, audit.Status, audit.Err, audit.Error = result.Table, result.Status, result.Err, result.Error
	audit.FilesRead, audit.Days, audit.Unverifiable = int64(len(f.read)), spell(f.days()), append([]string{}, f.unverifiable...)
	slices.Sort(audit.Unverifiable)
	audit.Differences = []Difference{}
	for _, d := range f.differences {
		audit.Differences = append(audit.Differences, Difference{d.Table, d.Day.String(), d.Missing, d.Extra})
	}
	if len(f.differences) > 0 && audit.Err == nil {
		audit.Status = Attention
	}
	return audit
}

func spell(days []calendar.Day) []string {
	spelled := make([]string, len(days))
	for i, day := range days {
		spelled[i] = day.String()
	}
	return spelled
}
