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

// lookAtDeliveries is look for a source that has `delivery`. It plans anew all of
// the deliveries that the files are a part, marker or list of.
func (p planner) lookAtDeliveries(ctx context.Context, source *config.Table, files []*file) ([]*file, error) {
	was, folders := map[string]*file{}, map[string]map[string]bool{}
	kept, failing := filter(files, func(f *file) bool { return f.state == failed }), map[string]bool{} // those wait for a retry
	for _, f := range kept {
		failing[f.DeliveryName()] = true
	}
	for _, f := range filter(files, func(f *file) bool { return f.state != failed }) {
		if f.id() == 0 && decode.Hidden(f.path()) && !source.IsSign(f.path()) {
			kept = append(kept, &file{Unit: plan.Unit{File: f.File}})
			continue
		}
		folder := folderOf(source, f.path())
		if folders[folder] == nil {
			folders[folder] = map[string]bool{}
		}
		was[f.path()], folders[folder][f.path()] = f, true
	}
	removes := func(path string) bool { return was[path] != nil && was[path].Removes }

	var units []plan.Unit
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		l, err := p.list(ctx, source, folder, plan.All)
		if err != nil {
			return nil, err
		}
		if l.Narrow(folders[folder]) {
			return nil, errMarkerAbove
		}
		for _, u := range l.Files() {
			p.total.seen[u.File.Path] = u.Present()
		}
		for _, path := range l.unnamed {
			if was[path] != nil {
				p.total.seen[path] = false
			}
		}
		if p.aim == toPurge {
			units = append(units, l.Purge(removes)...)
			continue
		}
		if err := p.noteWaiting(ctx, l.Survey); err != nil {
			return nil, err
		}
		units = append(units, l.Work(removes)...)
	}
	for _, f := range filesOf(units) {
		if old := was[f.path()]; old != nil && old.Object == f.Object && old.Content() == f.Content() {
			f.refusal = old.refusal
		}
		if f.Delivery == nil || !failing[f.Delivery.Name] {
			kept = append(kept, f)
		}
	}
	return kept, nil
}

// folderOf returns what has to be listed to find all of a file's delivery.
func folderOf(source *config.Table, file string) string {
	d, folder := source.Delivery, path.Dir(file)
	isMarkedSnapshot := d.Marker != "" && source.Replaces == config.ReplacesTable
	maySpanFolders := d.ListedIn != "" || d.Group != nil || isMarkedSnapshot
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

// claimDeliveries stops the parts of those that another worker has acted on. The caller holds the lock.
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

// statesOf returns the deliveries that the attempt settles, as it leaves them.
func statesOf(files []*file) (states []arrivals.Delivery) {
	for _, parts := range together(filter(files, (*file).settles)) {
		if d := parts[0].Delivery; d != nil {
			states = append(states, d.State(!slices.ContainsFunc(parts, (*file).needsAttention)))
		}
	}
	return states
}

// together groups the files that load or fail as one.
func together(files []*file) (groups [][]*file) {
	at := map[*plan.Delivery]int{}
	for i, f := range files {
		if n, found := at[f.Delivery]; found {
			groups[n] = append(groups[n], f)
			continue
		}
		if f.Delivery != nil {
			at[f.Delivery] = len(groups)
		}
		groups = append(groups, files[i:i+1:i+1])
	}
	return groups
}

// stopTogether stops all the parts of each delivery of which one has stopped.
func stopTogether(files []*file) {
	gravity := func(f *file) int {
		switch {
		case f.state == failed && !transient(f.cause):
			return int(failed) + 1
		case f.state == rejected && f.bystander:
			return int(blocked)
		}
		return int(f.state)
	}
	for _, parts := range together(files) {
		culprit := slices.MaxFunc(parts, func(a, b *file) int { return gravity(a) - gravity(b) })
		for _, f := range parts {
			switch {
			case f == culprit || culprit.state == planned:
			case culprit.state == rejected && f.state == rejected: // for a reason of its own
			case culprit.state == rejected && f.corrected(): // else its entry would go on blaming it
				f.state, f.cause, f.bystander = rejected, f.rejection(0, "it waits for another part of its delivery, which is rejected"), true
			case culprit.state == rejected:
				f.state = blocked
			default:
				f.state, f.cause, f.hold, f.bystander = culprit.state, culprit.cause, culprit.hold, true
			}
		}
		culprit.bystander = false
	}
}

// size is what a file or a delivery has.
type size struct{ good, bad, read int64 }

// sizes returns what a file or delivery has stored, and what it would have after the attempt.
func sizes(parts []*file) (before, after size) {
	add := func(s *size, sign int64, u *plan.Unit) {
		s.good, s.bad, s.read = s.good+sign*u.File.StoredRows, s.bad+sign*u.File.RowsBad, s.read+sign*u.File.RowsRead
	}
	all := []plan.Unit{parts[0].Unit}
	if d := parts[0].Delivery; d != nil {
		all = d.Parts
	}
	for i := range all {
		add(&before, 1, &all[i])
	}
	after = before
	for _, f := range parts {
		if f.Action == plan.Load || f.Action == plan.Remove {
			add(&after, -1, &f.Unit)
		}
		if f.tally != nil {
			after = size{after.good + f.tally.Good(), after.bad + f.tally.Bad, after.read + f.tally.Read}
		}
	}
	return before, after
}
