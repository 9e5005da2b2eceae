package ingest

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/fileorder"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/quality"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/objstore"
)

// state is how one attempt at a file is going, from the best to the worst.
type state uint8

const (
	planned  state = iota // the attempt will do as its unit says
	withheld              // it would have loaded, but another file stops the atomic run
	blocked               // it would have loaded, but another part of its delivery is rejected
	held                  // its content is in doubt, and the attempt will record that
	rejected              // its content is at fault, and the attempt will record that
	stale                 // the file or its entry has changed: look again
	failed                // the store failed
)

// file is one file in one attempt: the work that is planned for it, and how that is going.
type file struct {
	plan.Unit
	// refusal rejects the file unread, after the database refused its rows.
	refusal error
	// hold keeps the file unread, after an attempt put its content in doubt.
	hold *hold.Hold
	rank fileorder.Rank

	state     state
	cause     error // why it is in that state
	bystander bool  // the cause lies with another part of its delivery
	newID     int64 // the id of this reading, if an earlier one has rows stored

	takesOver         *manifest.File     // a file that is gone and had exactly these rows; see moves.go
	overwrites        manifest.Described // the stored content that its new content replaces
	inRewrittenFolder bool               // see findRewrittenFolders
	suspect           bool               // it is in doubt, perhaps only because of others in its batch

	repairs     manifest.Repairs
	report      decode.Report
	orders      decode.ErasedOrders
	tally       *quality.Tally // nil until it has been read and checked
	deadLetters int            // how many bad rows its drafted dead letters cover

	unstaged   int64 // bad rows that were only counted
	unfinished bool  // it was not read to its end, as it has too many bad rows
}

var (
	errWithheld  = errors.New("another file stops the atomic run")
	errHeld      = errors.New("its content is held")
	errOvertaken = errors.New("another worker got to the file first")
)

// stop takes a file out of the attempt, unless cause is nil. The cause decides its new
// state, and only a fault of its content rejects it. Nothing else but stopWholeExports changes a state.
func (f *file) stop(cause error) {
	if cause == nil {
		return
	}
	f.state = stateAfter(cause)
	f.cause = cause
	if f.state == failed {
		f.cause = pg.FromStore(cause)
	}
}

func stateAfter(cause error) state {
	_, isRejection := errors.AsType[*decode.Rejection](cause)
	switch {
	case isRejection:
		return rejected
	case errors.Is(cause, errHeld):
		return held
	case errors.Is(cause, errWithheld):
		return withheld
	case errors.Is(cause, errOvertaken), errors.Is(cause, objstore.ErrChanged), errors.Is(cause, objstore.ErrNotFound):
		return stale
	}
	return failed
}

// forRetry returns a fresh copy of the file for another attempt. One that was out of date has to be looked at
// again.
func (f *file) forRetry() *file {
	next := &file{Unit: f.Unit, refusal: f.refusal}
	switch {
	case f.state != stale:
		next.hold = f.hold
	case f.File.Former: // another worker has purged it
		next.Action = plan.Nothing
	default:
		next.Action = plan.Look
	}
	return next
}

func (f *file) rejection(line int64, format string, args ...any) error {
	section, line := f.report.Sections.Locate(line)
	return &decode.Rejection{Path: f.path(), Section: section, Line: line, Reason: fmt.Sprintf(format, args...)}
}

func (f *file) path() string { return f.File.Path }

func (f *file) id() int64 { return cmp.Or(f.newID, f.File.ID) }

// isUnknown reports whether the file has yet to be looked at.
func (f *file) isUnknown() bool { return f.Action == plan.Look && f.state == planned }

// isDecided reports whether the attempt is done with the file once it commits.
func (f *file) isDecided() bool {
	willBeRecorded := f.state == planned || f.state == held || f.state == rejected
	return willBeRecorded && f.Action != plan.Nothing
}

// hasFailed reports whether the store could not give the file.
func (f *file) hasFailed() bool { return f.state == failed }

// failedForGood reports whether the store failed in a way that a retry will not get past.
func (f *file) failedForGood() bool { return f.state == failed && !transient(f.cause) }

// loadsNewContent reports whether the file is loading other content than it has stored.
func (f *file) loadsNewContent() bool { return f.loading() && f.IsNew() }

// isOnlyReadAgain reports whether the file is loading what it has loaded before, in the same delivery.
func (f *file) isOnlyReadAgain() bool {
	return f.loading() && !f.IsNew() && f.File.Delivery == f.DeliveryName()
}

// loading reports whether the file's rows are still on their way to the table.
func (f *file) loading() bool { return f.Action == plan.Load && f.state == planned }

// changesRows reports whether the file's membership is to be recorded anew, or removed.
func (f *file) changesRows() bool { return f.Action.ChangesRows() && f.state == planned }

// corrected reports whether the file's entry says that it is rejected, for a reason that may no longer apply.
func (f *file) corrected() bool {
	isReadOrChanged := f.tally != nil || f.Object.ETag != f.File.ReadETag
	return f.Action == plan.Load && f.File.Status == manifest.Rejected && isReadOrChanged
}

// mayLoadAsItIs reports whether a rejection may end with no change to the content, or to the settings that shape rows.
func (f *file) mayLoadAsItIs() bool {
	rejection, isRejection := errors.AsType[*decode.Rejection](f.cause)
	lacksKey := isRejection && rejection.NeedsKey
	return f.refusal != nil || f.InLakeTable || lacksKey
}

// endsRejected reports whether the file will stand rejected after the attempt.
func (f *file) endsRejected() bool {
	return f.state == rejected || f.state == planned && f.StandsRejected()
}

// needsAttention reports whether the file will stand rejected or held after the attempt.
func (f *file) needsAttention() bool { return f.endsRejected() || f.state == held }

func filesOf(units []plan.Unit) []*file {
	files := make([]*file, len(units))
	for i, unit := range units {
		files[i] = &file{Unit: unit}
	}
	return files
}

func unitsOf(files []*file) []plan.Unit {
	return collect(files, func(f *file) plan.Unit { return f.Unit })
}

func filter(files []*file, keep func(*file) bool) []*file {
	var matching []*file
	for _, f := range files {
		if keep(f) {
			matching = append(matching, f)
		}
	}
	return matching
}

// without is the opposite of filter.
func without(files []*file, drop func(*file) bool) []*file {
	return filter(files, func(f *file) bool { return !drop(f) })
}

func collect[T any](files []*file, field func(*file) T) []T {
	values := make([]T, len(files))
	for i, f := range files {
		values[i] = field(f)
	}
	return values
}

// isMissing reports whether the file is gone from the source, and any rows that it has are to stay.
func (f *file) isMissing() bool { return !f.Present() && f.Action != plan.Remove }
