package ingest

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/fileorder"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/manifest"
)

// allHolds returns the content that is held, and the content that left the source while it was held.
func (r *run) allHolds(ctx context.Context) (holds []hold.Hold, err error) {
	err = r.transact(ctx, func(tx pgx.Tx) (err error) {
		holds, err = r.holds.All(ctx, tx)
		return err
	})
	return holds, err
}

// withoutHeld leaves out the content that would only be held again, so that it is not downloaded.
func (p planner) withoutHeld(ctx context.Context, files []*file) ([]*file, error) {
	loadsNewContent := p.aim != toPurge && slices.ContainsFunc(files, (*file).changesRows)
	if !loadsNewContent {
		return files, nil
	}
	holds, err := p.allHolds(ctx)
	if err != nil || len(holds) == 0 {
		return files, err
	}
	standing := map[hold.Content]bool{}
	for _, h := range holds {
		standing[h.Content] = p.stands(h)
	}
	rest := filter(files, func(f *file) bool {
		isHeld := standing[f.Content()] && (f.Present() || f.Delivery != nil)
		if isHeld {
			p.total.held[f.Content()] = true
		}
		return !isHeld
	})
	if p.options.Atomic && slices.ContainsFunc(rest, (*file).changesRows) {
		return files, nil // held content stops an atomic run, unless the other files remove the doubt
	}
	return rest, nil
}

// stands reports whether judging held content again would come to the same.
func (p planner) stands(h hold.Hold) bool {
	switch {
	case h.Gone:
		return false
	case p.rebuilds() && h.Kind.Destroys():
		return true // the rows that it would destroy are in the old table
	}
	return !h.Stale && !p.options.AllowMassDelete
}

// rejudgeHolds ends the work of a command that loads. It judges held content again
// until nothing more loads, and ends the holds on what is no longer in the source.
func rejudgeHolds(ctx context.Context, r *run) error {
	for {
		changesBefore := r.total.changes()
		holds, err := r.allHolds(ctx)
		if err != nil {
			return err
		}
		holds = slices.DeleteFunc(holds, func(h hold.Hold) bool { return !r.isDue(h) })
		if len(holds) == 0 {
			break
		}
		files, err := lookAtHolds(ctx, r, holds)
		if err != nil || r.options.Atomic { // an atomic run has judged them along with its other files
			return err
		}
		if err := r.planner().execute(ctx, files); err != nil {
			return err
		}
		if r.total.changes() == changesBefore {
			break
		}
	}
	return forgetReplaced(ctx, r)
}

// isDue reports whether a hold needs another look: it is out of date, or the run has looked for its content and not found it.
func (r *run) isDue(h hold.Hold) bool {
	source := r.total.of(r.cfg.SourceOf(h.Part))
	if h.Gone || source.isDown {
		return false
	}
	_, lookedAt := r.total.seen[h.Part]
	wasSwept := source.gone != nil
	notFound := (lookedAt || wasSwept) && !r.total.held[h.Content]
	return h.Stale || notFound
}

// heldParts returns a path for each hold, by which to look at it again.
func heldParts(holds []hold.Hold) []string {
	parts := make([]string, len(holds))
	for i, h := range holds {
		parts[i] = h.Part
	}
	return parts
}

// lookAtHolds returns the files of the held contents that are still in the source. Of the other holds, it
// deletes those whose file has changed or is excluded, and notes the rest as gone.
func lookAtHolds(ctx context.Context, r *run, holds []hold.Hold) (files []*file, err error) {
	found, err := r.planner().named(ctx, heldParts(holds), false)
	if err != nil {
		return nil, err
	}
	byName := map[string][]*file{}
	for _, group := range byExport(found) {
		byName[group[0].Content().Name] = group
	}
	var over, gone []hold.Hold
	for _, h := range holds {
		group := byName[h.Name]
		isUnchanged := len(group) > 0 && group[0].Content() == h.Content
		switch {
		case r.isDown(h.Part):
		case slices.ContainsFunc(group, (*file).hasFailed):
			r.total.fail(group[0].cause)
		case isUnchanged && isArriving(group):
			files = append(files, group...)
		case h.Kind == hold.Undone: // deleting the file is one of the answers to that hold
			over = append(over, h)
		case r.total.seen[h.Part] || !decode.Admits(r.cfg, h.Part) || slices.ContainsFunc(group, (*file).Present):
			over = append(over, h)
		default:
			gone = append(gone, h)
		}
	}
	if len(over)+len(gone) == 0 {
		return files, nil
	}
	return files, r.underLock(ctx, func(tx pgx.Tx) error {
		if err := r.holds.Forget(ctx, tx, over); err != nil {
			return err
		}
		return r.holds.NoteGone(ctx, tx, gone)
	})
}

func hasSnapshots(source *config.Table) bool { return source.Replaces == config.ReplacesTable }

