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

// allHolds returns what is held, or went while it was.
func (r *run) allHolds(ctx context.Context) (holds []hold.Hold, err error) {
	err = r.transact(ctx, func(tx pgx.Tx) (err error) {
		holds, err = r.holds.All(ctx, tx)
		return err
	})
	return holds, err
}

// withoutHeld leaves out the content that would only be held again, so that it is not downloaded.
func (p planner) withoutHeld(ctx context.Context, files []*file) ([]*file, error) {
	loadsNewContent := p.aim != toPurge && slices.ContainsFunc(files, (*file).replaces)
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
	if p.options.Atomic && slices.ContainsFunc(rest, (*file).replaces) {
		return files, nil // it holds the others back, unless they put it right
	}
	return rest, nil
}

// stands reports whether judging held content again would come to the same.
func (p planner) stands(h hold.Hold) bool {
	switch {
	case h.Gone:
		return false
	case (p.aim == toRebuild || p.aim == toCarry) && h.Kind.Destroys():
		return true // the rows that it would destroy are in the old table
	}
	return !h.Stale && !p.options.AllowMassDelete
}

// settleHolds ends the work of a command that loads. It judges held content again
// until nothing changes, and lets go of what is no longer in the source.
func settleHolds(ctx context.Context, r *run) error {
	for changes := int64(-1); changes < r.total.changes(); {
		changes = r.total.changes()
		holds, err := r.allHolds(ctx)
		if err != nil {
			return err
		}
		holds = slices.DeleteFunc(holds, func(h hold.Hold) bool { return !r.isDue(h) })
		if len(holds) == 0 {
			break
		}
		files, err := lookAtHolds(ctx, r, holds)
		if err != nil || r.options.Atomic { // that has judged them along with its other files
			return err
		}
		if err := r.planner().carryOut(ctx, files); err != nil {
			return err
		}
	}
	return forgetReplaced(ctx, r)
}

// isDue reports whether a hold is out of date, or the run has not come across its content where it looked.
func (r *run) isDue(h hold.Hold) bool {
	_, lookedAt := r.total.seen[h.Part]
	source := r.total.of(r.cfg.SourceOf(h.Part))
	missed := (lookedAt || source.gone != nil) && !r.total.held[h.Content]
	return !h.Gone && !source.isDown && (h.Stale || missed)
}

// heldParts returns a path for each hold, by which to look at it again.
func heldParts(holds []hold.Hold) []string {
	parts := make([]string, len(holds))
	for i, h := range holds {
		parts[i] = h.Part
	}
	return parts
}

// lookAtHolds returns the files of those that are still in the source, and ends the others.
func lookAtHolds(ctx context.Context, r *run, holds []hold.Hold) (files []*file, err error) {
	found, err := r.planner().named(ctx, heldParts(holds), false)
	if err != nil {
		return nil, err
	}
	byName := map[string][]*file{}
	for _, group := range together(found) {
		byName[group[0].Content().Name] = group
	}
	var over, gone []hold.Hold
	for _, h := range holds {
		group := byName[h.Name]
		switch {
		case r.isDown(h.Part):
		case slices.ContainsFunc(group, func(f *file) bool { return f.state == failed }):
			r.total.fail(group[0].cause)
		case len(group) > 0 && group[0].Content() == h.Content && isArriving(group):
			files = append(files, group...)
		case h.Kind == hold.Undone: // to delete it is one of the answers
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
		for _, h := range slices.DeleteFunc(holds, func(h hold.Hold) bool { return !h.Gone || !hasSnapshots(r.cfg.SourceOf(h.Part)) }) {
			if isReplaced, err := r.hasLaterSnapshot(ctx, tx, h); err != nil {
				return err
			} else if isReplaced {
				replaced = append(replaced, h)
			}
		}
		return r.holds.Forget(ctx, tx, replaced)
	})
}

// recordHolds records those of a batch, and ends any on the names under which other content loads.
func (r *run) recordHolds(ctx context.Context, tx pgx.Tx, files []*file) (err error) {
	var holds, gone []hold.Hold
	var loading []string
	for _, parts := range together(filter(files, (*file).settles)) {
		f, lost := parts[0], r.wentRejected(parts)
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

// wentRejected returns a file whose rejected content has left the source with all of its delivery, though its rows would still count.
func (r *run) wentRejected(parts []*file) *file {
	if d := parts[0].Delivery; r.sourceOf(parts[0]).RemoveOnDelete || d != nil && d.AnyPresent {
		return nil
	}
	for _, f := range parts {
		neverLoaded := f.File.Status == manifest.Rejected && f.File.ReadETag != f.File.LoadedETag && f.File.ReadSize > 0
		if f.Action == plan.Vanish && neverLoaded && !f.Removes && !f.Uncommitted && decode.Admits(r.cfg, f.path()) {
			return f
		}
	}
	return nil
}

// findHolds lists what stands held.
func (r *run) findHolds(ctx context.Context, tx pgx.Tx) error {
	holds, err := r.holds.All(ctx, tx)
	r.total.Held = nil
	for _, h := range holds {
		if !h.Gone {
			r.total.Held = append(r.total.Held, Held{Name: h.Name, Kind: string(h.Kind), Reason: h.Reason})
		}
	}
	for _, source := range r.cfg.AllSources() {
		if err != nil || !source.RemoveOnDelete {
			continue
		}
		var gone int64
		if gone, err = r.book.HeldBack(ctx, tx, source.Mount); gone > 0 {
			r.total.Held = append(r.total.Held, Held{Name: source.Source, Kind: string(hold.Shrinks), Reason: hold.OfRemoval(r.cfg.Argument(), gone)})
		}
	}
	if err != nil || r.cfg.Retain == 0 {
		return err
	}
	retirement, err := r.book.Retirement(ctx, tx)
	if retirement.Held != "" {
		r.total.Held = append(r.total.Held, Held{Name: hold.Retain, Kind: string(hold.Shrinks), Reason: retirement.Held})
	}
	return err
}

func (r *run) hasLaterSnapshot(ctx context.Context, tx pgx.Tx, h hold.Hold) (bool, error) {
	source := r.cfg.SourceOf(h.Part)
	per := func(path string) string { return fmt.Sprint(decode.PathFields(source, path, source.ReplacesPer)) }
	isRival := func(path string) bool { return r.cfg.SourceOf(path) == source && per(path) == per(h.Part) }
	greatest, err := r.book.NearestBelow(ctx, tx, fileorder.Rank(source.Mount+"\xff"), isRival)
	own := fileorder.Of(r.cfg).Ceiling(fileorder.Export{Name: h.Name, Written: h.Since})
	return greatest != nil && fileorder.Rank(greatest.Rank) > own, err
}
