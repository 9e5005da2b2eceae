package ingest

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/loader"
)

// New content is judged in one place: here, once its batch has been applied. If
// any is in doubt the batch is rolled back. The files named doubt_*.go each raise
// some of the doubts, and holds.go has what becomes of held content afterwards.

// arrival is a file or delivery whose content has never loaded.
type arrival struct {
	source  *config.Table
	parts   []*file
	content hold.Content
	moved   bool // it has just the rows of files that are gone

	doubts  []hold.Doubt
	firm    bool   // some doubt does not depend on the rest of the batch
	headers string // as in hold.Hold
	lack    *lack
}

// hearing is the judgement of one attempt at a batch.
type hearing struct {
	*run
	tx         pgx.Tx
	stage      *loader.Stage
	arrivals   []*arrival
	byFile     map[int64]*arrival
	accepted   hold.Accepted
	watched    []string // the columns that some arrival lacks
	generation int64    // the table's, before the batch
}

// These roll back a batch in which some content has been marked as held, or else has yet to be judged alone.
var (
	errNewHolds = errors.New("some content is to be held")
	errInDoubt  = errors.New("some content is in doubt")
)

// isArriving reports whether the parts of a file or delivery bring content that has never loaded.
func isArriving(parts []*file) bool {
	if parts[0].Delivery.IsRewritten() {
		return true
	}
	return slices.ContainsFunc(parts, func(f *file) bool { return f.loading() && f.IsNew() })
}

// openHearing notes what it needs of the stored contents, before the batch replaces them. The caller holds the lock.
func openHearing(ctx context.Context, r *run, tx pgx.Tx, stage *loader.Stage, files []*file) (h *hearing, err error) {
	h = &hearing{run: r, tx: tx, stage: stage, byFile: map[int64]*arrival{}}
	groups := arriving(files)
	holdsAny := func(source *config.Table) bool { return len(source.Accept) < len(hold.Kinds) }
	if len(groups) == 0 || !r.cfg.AnySource(holdsAny) {
		return h, nil
	}
	names := make([]string, len(groups))
	for i, parts := range groups {
		names[i] = parts[0].Content().Name
	}
	if h.accepted, err = r.holds.Accepted(ctx, tx, names); err != nil {
		return nil, err
	}
	if h.generation, err = r.book.Generation(ctx, tx); err != nil {
		return nil, err
	}
	for _, parts := range groups {
		a := &arrival{source: r.sourceOf(parts[0]), parts: parts, content: parts[0].Content(), moved: isMove(parts)}
		if h.accepted.Contents[a.content] {
			continue
		}
		h.arrivals = append(h.arrivals, a)
		for _, f := range parts {
			h.byFile[f.id()] = a
		}
	}
	if err := h.recallOverwritten(ctx); err != nil {
		return nil, err
	}
	return h, h.findLacks(ctx)
}

// raise notes a doubt that other files of the batch may have had a part in.
func (h *hearing) raise(a *arrival, doubt hold.Doubt) (stands bool) {
	if a == nil || a.moved || a.accepts(doubt.Kind) {
		return false
	}
	a.doubts = append(a.doubts, doubt)
	return true
}

// raiseFirmly notes one that the content would raise in any batch.
func (h *hearing) raiseFirmly(a *arrival, doubt hold.Doubt) {
	if h.raise(a, doubt) {
		a.firm = true
	}
}

// judge returns one of those errors unless the batch, which has been applied and recorded, may commit.
func (h *hearing) judge(ctx context.Context, evidence loader.Evidence, alone bool) error {
	if len(h.arrivals) == 0 {
		return nil
	}
	for _, doubt := range []func(context.Context, loader.Evidence) error{h.doubtContents, h.doubtColumns, h.doubtLosses, h.doubtRanks, h.doubtOverlaps} {
		if err := doubt(ctx, evidence); err != nil {
			return err
		}
	}
	doubted := slices.DeleteFunc(slices.Clone(h.arrivals), func(a *arrival) bool { return len(a.doubts) == 0 })
	if len(doubted) == 0 {
		return nil
	}
	if !slices.ContainsFunc(doubted, h.isDisallowed) {
		return h.holds.Accept(ctx, h.tx, h.holdsOf(doubted))
	}
	doubted = slices.DeleteFunc(doubted, func(a *arrival) bool { return !h.isDisallowed(a) })
	for _, a := range doubted {
		a.parts[0].suspect = true
	}
	doubted = slices.DeleteFunc(doubted, func(a *arrival) bool { return !alone && !a.firm })
	for i, held := range h.holdsOf(doubted) {
		for _, f := range doubted[i].parts {
			f.hold = &held
		}
	}
	if len(doubted) > 0 {
		return errNewHolds
	}
	return errInDoubt
}

// isDisallowed reports whether content has a doubt that --allow-mass-delete has not answered.
func (h *hearing) isDisallowed(a *arrival) bool {
	return !h.options.AllowMassDelete || slices.ContainsFunc(a.doubts, func(d hold.Doubt) bool { return d.Kind != hold.Shrinks })
}

func (h *hearing) holdsOf(arrivals []*arrival) []hold.Hold {
	holds := make([]hold.Hold, len(arrivals))
	for i, a := range arrivals {
		holds[i] = hold.Hold{Content: a.content, Part: somePart(a.parts).path(), Headers: a.headers, Generation: h.generation}
		holds[i].Kind, holds[i].Reason = hold.Verdict(h.cfg.Argument(), a.content.Name, a.doubts)
	}
	return holds
}

func (a *arrival) accepts(kind hold.Kind) bool { return slices.Contains(a.source.Accept, kind) }

// somePart returns one that is in the source, if any is.
func somePart(parts []*file) *file {
	return parts[max(slices.IndexFunc(parts, (*file).Present), 0)]
}

// isSuperseded reports whether a later snapshot has the table, so that none of the arrival's rows count.
func (a *arrival) isSuperseded(evidence loader.Evidence) bool {
	return !slices.ContainsFunc(a.parts, func(f *file) bool { return f.loading() && evidence.Superseded[f.id()] == 0 })
}
