package ingest

import (
	"github.com/orderly/orderly/internal/calendar"
)

// Status is how a run ended.
type Status string

// The ways for a run to end.
const (
	Success     Status = "success"
	Attention   Status = "attention" // all else was loaded, but some content stands rejected or held, or the table was edited
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
)

// Result is what a run did to one table. Its JSON is that of `orderly sync --json`.
type Result struct {
	Table  string `json:"table"`
	Status Status `json:"status"`
	Run    int64  `json:"run,omitempty"` // its id in orderly.runs, which Undo takes; a dry run has none

	FilesListed   int64 `json:"files_listed"`
	FilesSkipped  int64 `json:"files_skipped"` // in the source, but not matched
	FilesLoaded   int64 `json:"files_loaded"`
	FilesRejected int64 `json:"files_rejected"` // by this run
	FilesRemoved  int64 `json:"files_removed"`
	FilesMissing  int64 `json:"files_missing"`         // found gone by this run; their rows stay
	FilesMoved    int64 `json:"files_moved,omitempty"` // of those loaded, how many took the place of one that is gone

	RowsRead     int64 `json:"rows_read"`
	RowsInserted int64 `json:"rows_inserted"`
	RowsDeleted  int64 `json:"rows_deleted"`
	RowsBad      int64 `json:"rows_bad"`
	RowsLate     int64 `json:"rows_late"`
	// RowsUnchanged were in the table already, and were not written again.
	RowsUnchanged int64 `json:"rows_unchanged"`
	// LinesSkipped were left out by `skip_matching`.
	LinesSkipped int64 `json:"lines_skipped,omitempty"`

	Dropped      map[string]int64 `json:"dropped"`       // rows matched, by drop rule
	FailedChecks map[string]int64 `json:"failed_checks"` // rows failing, by check

	Days       []string    `json:"days"` // those rewritten, in order
	Warnings   []string    `json:"warnings"`
	Rejections []Rejection `json:"rejections"`       // every file that stands rejected, by this run or an earlier one
	Held       []Held      `json:"held"`             // all that stands held, by this run or an earlier one
	Waiting    []Waiting   `json:"waiting"`          // every delivery that was incomplete when last looked at
	Edited     []EditedDay `json:"edited,omitempty"` // every day that differs from what orderly wrote

	// Only a dry run lists what the settings would alter, the files that would load, and the rows of each day.
	Alterations []string    `json:"alterations,omitempty"`
	Files       []string    `json:"files,omitempty"`
	Changes     []DayChange `json:"changes,omitempty"`

	Retired []string `json:"retired,omitempty"` // the months that left the table

	// Only a purge of unused files lists them.
	Unused []string `json:"unused,omitempty"`

	// Only an undo lists the files whose content it took out, and those whose former content it put back.
	Undone   []string `json:"undone,omitempty"`
	Restored []string `json:"restored,omitempty"`

	// Only an erasure lists the files in the source that still have the data.
	SourceFiles []string `json:"source_files,omitempty"`

	Error string `json:"error,omitempty"`
	Err   error  `json:"-"`
}

// Rejection is a file that cannot be loaded as it is.
type Rejection struct {
	Path  string `json:"path"`
	Error string `json:"error"`
}

// Held is a file or delivery whose content can mean two things, or would destroy much. None of it has loaded.
type Held struct {
	Name   string `json:"name"`
	Kind   string `json:"kind"`
	Reason string `json:"reason"` // with each way to answer
}

// Waiting is an incomplete delivery. It changes nothing, and is no failure.
type Waiting struct {
	Name   string `json:"name"`
	Reason string `json:"reason"` // with the remedy
}

// EditedDay counts the rows by which a day was changed by hand.
type EditedDay struct {
	Day         string `json:"day"`
	RowsMissing int64  `json:"rows_missing"`
	RowsChanged int64  `json:"rows_changed"`
	RowsExtra   int64  `json:"rows_extra"`
}

// DayChange counts the rows inserted into and deleted from a day.
type DayChange struct {
	Day     string `json:"day"`
	RowsIn  int64  `json:"rows_in"`
	RowsOut int64  `json:"rows_out"`
}

// formatDays spells days for a result. The one day of a table without `day` gives an empty text.
func formatDays(days []calendar.Day) []string {
	spelled := make([]string, len(days))
	for i, day := range days {
		spelled[i] = day.Text()
	}
	return spelled
}
