package ingest

import (
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/objstore"
)

// action is what a file needs.
type action int

const (
	nothing action = iota
	load           // its content, the settings or its repairs are new
	confirm        // it is in the source as the manifest has it
	vanish         // it is gone, and its rows stay
	remove         // it is gone, and its rows go
)

// task is one file that a run attends to.
type task struct {
	file    manifest.File   // its state when the action was chosen
	object  objstore.Object // what the source held just after; zero if nothing
	action  action
	removes bool // its rows go if it turns out to be gone

	// refusal rejects the file unread, after the database refused its rows.
	refusal string

	outcome
}

// outcome is how the last attempt at a task went.
type outcome struct {
	stale     bool  // the file or its state changed: look again
	err       error // the store failed
	withheld  bool  // it would have loaded, but an atomic run is held back
	rejection string

	repairs manifest.Repairs
	report  decode.Report
	tally   *decode.Tally
	letters int // dead letters drafted
}

// decide chooses the action from the file's state and what the source holds.
func (t *task) decide(object objstore.Object, present bool) {
	if object != t.object {
		t.refusal = ""
	}
	t.object, t.outcome = object, outcome{}
	switch {
	case present && t.file.Covers(object.ETag):
		t.action = confirm
	case present:
		t.action = load
	case t.removes && t.file.StoredETag != "":
		t.action = remove
	case t.file.ID != 0 && t.file.Status != manifest.Missing:
		t.action = vanish
	default:
		t.action = nothing
	}
}

// going reports whether the attempt will settle the task when it commits.
func (t *task) going() bool {
	return t.action != nothing && !t.stale && t.err == nil && !t.withheld
}

// loading reports whether the task's rows are still on their way to the table.
func (t *task) loading() bool {
	return t.action == load && t.going() && t.rejection == ""
}

// rejected reports whether the file will stand rejected once the task is done.
func (t *task) rejected() bool {
	return t.going() && (t.rejection != "" || t.action == confirm && t.file.Status == manifest.Rejected)
}

func filter(tasks []*task, keep func(*task) bool) []*task {
	var kept []*task
	for _, t := range tasks {
		if keep(t) {
			kept = append(kept, t)
		}
	}
	return kept
}

func collect[T any](tasks []*task, field func(*task) T) []T {
	values := make([]T, len(tasks))
	for i, t := range tasks {
		values[i] = field(t)
	}
	return values
}

func (t *task) path() string { return t.file.Path }

func (t *task) id() int64 { return t.file.ID }

func bytesToRead(tasks []*task) (bytes int64) {
	for _, t := range tasks {
		if t.action == load {
			bytes += t.object.Size
		}
	}
	return bytes
}
