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
	withheld              // it would have loaded, but an atomic run is held back
	blocked               // it would have, but another part of its delivery is rejected
	held                  // its content is in doubt, and the attempt will record that
	rejected              // its content is at fault, and the attempt will record that
	stale                 // the file or its entry has changed: look again
	failed                // the store failed
)

// file is a unit of work in one attempt.
type file struct {
	plan.Unit
	// refusal rejects the file unread, after the database refused its rows.
	refusal error
	// hold keeps it unread too, after an attempt put its content in doubt.
	hold *hold.Hold
	rank fileorder.Rank

	state     state
	cause     error // of that state
	bystander bool  // that cause lies with another part of its delivery
	newID     int64 // stands for this reading, if an earlier one has rows stored

	takesOver         *manifest.File     // a file that is gone, and has just its rows
	overwrites        manifest.Described // its stored content, if this is new
	inRewrittenFolder bool
	suspect           bool // it is in doubt, perhaps only for the sake of others in its batch

	repairs manifest.Repairs
	report  decode.Report
	orders  decode.Orders
	tally   *quality.Tally
	letters int // bad rows in the dead letters drafted

	unstaged   int64 // bad rows that were only counted
	unfinished bool  // it was not read to its end, having too many
}

var (
	errWithheld  = errors.New("another file holds the atomic run back")
	errHeld      = errors.New("its content is held")
	errOvertaken = errors.New("another worker got to the file first")
)

// stop changes a file's state, as else only stopTogether does. The cause, unless
// it is nil, decides to which. Only content rejects a file.
func (f *file) stop(cause error) {
	switch _, isRejection := errors.AsType[*decode.Rejection](cause); {
	case cause == nil:
	case isRejection:
		f.state, f.cause = rejected, cause
	case errors.Is(cause, errHeld):
		f.state, f.cause = held, cause
	case errors.Is(cause, errWithheld):
		f.state, f.cause = withheld, cause
	case errors.Is(cause, errOvertaken) || errors.Is(cause, objstore.ErrChanged) || errors.Is(cause, objstore.ErrNotFound):
		f.state, f.cause = stale, cause
	default:
		f.state, f.cause = failed, pg.FromStore(cause)
	}
}

// again returns the file for another attempt.
func (f *file) again() *file {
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

// settles reports whether the attempt is done with the file once it commits.
func (f *file) settles() bool {
	isDecided := f.state == planned || f.state == held || f.state == rejected
	return isDecided && f.Action != plan.Nothing
}

// loading reports whether the file's rows are still on their way to the table.
func (f *file) loading() bool { return f.Action == plan.Load && f.state == planned }

// replaces reports whether what the file contains is to be recorded anew, or to go.
func (f *file) replaces() bool {
	changesRows := f.Action == plan.Load || f.Action == plan.Remove || f.Action == plan.Regroup
	return changesRows && f.state == planned
}

// corrected reports whether the file's entry says that it is rejected, for a reason that no longer holds.
func (f *file) corrected() bool {
	isReadOrChanged := f.tally != nil || f.Object.ETag != f.File.ReadETag
	return f.Action == plan.Load && f.File.Status == manifest.Rejected && isReadOrChanged
}

// mayLoadAsItIs reports whether a rejection may end with no change to the content, or to the settings that shape rows.
func (f *file) mayLoadAsItIs() bool {
	rejection, isRejection := errors.AsType[*decode.Rejection](f.cause)
	return f.refusal != nil || f.InLakeTable || isRejection && rejection.NeedsKey
}

// endsRejected reports whether the file will stand rejected after the attempt.
func (f *file) endsRejected() bool {
	return f.state == rejected || f.state == planned && f.StandsRejected()
}

// needsAttention reports whether it will stand rejected or held.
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
	var kept []*file
	for _, f := range files {
		if keep(f) {
			kept = append(kept, f)
		}
	}
	return kept
}

func collect[T any](files []*file, field func(*file) T) []T {
	values := make([]T, len(files))
	for i, f := range files {
		values[i] = field(f)
	}
	return values
}
