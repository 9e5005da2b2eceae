package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/manifest"
)

// total is what a run has done and found out so far.
type total struct {
	*tally
	unanswered *attempt // the attempt whose commit was not acknowledged, if any
	failures   []error  // the failures of single files, which did not stop the others
	adopted    bool     // the run brought new settings
	refused    bool     // an erasure would have taken too much

	readings   manifest.Readings
	unrecorded []Rejection             // the files whose path the manifest cannot store
	held       map[hold.Content]bool   // the held contents that the run has found in the source
	earlier    map[calendar.Day]int64  // under `replaces`, the rows that the table had before the run's first batch
	sources    map[string]*sourceFacts // by mount
	seen       map[string]bool         // the paths that were looked at, and whether each is there
}

// sourceFacts are what a run has found out about one source.
type sourceFacts struct {
	// These two are from a listing of all of it.
	gone    map[string]bool // the known files that it lacks; nil if the run has made no such listing
	removes bool            // their rows go

	isDown    bool  // the run has given it up, and goes on with the others
	hadFiles  *bool // whether it had rows stored before the run's first batch; nil until that is asked
	hasLoaded bool  // some batch of the run has changed its rows
}

func (t *total) of(source *config.Table) *sourceFacts {
	if t.sources[source.Mount] == nil {
		t.sources[source.Mount] = &sourceFacts{}
	}
	return t.sources[source.Mount]
}

func newTotal() *total {
	return &total{
		tally:    newTally(),
		readings: manifest.Readings{Failed: map[string]string{}},
		held:     map[hold.Content]bool{},
		sources:  map[string]*sourceFacts{},
		seen:     map[string]bool{},
	}
}

// changes counts the files whose rows the run has stored or removed.
func (t *total) changes() int64 { return t.FilesLoaded + t.FilesRemoved }

func (t *total) fail(err error) { t.failures = append(t.failures, err) }

// noteUnreadable keeps the store's fault on record, so that a later run which does not come to the path does not hide it.
func (t *total) noteUnreadable(path string, err error) {
	t.readings.Failed[path] = pg.Storable(err.Error())
}

// failure makes one error of those of single files. It is temporary only if they all are.
func (t *total) failure() error {
	if len(t.failures) == 0 {
		return nil
	}
	worst := t.failures[0]
	if i := slices.IndexFunc(t.failures, func(err error) bool { return !errors.Is(err, ErrTemporary) }); i >= 0 {
		worst = t.failures[i]
	}
	if len(t.failures) == 1 {
		return worst
	}
	return fmt.Errorf("%w (and %d more failures)", worst, len(t.failures)-1)
}

// result sums the run up. err is what ended it early, if anything did.
func (r *run) result(ctx context.Context, err error) Result {
	t := r.total
	result := t.Result
	result.Table = r.cfg.Name.String()
	result.Run = int64(r.journal.id)
	result.Warnings = t.warnings.lines()
	// These lists are never nil, so that the JSON has [] and not null.
	result.Rejections = append(append([]Rejection{}, result.Rejections...), t.unrecorded...)
	result.Held = append([]Held{}, result.Held...)
	result.Waiting = append([]Waiting{}, result.Waiting...)
	result.Undone, result.Restored = slices.Sorted(slices.Values(t.Undone)), slices.Sorted(slices.Values(t.Restored))
	result.FilesRejected += int64(len(t.unrecorded))
	result.Days = []string{}
	if r.cfg.HasDay() {
		result.Days = formatDays(calendar.Days(t.flows))
	}
	if r.options.DryRun {
		result.Files = slices.Sorted(slices.Values(t.loaded))
		for day, flow := range calendar.InOrder(t.flows) {
			result.Changes = append(result.Changes, DayChange{Day: day.Text(), RowsIn: flow.In, RowsOut: flow.Out})
		}
	}

	if err == nil {
		err = t.failure()
	}
	err = pg.Reworded(err, r.cfg.Conceal)
	switch {
	case err != nil && ctx.Err() != nil:
		result.Status = Interrupted
		err = fmt.Errorf("interrupted (%w); the next run goes on after the last batch that committed", ctx.Err())
	case err != nil:
		result.Status = Failed
	case len(result.Rejections)+len(result.Held)+len(result.Edited) > 0 || t.refused:
		result.Status = Attention
	default:
		result.Status = Success
	}
	if err != nil {
		result.Err, result.Error = err, err.Error()
	}
	return result
}
