package ingest

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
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
	// Unverifiable are the files that are missing, are rejected, or changed during
	// the audit. Their stored rows are taken as right.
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
func (w *Worker) Verify(ctx context.Context, options VerifyOptions) ([]Audit, error) {
	var audits []Audit
	_, err := w.eachTable(ctx, options.Table, func(r *run) Result {
		audit := Audit{Rewritten: []string{}}
		found, err := r.audit(ctx)
		if err == nil && options.Rewrite && len(found.differences) > 0 {
			audit.Rewritten = spell(found.days())
			mender := w.newRun(r.cfg)
			if err = mender.record(ctx, "verify", func() error { return mender.mend(ctx, found) }).Err; err == nil {
				found, err = r.audit(ctx)
			}
		}
		result := r.result(ctx, err)
		audits = append(audits, found.report(audit, result))
		return result
	})
	return audits, err
}

// findings are what one pass over the source found.
type findings struct {
	read        []*task
	standIns    []*task // not read, but with rows stored
	unread      []*task // and with none
	differences []loader.Difference
}

func (r *run) audit(ctx context.Context) (found findings, err error) {
	if err := r.retry(ctx, func() error { return r.worker.ready(ctx, false) }); err != nil {
		return found, err
	}
	if err := r.prepare(ctx); err != nil {
		return found, err
	}
	err = r.retry(ctx, func() error {
		return pg.Rehearse(ctx, r.db, func(tx pgx.Tx) (err error) {
			defer r.enclose(tx)()
			found, err = r.compare(ctx, tx)
			return err
		})
	})
	return found, err
}

// compare stages every file without holding the lock, so that loads go on
// meanwhile, and takes it only to compare.
func (r *run) compare(ctx context.Context, tx pgx.Tx) (found findings, err error) {
	s, err := r.survey(ctx, func(*task) bool { return true })
	if err != nil {
		return found, err
	}
	for i, t := range s.tasks {
		if !t.rejected() {
			t.action = load
		}
		t.file.ID = cmp.Or(t.id(), int64(-1-i)) // an audit registers nothing
	}
	r.progress.begin(r, bytesToRead(s.tasks))
	stage, err := r.stage(ctx, tx, s.tasks)
	if err != nil {
		return found, err
	}
	if failed := filter(s.tasks, func(t *task) bool { return t.err != nil }); len(failed) > 0 {
		return found, failed[0].err
	}

	if _, err := r.book.Claim(ctx, tx, nil); err != nil {
		return found, err
	}
	files, err := r.book.Files(ctx, tx, nil)
	if err != nil {
		return found, err
	}
	for _, t := range s.tasks {
		// What was read of a file that has been loaded since may be out of date.
		t.stale = t.stale || files[t.path()].Revision != t.file.Revision
		if t.loading() {
			found.read = append(found.read, t)
			delete(files, t.path())
		} else if files[t.path()].StoredETag == "" {
			found.unread = append(found.unread, t)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if files[path].StoredETag != "" {
			found.standIns = append(found.standIns, &task{file: files[path]})
		}
	}
	if err := r.winnow(ctx, stage, &batch{tasks: s.tasks}); err != nil {
		return found, err
	}
	all := slices.Concat(found.read, found.standIns)
	slices.SortFunc(all, func(a, b *task) int { return cmp.Compare(a.path(), b.path()) })
	found.differences, err = stage.Audit(ctx, collect(all, (*task).id), collect(found.standIns, (*task).id))
	return found, err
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
	audit.FilesRead, audit.Days, audit.Unverifiable = int64(len(f.read)), spell(f.days()), collect(slices.Concat(f.standIns, f.unread), (*task).path)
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
