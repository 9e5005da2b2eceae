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
	// burst of at least burstFiles is loaded by a sweep, unless the source held
	// more than listingRatio times as many.
	burstFiles   = 200
	listingRatio = 5

	// turnPatience is how long events wait for the run before theirs.
	turnPatience = 500 * time.Millisecond
)

// table is the engine's work on one table.
type table struct {
	*Engine
	name     string
	settings *config.Table
	schedule calendar.Schedule
	queues   queues
	log      *slog.Logger

	turn        chan struct{} // held by the run of the latest events
	sweepWanted chan struct{}
	sweeping    sync.Mutex
	listed      atomic.Int64 // objects that the last listing saw; negative before the first
	halted      atomic.Pointer[error]
}

func (e *Engine) newTable(settings *config.Table) (*table, error) {
	name := settings.Name.String()
	schedule, err := calendar.ParseSchedule(settings.Sweep, settings.Timezone)
	t := &table{
		Engine: e, name: name, settings: settings, schedule: schedule, queues: queuesOf(name), log: e.log.With("table", name),
		turn: make(chan struct{}, 1), sweepWanted: make(chan struct{}, 1),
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
	if refused(err) {
		return err
	}
	return nil // other faults will fail this table's runs, and hold up no other
}

// awaitTurn lets events gather while a short run ends, but keeps a long run
// from holding them up.
func (t *table) awaitTurn() (release func()) {
	select {
	case t.turn <- struct{}{}:
		return func() { <-t.turn }
	case <-time.After(turnPatience):
		return func() {}
	}
}

// loadFiles brings the table up to date with the files that events have named.
func (t *table) loadFiles(ctx context.Context, paths []string) error {
	files, listed := int64(len(paths)), t.listed.Load()
	if files < burstFiles || listed < 0 || listed > listingRatio*files {
		return t.sync(ctx, "event", paths)
	}
	t.sweeping.Lock()
	err := t.sync(ctx, "event", nil)
	t.sweeping.Unlock()
	if mayBeOfAnotherSource := err != nil && len(t.settings.Sources) > 1 && ctx.Err() == nil; mayBeOfAnotherSource {
		return t.sync(ctx, "event", paths)
	}
	return err
}

// ofSource returns those of the paths that lie in it.
func (t *table) ofSource(source *config.Table, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return t.settings.SourceOf(path) != source })
}

// sweep extracts, if the table is set to and has a cursor, and then loads whatever has changed.
func (t *table) sweep(ctx context.Context, trigger string) error {
	t.sweeping.Lock()
	defer t.sweeping.Unlock()
	if x := t.settings.Extract; x != nil && x.History == "" && t.halted.Load() == nil {
		t.extract(ctx)
	}
	return t.sync(ctx, trigger, nil)
}

// extract only reports a failure, since the files already there should load.
func (t *table) extract(ctx context.Context) {
	if t.await(ctx, t.runs) != nil {
		return
	}
	defer t.runs.Release(1)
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
	if err := t.await(ctx, t.runs); err != nil {
		return err
	}
	defer t.runs.Release(1)
	began := time.Now()
	results, err := t.worker.Sync(ctx, ingest.SyncOptions{Table: t.name, Paths: paths, Trigger: trigger})
	for _, result := range results {
		if seen := result.FilesListed + result.FilesSkipped; len(paths) == 0 && (err == nil || seen > 0) {
			t.listed.Store(seen)
		}
		t.report(ctx, result, trigger, time.Since(began))
	}
	if refused(err) {
		t.halt(ctx, err)
	}
	return err
}

func (t *table) report(ctx context.Context, r ingest.Result, trigger string, took time.Duration) {
	t.metrics.Ran(r, trigger, took)
	t.warn(ctx, r.Warnings)
	log, level := t.log, slog.LevelInfo
	switch {
	case r.Status == ingest.Failed:
		log, level = log.With("error", r.Err), slog.LevelError
	case r.FilesRejected > 0:
		log, level = log.With("files_rejected", r.FilesRejected), slog.LevelWarn
	}
	log.Log(ctx, level, "run ended", "trigger", trigger, "status", r.Status, "files_loaded", r.FilesLoaded,
		"rows_inserted", r.RowsInserted, "rows_deleted", r.RowsDeleted, "took", took.Round(time.Millisecond))
}

func (t *table) warn(ctx context.Context, warnings []string) {
	for _, warning := range warnings {
		t.log.WarnContext(ctx, "run warned", "warning", warning)
	}
}
