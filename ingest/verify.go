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
)

// VerifyOptions say what to verify. The zero value audits every table.
type VerifyOptions struct {
	// Table names the only table to verify.
	Table string
	// Rewrite mends the days that differ, gives up the rows that no file has any more, and then verifies again.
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
	// Rewritten are the days that differed, and have been mended.
	Rewritten []string `json:"rewritten"`
	// GivenUp are those that could not be, as no file has their rows any more. They are now taken as they are.
	GivenUp []EditedDay `json:"given_up,omitempty"`

	Error string `json:"error,omitempty"`
	Err   error  `json:"-"`
}

// Difference counts the rows by which a day of the table, of a summary, of the mirror or of
// orderly.days differs from what the files say. A wrong row is both missing
// and extra.
type Difference struct {
	Relation    string `json:"relation"`
	Day         string `json:"day"`
	RowsMissing int64  `json:"rows_missing"`
	RowsExtra   int64  `json:"rows_extra"`
	// RowsLost are those of the missing ones that no file has any more.
	RowsLost int64 `json:"rows_lost,omitempty"`
}

// Verify reads the source again and compares every day with what the files say.
// Without Rewrite it changes nothing, and it never adopts changed settings.
func (w *Worker) Verify(ctx context.Context, options VerifyOptions) ([]Audit, error) {
	var audits []Audit
	_, err := w.eachTable(ctx, options.Table, func(r *run) Result {
		outcome := Audit{Rewritten: []string{}}
		found, err := audit(ctx, r)
		if err == nil && options.Rewrite && len(found.allDays()) > 0 {
			if outcome, err = rewrite(ctx, w.newRun(r.cfg), found); err == nil {
				found, err = audit(ctx, r)
			}
		}
		result := r.result(ctx, err)
		audits = append(audits, found.report(outcome, result, r.cfg.Publish))
		return result
	})
	return audits, err
}

// rewrite mends what it can, as a run of its own.
func rewrite(ctx context.Context, r *run, found findings) (Audit, error) {
	var givenUp loader.Edits
	result := recordLoad(ctx, r, "verify", func() (err error) {
		givenUp, err = mend(ctx, r, found)
		return err
	})
	mended := slices.DeleteFunc(found.allDays(), func(day calendar.Day) bool { return givenUp[day] != loader.EditCount{} })
	return Audit{Rewritten: spell(mended), GivenUp: editedDays(givenUp)}, result.Err
}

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
		for _, whole := range []bool{false, true} {
			err = pg.Rehearse(ctx, r.db, func(tx pgx.Tx) (err error) {
				if err := r.requirePrepared(ctx, tx); err != nil {
					return err
				}
				found, err = compare(ctx, r.within(tx), tx, whole)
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
// meanwhile, and takes it only to compare. whole is as in loader.Source.
func compare(ctx context.Context, r *run, tx pgx.Tx, whole bool) (found findings, err error) {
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
	read := reader{run: r, tx: tx, stage: stage, feed: sourceFeed{run: r}, progress: newProgress(r, files), whole: whole, cleared: true}
	read.feed.rank(files)
	if _, _, err := read.all(ctx, files, false); err != nil {
		return found, err
	}
	if i := slices.IndexFunc(files, func(f *file) bool { return f.state == failed }); i >= 0 {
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
	withdrawal, err := found.sort(ctx, r, tx, files)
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
	files = slices.Concat(together(files)...) // as Stage takes the parts of a delivery
	for _, parts := range together(files) {
		stands := parts[0].StandsRejected() || parts[0].Waits()
		if d := parts[0].Delivery; d != nil {
			stands = d.Stands()
		}
		stands = stands || isArriving(parts) && isHeld[parts[0].Content()]
		for _, f := range parts {
			if stands {
				f.Action = plan.Nothing
			} else if f.Present() {
				f.Action = plan.Load
			}
		}
	}
	for i, f := range files {
		f.newID = int64(-1 - i) // an audit registers nothing
	}
	return files, nil
}

// sort tells the files that were read from those whose stored rows have to stand in
// for them. It withdraws all, and regroups the latter in place. The caller holds the lock.
func (f *findings) sort(ctx context.Context, r *run, tx pgx.Tx, files []*file) (w loader.Withdrawal, err error) {
	known, err := r.book.Files(ctx, tx, nil)
	if err != nil {
		return w, err
	}
	for _, file := range files {
		now := known[file.path()]
		isSame := now.ID == file.File.ID && now.Revision == file.File.Revision
		if !isSame && now.ReadETag+file.File.ReadETag != "" {
			file.stop(errOvertaken) // what was read of it may be out of date
		}
	}
	if err := claimDeliveries(ctx, tx, r.arrivals, files); err != nil {
		return w, err
	}
	stopTogether(files)

	isReplaced, isOverwritten := map[int64]bool{}, map[int64]bool{}
	for _, file := range files {
		switch {
		case file.replaces() && r.accumulates(file):
			isOverwritten[file.File.ID] = true
		case file.replaces():
			isReplaced[file.File.ID] = true
		case known[file.path()].StoredETag == "":
			f.unverifiable = append(f.unverifiable, file.path())
		}
	}
	f.read = filter(files, (*file).loading)
	stored, err := r.book.Placings(ctx, tx)
	w = loader.Withdrawal{Files: map[int64][]calendar.Day{}, Regrouped: map[int64]loader.Position{}}
	for _, content := range stored {
		if w.Files[content.ID] = nil; isReplaced[content.ID] {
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

// allDays is days, with those on which only the mirror differs.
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

func (f findings) report(audit Audit, result Result, mirror string) Audit {
	audit.Table, audit.Status, audit.Err, audit.Error = result.Table, result.Status, result.Err, result.Error
	audit.FilesRead, audit.Days, audit.Unverifiable = int64(len(f.read)), spell(f.allDays()), append([]string{}, f.unverifiable...)
	slices.Sort(audit.Unverifiable)
	audit.Differences = []Difference{}
	for _, d := range f.differences {
		audit.Differences = append(audit.Differences, Difference{d.Table, d.Day.Shown(), d.Missing, d.Extra, d.Lost})
	}
	for _, d := range f.inMirror {
		audit.Differences = append(audit.Differences, Difference{Relation: mirror, Day: d.Day.Shown(), RowsMissing: d.Missing, RowsExtra: d.Extra})
	}
	if len(audit.Differences) > 0 && audit.Err == nil {
		audit.Status = Attention
	}
	return audit
}

// spell gives an empty text for the one day of a table that has none.
func spell(days []calendar.Day) []string {
	spelled := make([]string, len(days))
	for i, day := range days {
		spelled[i] = day.Shown()
	}
	return spelled
}