// forgetReplaced forgets the snapshots that went while they were held, once a later one has the table.
func forgetReplaced(ctx context.Context, r *run) error {
	if !r.cfg.AnySource(hasSnapshots) {
		return nil
	}
	return r.transact(ctx, func(tx pgx.Tx) error {
		holds, err := r.holds.All(ctx, tx)
		if err != nil {
			return err
		}
		var replaced []hold.Hold
		for _, h := range holds {
			if !h.Gone || !hasSnapshots(r.cfg.SourceOf(h.Part)) {
				continue
			}
			isReplaced, err := r.hasLaterSnapshot(ctx, tx, h)
			if err != nil {
				return err
			}
			if isReplaced {
				replaced = append(replaced, h)
			}
		}
		return r.holds.Forget(ctx, tx, replaced)
	})
}

// recordHolds records the holds of a batch, and the rejected content that has left the source. It ends any
// hold on a name under which other content loads.
func (r *run) recordHolds(ctx context.Context, tx pgx.Tx, files []*file) (err error) {
	var holds, gone []hold.Hold
	var loading []string
	for _, parts := range byExport(filter(files, (*file).isDecided)) {
		f := parts[0]
		lost := r.goneWhileRejected(parts)
		isBack := f.Present() && f.File.Status == manifest.Missing
		switch {
		case f.state == held:
			h := *f.hold
			if h.Reason, err = r.worker.charset.Fit(ctx, tx, h.Reason); err != nil {
				return err
			}
			holds = append(holds, h)
		case lost != nil:
			gone = append(gone, hold.Hold{Content: hold.Content{Name: f.Content().Name, Digest: lost.File.ReadETag}, Kind: hold.Rejected, Part: lost.path()})
		case isBack || isArriving(parts) || slices.ContainsFunc(parts, func(f *file) bool { return f.Action == plan.Load && f.IsNew() }):
			loading = append(loading, f.Content().Name)
		}
	}
	if err := r.holds.Release(ctx, tx, loading); err != nil {
		return err
	}
	if err := r.holds.RecordGone(ctx, tx, gone); err != nil {
		return err
	}
	return r.holds.Record(ctx, tx, holds)
}

// goneWhileRejected returns a file whose rejected content has left the source, with all of its
// delivery, without ever loading. It returns nil if there is none, or if the rows would have gone anyway.
func (r *run) goneWhileRejected(parts []*file) *file {
	d := parts[0].Delivery
	deliveryRemains := d != nil && d.AnyPresent
	if deliveryRemains || r.sourceOf(parts[0]).RemoveOnDelete {
		return nil
	}
	for _, f := range parts {
		neverLoaded := f.File.Status == manifest.Rejected && f.File.ReadETag != f.File.LoadedETag && f.File.ReadSize > 0
		vanished := f.Action == plan.Vanish && !f.Removes && !f.Uncommitted
		if vanished && neverLoaded && decode.Admits(r.cfg, f.path()) {
			return f
		}
	}
	return nil
}

// findHolds lists what stands held: content, a mass delete, and a retirement.
func (r *run) findHolds(ctx context.Context, tx pgx.Tx) error {
	r.total.Held = nil
	add := func(name string, kind hold.Kind, reason string) {
		r.total.Held = append(r.total.Held, Held{Name: name, Kind: string(kind), Reason: reason})
	}
	holds, err := r.holds.All(ctx, tx)
	if err != nil {
		return err
	}
	for _, h := range holds {
		if !h.Gone {
			add(h.Name, h.Kind, h.Reason)
		}
	}
	for _, source := range r.cfg.AllSources() {
		if !source.RemoveOnDelete {
			continue
		}
		gone, err := r.book.HeldBack(ctx, tx, source.Mount)
		if err != nil {
			return err
		}
		if gone > 0 {
			add(source.Source, hold.Shrinks, hold.OfRemoval(r.cfg.Argument(), gone))
		}
	}
	if r.cfg.Retain == 0 {
		return nil
	}
	retirement, err := r.book.Retirement(ctx, tx)
	if retirement.Held != "" {
		add(hold.RetirementName, hold.Shrinks, retirement.Held)
	}
	return err
}

// hasLaterSnapshot reports whether a stored snapshot of the same source and `replaces_per` values ranks above
// a held one.
func (r *run) hasLaterSnapshot(ctx context.Context, tx pgx.Tx, h hold.Hold) (bool, error) {
	source := r.cfg.SourceOf(h.Part)
	per := func(path string) string { return fmt.Sprint(decode.PathFields(source, path, source.ReplacesPer)) }
	isComparable := func(path string) bool { return r.cfg.SourceOf(path) == source && per(path) == per(h.Part) }
	aboveAll := fileorder.Rank(source.Mount + "\xff")
	greatest, err := r.book.NearestBelow(ctx, tx, aboveAll, isComparable)
	own := fileorder.Of(r.cfg).Ceiling(fileorder.Export{Name: h.Name, Written: h.Since})
	return greatest != nil && fileorder.Rank(greatest.Rank) > own, err
}
