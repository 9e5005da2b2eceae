package ingest

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/manifest/arrivals"
)

// errMarkerAbove asks for a sweep in place of a look at some deliveries.
var errMarkerAbove = errors.New("a marker lies above other folders")

// lookAtDeliveries is look for a source that has `delivery`. It plans anew the whole of
// each delivery that one of the files is a part, marker or list of.
func (p planner) lookAtDeliveries(ctx context.Context, source *config.Table, files []*file) ([]*file, error) {
	// A file that has failed waits for a retry, and so does the rest of its delivery.
	result := filter(files, (*file).hasFailed)
	failing := map[string]bool{}
	for _, f := range result {
		failing[f.DeliveryName()] = true
	}

	asked := map[string]*file{}
	pathsByFolder := map[string]map[string]bool{}
	for _, f := range without(files, (*file).hasFailed) {
		isNoData := f.id() == 0 && decode.Hidden(f.path()) && !source.IsMarkerOrList(f.path())
		if isNoData {
			result = append(result, &file{Unit: plan.Unit{File: f.File}})
			continue
		}
		folder := folderOf(source, f.path())
		if pathsByFolder[folder] == nil {
			pathsByFolder[folder] = map[string]bool{}
		}
		pathsByFolder[folder][f.path()] = true
		asked[f.path()] = f
	}

	for _, folder := range slices.Sorted(maps.Keys(pathsByFolder)) {
		units, err := p.planFolder(ctx, source, folder, pathsByFolder[folder], asked)
		if err != nil {
			return nil, err
		}
		for _, f := range filesOf(units) {
			old := asked[f.path()]
			if isUnchanged := old != nil && old.Object == f.Object && old.Content() == f.Content(); isUnchanged {
				f.refusal = old.refusal
			}
			if f.Delivery == nil || !failing[f.Delivery.Name] {
				result = append(result, f)
			}
		}
	}
	return result, nil
}

// planFolder lists a folder, and returns the work on the deliveries that the paths in it belong to.
// asked has the files that are being looked at in any folder, by path.
func (p planner) planFolder(ctx context.Context, source *config.Table, folder string, paths map[string]bool, asked map[string]*file) ([]plan.Unit, error) {
	l, err := p.list(ctx, source, folder, plan.All)
	if err != nil {
		return nil, err
	}
	if markerAbove := l.Narrow(paths); markerAbove {
		return nil, errMarkerAbove
	}
	for _, u := range l.Files() {
		p.total.seen[u.File.Path] = u.Present()
	}
	for _, path := range l.unnamed {
		if asked[path] != nil {
			p.total.seen[path] = false
		}
	}
	removes := func(path string) bool { return asked[path] != nil && asked[path].Removes }
	if p.aim == toPurge {
		return l.Purge(removes), nil
	}
	if err := p.noteWaiting(ctx, l.Survey); err != nil {
		return nil, err
	}
	return l.Work(removes), nil
}

// folderOf returns what has to be listed to find all of a file's delivery.
func folderOf(source *config.Table, file string) string {
	d, folder := source.Delivery, path.Dir(file)
	isSnapshotWithMarker := d.Marker != "" && source.Replaces == config.ReplacesTable
	maySpanFolders := d.ListedIn != "" || d.Group != nil || isSnapshotWithMarker
	isInFolder := folder != "." && !path.IsAbs(file) && path.Clean(file) == file
	if maySpanFolders || !isInFolder {
		return source.Mount
	}
	return folder + "/"
}

// noteWaiting records which of the surveyed deliveries are incomplete.
func (p planner) noteWaiting(ctx context.Context, survey *plan.Survey) error {
	changed, gone := survey.States()
	if len(changed)+len(gone) == 0 {
		return nil
	}
	return pgx.BeginFunc(ctx, p.db, func(tx pgx.Tx) error {
		if err := p.lock(ctx, tx); err != nil {
			return err
		}
		if err := p.arrivals.Forget(ctx, tx, append([]arrivals.Delivery{}, gone...)); err != nil {
			return err
		}
		return p.arrivals.Record(ctx, tx, append([]arrivals.Delivery{}, changed...), false)
	})
}

// claimDeliveries stops the parts of the deliveries that another worker has acted on since they were planned.
// The caller holds the lock.
func claimDeliveries(ctx context.Context, tx pgx.Tx, book arrivals.Book, files []*file) error {
	states := statesOf(files)
	if len(states) == 0 {
		return nil
	}
	overtaken, err := book.Overtaken(ctx, tx, states)
	for _, f := range files {
		if f.Delivery != nil && slices.Contains(overtaken, f.Delivery.Name) {
			f.stop(errOvertaken)
		}
	}
	return err
}

// statesOf returns the state in which the attempt leaves each delivery that it decides.
func statesOf(files []*file) (states []arrivals.Delivery) {
	for _, parts := range byExport(filter(files, (*file).isDecided)) {
		if d := parts[0].Delivery; d != nil {
			loaded := !slices.ContainsFunc(parts, (*file).needsAttention)
			states = append(states, d.State(loaded))
		}
	}
	return states
}
