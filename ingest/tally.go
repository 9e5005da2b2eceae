package ingest

import (
	"maps"
	"slices"

	"github.com/orderly/orderly/loader"
)

// tally is what a batch, or all of a run's batches so far, came to.
type tally struct {
	Result
	batches  int64
	flows    loader.Flows // the rows that went into and out of each day
	loaded   []string     // the paths of the files that loaded
	warnings warnings
}

func newTally() *tally {
	return &tally{
		Result: Result{Dropped: map[string]int64{}, FailedChecks: map[string]int64{}},
		flows:  loader.Flows{},
	}
}

func tallyOf(promoted loader.Promotion) *tally {
	t := newTally()
	t.RowsUnchanged = promoted.Unchanged
	t.count(promoted.Days)
	return t
}

// count adds the rows that went into and out of some days.
func (t *tally) count(flows loader.Flows) {
	t.flows.Add(flows)
	for _, flow := range flows {
		t.RowsInserted += flow.In
		t.RowsDeleted += flow.Out
	}
}

// add takes in a batch that has committed.
func (t *tally) add(batch *tally) {
	t.Result = t.plus(batch.Result)
	t.batches++
	t.loaded = append(t.loaded, batch.loaded...)
	t.warnings = append(t.warnings, batch.warnings...)
	t.flows.Add(batch.flows)
}

// plus returns the counters of r with those of more added.
func (r Result) plus(more Result) Result {
	r.FilesLoaded += more.FilesLoaded
	r.FilesRejected += more.FilesRejected
	r.FilesRemoved += more.FilesRemoved
	r.FilesMissing += more.FilesMissing
	r.FilesMoved += more.FilesMoved
	r.RowsRead += more.RowsRead
	r.RowsInserted += more.RowsInserted
	r.RowsDeleted += more.RowsDeleted
	r.RowsBad += more.RowsBad
	r.RowsLate += more.RowsLate
	r.RowsUnchanged += more.RowsUnchanged
	r.LinesSkipped += more.LinesSkipped
	r.Retired = slices.Concat(r.Retired, more.Retired)
	r.Undone, r.Restored = slices.Concat(r.Undone, more.Undone), slices.Concat(r.Restored, more.Restored)
	r.Dropped, r.FailedChecks = maps.Clone(r.Dropped), maps.Clone(r.FailedChecks)
	addCounts(r.Dropped, more.Dropped)
	addCounts(r.FailedChecks, more.FailedChecks)
	return r
}

func addCounts(to, more map[string]int64) {
	for name, count := range more {
		to[name] += count
	}
}
