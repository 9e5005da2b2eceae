// Package quality describes what the checks found in a file. The loader finds
// it, and the manifest keeps it. Those two may not import each other, so the
// types that they share are here.
package quality

import "github.com/orderly/orderly/internal/calendar"

// Tally counts the rows of one file by what became of them.
type Tally struct {
	Read   int64
	Digest string                 // the same for files with the same readable rows, in any order; empty for none, or if any was erased
	Days   map[calendar.Day]int64 // good rows, by day

	Bad          int64            // unreadable, or failing a check of severity error
	WithBadOrder int64            // good, but part of an order that has a bad row
	Left         int64            // left out by a drop rule
	Dropped      map[string]int64 // rows matched, by drop rule
	Failed       map[string]int64 // rows failing, by check of either severity

	// Raised is set if a rule could not be evaluated for one of the rows.
	Raised *Raised
}

// Good returns how many of the file's rows are neither bad nor left out.
func (t *Tally) Good() int64 {
	return t.Read - t.Bad - t.WithBadOrder - t.Left
}

// Deduct takes rows that turned out not to be good off their day.
func (t *Tally) Deduct(day calendar.Day, rows int64) {
	t.Days[day] -= rows
	if t.Days[day] == 0 {
		delete(t.Days, day)
	}
}

// Raised is an SQL error that a rule gave for a row.
type Raised struct {
	Line          int64
	Rule, Message string
	Code          string // says less than Message, which may quote the row
}

// How many dead letters one file may have. A file that loads gets more, since
// they are then the only record of the rows that were left out.
const (
	MaxDeadLettersIfRejected = 1000
	MaxDeadLettersIfLoaded   = 100_000
)

// DeadLetter is a record of a file that has a bad row.
type DeadLetter struct {
	Line    int64
	Record  []byte   // JSON, as read; nil if it has not been kept
	Reasons []string // the name of every column and check that failed
	Details []string // a sentence for each reason
	Rows    int      // how many are bad, which only `each` makes more than one
	Secret  bool     // another of its rows is erased, so Record stays nil
}
