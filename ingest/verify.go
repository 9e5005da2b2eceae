package ingest

import (
	"context"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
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
	// Unverifiable are the files that are missing, rejected or held, or changed during the audit, and the
	// parts of a delivery that is rejected, held or waiting. Their stored rows are taken as right.
	Unverifiable []string `json:"unverifiable"`
	// Rewritten are the days that differed, and have been mended.
	Rewritten []string `json:"rewritten"`
	// GivenUp are the days that could not be mended, as no file has their rows any more. They are now taken as they are.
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
	return Audit{Rewritten: formatDays(mended), GivenUp: editedDays(givenUp)}, result.Err
}

func (f findings) report(audit Audit, result Result, mirror string) Audit {
	audit.Table = result.Table
	audit.Status = result.Status
	audit.Err, audit.Error = result.Err, result.Error
	audit.FilesRead = int64(len(f.read))
	audit.Days = formatDays(f.allDays())
	audit.Unverifiable = append([]string{}, f.unverifiable...)
	slices.Sort(audit.Unverifiable)
	audit.Differences = []Difference{}
	for _, d := range f.differences {
		audit.Differences = append(audit.Differences, Difference{Relation: d.Table, Day: d.Day.Text(), RowsMissing: d.Missing, RowsExtra: d.Extra, RowsLost: d.Lost})
	}
	for _, d := range f.inMirror {
		audit.Differences = append(audit.Differences, Difference{Relation: mirror, Day: d.Day.Text(), RowsMissing: d.Missing, RowsExtra: d.Extra})
	}
	if len(audit.Differences) > 0 && audit.Err == nil {
		audit.Status = Attention
	}
	return audit
}
