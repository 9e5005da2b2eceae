package engine

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
)

const (
	// Looking at a file costs a request, and listing it a fraction of one. So a
	// burst of at least burstFiles is loaded by a sweep, unless the source had
	// more than listingRatio times as many.
	burstFiles   = 200
	listingRatio = 5

	// turnWait is how long events wait for the run before theirs.
	turnWait = 500 * time.Millisecond
)

// table is the engine's work on one table.
type table struct {
	*Engine
	name     string
	settings *config.Table
	schedule calendar.Schedule
	queues   queues
	log      *slog.Logger

	turn        chan struct{} // a lock, taken by a run of new events; see awaitTurn
	sweepWanted chan struct{}
	sweeping    sync.Mutex
	listed      atomic.Int64          // objects that the last listing saw; negative before the first
	halted      atomic.Pointer[error] // why this replica has stopped loading the table
}

func (e *Engine) newTable(settings *config.Table) (*table, error) {
	name := settings.Name.String()
	schedule, err := calendar.ParseSchedule(settings.Sweep, settings.Timezone)
	t := &table{
		Engine:      e,
		name:        name,
		settings:    settings,
		schedule:    schedule,
		queues:      queuesOf(name),
		log:         e.log.With("table", name),
		turn:        make(chan struct{}, 1),
		sweepWanted: make(chan struct{}, 1),
	}
	t.listed.Store(-1)
	return t, err
}

// trySettings sets up the orderly schema, and finds out whether the table's
// settings would be refused.
func (t *table) trySettings(ctx context.Context) error {
	if _, err := t.worker.Pending(ctx, t.name); err != nil {
		return err
	}
	// A hidden path is never looked up, so this leaves the source alone.
	_, err := t.worker.Sync(ctx, ingest.SyncOptions{Table: t.name, Paths: []string{"_"}, DryRun: true})
	if settingsRefused(err) {
		return err
	}
	return nil // other faults will fail this table's runs, and delay no other table
}

// awaitTurn waits for the run of earlier events to end, so that the events which
// come meanwhile share the next. It goes ahead after turnWait, so that a long run
// does not delay them.
func (t *table) awaitTurn() (release func()) {
	select {
	case t.turn <- struct{}{}:
		return func() { <-t.turn }
	case <-time.After(turnWait):
		return func() {}
	}
}

// loadFiles brings the table up to date with the files that events have named.
func (t *table) loadFiles(ctx context.Context, paths []string) error {
	if !t.listingIsCheaper(len(paths)) {
		return t.sync(ctx, "event", paths)
	}
	t.sweeping.Lock()
	err := t.sync(ctx, "event", nil)
	t.sweeping.Unlock()
	// A sweep lists all of the table's sources, so its fault may have nothing to do with these files.
	mayBeOfAnotherSource := err != nil && len(t.settings.Sources) > 1
	if mayBeOfAnotherSource && ctx.Err() == nil {
		return t.sync(ctx, "event", paths)
	}
	return err
}

// listingIsCheaper reports whether a sweep would cost less than looking up so many files.
func (t *table) listingIsCheaper(files int) bool {
	listed := t.listed.Load()
	return files >= burstFiles && listed >= 0 && listed <= listingRatio*int64(files)
}

// ofSource returns those of the paths that lie in source.
func (t *table) ofSource(source *config.Table, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return t.settings.SourceOf(path) != source })
}

// sweep extracts, if the table is set to and has a cursor, and then loads whatever has changed.
func (t *table) sweep(ctx context.Context, trigger string) error {
	t.sweeping.Lock()
	defer t.sweeping.Unlock()
	hasCursor := t.settings.Extract != nil && t.settings.Extract.History == ""
	if hasCursor && !t.isHalted() {
		t.extract(ctx)
	}
	return t.sync(ctx, trigger, nil)
}

// extract only logs a failure, since the files that are already in the source should still load.
func (t *table) extract(ctx context.Context) {
	if t.acquire(ctx, t.runSlots) != nil {
		return
	}
	defer t.runSlots.Release(1)
	began := time.Now()
	extractions, err := t.worker.Extract(ctx, ingest.ExtractOptions{Table: t.name})
	for _, x := range extractions {
		t.metrics.Ran(ingest.Result{Table: t.name, Status: x.Status}, "extract", time.Since(began))
		t.warn(ctx, x.Warnings)
		if x.File != "" {
			t.log.InfoContext(ctx, "extracted", "file", x.File, "rows", x.Rows)
		}
	}
	if err != nil {
		t.log.ErrorContext(ctx, "extract failed", "error", err)
	}
}

// sync makes one run: of the paths, or of the whole source if there are none.
func (t *table) sync(ctx context.Context, trigger string, paths []string) error {
	if why := t.halted.Load(); why != nil {
		return *why
	}
	if err := t.acquire(ctx, t.runSlots); err != nil {
		return err
	}
	defer t.runSlots.Release(1)
	began := time.Now()
	results, err := t.worker.Sync(ctx, ingest.SyncOptions{Table: t.name, Paths: paths, Trigger: trigger})
	for _, result := range results {
		seen := result.FilesListed + result.FilesSkipped
		hasListed := len(paths) == 0 && (err == nil || seen > 0)
		if hasListed {
			t.listed.Store(seen)
		}
		t.report(ctx, result, trigger, time.Since(began))
	}
	if settingsRefused(err) {
		t.halt(ctx, err)
	}
	return err
}

func (t *table) report(ctx context.Context, r ingest.Result, trigger string, took time.Duration) {
	t.metrics.Ran(r, trigger, took)
	t.warn(ctx, r.Warnings)
	log := t.log
	level := slog.LevelInfo
	switch {
	case r.Status == ingest.Failed:
		log = log.With("error", r.Err)
		level = slog.LevelError
	case r.FilesRejected > 0:
		log = log.With("files_rejected", r.FilesRejected)
		level = slog.LevelWarn
	}
	log.Log(ctx, level, "run ended", "trigger", trigger, "status", r.Status, "files_loaded", r.FilesLoaded,
		"rows_inserted", r.RowsInserted, "rows_deleted", r.RowsDeleted, "took", took.Round(time.Millisecond))
}

func (t *table) warn(ctx context.Context, warnings []string) {
	for _, warning := range warnings {
		t.log.WarnContext(ctx, "run warned", "warning", warning)
	}
}
