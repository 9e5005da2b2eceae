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
	moved   bool // it has exactly the rows of files that are gone

	doubts         []hold.Doubt
	firm           bool   // some doubt does not depend on the rest of the batch
	headers        string // becomes hold.Hold.Headers
	missingColumns *missingColumns
}

// judgement decides whether the new content in one attempt at a batch may load.
type judgement struct {
	*run
	tx         pgx.Tx
	stage      *loader.Stage
	arrivals   []*arrival
	byFile     map[int64]*arrival
	accepted   hold.Accepted
	watched    []string // the columns that some arrival lacks
	generation int64    // the table's, before the batch
}

// These errors roll a batch back. After errNewHolds the next attempt records the holds.
// After errInDoubt the batch is split, so that each suspect is judged alone.
var (
	errNewHolds = errors.New("some content is to be held")
	errInDoubt  = errors.New("some content is in doubt")
)

// isArriving reports whether the parts of a file or delivery bring content that has never loaded.
func isArriving(parts []*file) bool {
	if parts[0].Delivery.IsRewritten() {
		return true
	}
	return slices.ContainsFunc(parts, (*file).loadsNewContent)
}

// beginJudgement notes what the judgement needs of the stored contents, before the batch replaces them. The
// caller holds the lock.
func beginJudgement(ctx context.Context, r *run, tx pgx.Tx, stage *loader.Stage, files []*file) (j *judgement, err error) {
	j = &judgement{run: r, tx: tx, stage: stage, byFile: map[int64]*arrival{}}
	groups := arriving(files)
	mayHold := func(source *config.Table) bool { return len(source.Accept) < len(hold.Kinds) }
	if len(groups) == 0 || !r.cfg.AnySource(mayHold) {
		return j, nil
	}
	names := make([]string, len(groups))
	for i, parts := range groups {
		names[i] = parts[0].Content().Name
	}
	if j.accepted, err = r.holds.Accepted(ctx, tx, names); err != nil {
		return nil, err
	}
	if j.generation, err = r.book.Generation(ctx, tx); err != nil {
		return nil, err
	}
	for _, parts := range groups {
		a := &arrival{source: r.sourceOf(parts[0]), parts: parts, content: parts[0].Content(), moved: isMove(parts)}
		if j.accepted.Contents[a.content] {
			continue
		}
		j.arrivals = append(j.arrivals, a)
		for _, f := range parts {
			j.byFile[f.id()] = a
		}
	}
	if err := j.recallOverwritten(ctx); err != nil {
		return nil, err
	}
	return j, j.findMissingColumns(ctx)
}

// raise notes a doubt that other files of the batch may have had a part in. It reports false if the doubt
// does not count, because the content is not new, has only moved or is accepted by the settings.
func (j *judgement) raise(a *arrival, doubt hold.Doubt) (stands bool) {
	if a == nil || a.moved || a.accepts(doubt.Kind) {
		return false
	}
	a.doubts = append(a.doubts, doubt)
	return true
}

// raiseFirmly notes a doubt that the content would raise in any batch.
func (j *judgement) raiseFirmly(a *arrival, doubt hold.Doubt) {
	if j.raise(a, doubt) {
		a.firm = true
	}
}

// judge returns nil if the batch, which has been applied and recorded, may commit. Otherwise it
// returns errNewHolds or errInDoubt. alone says that the batch will not be split, so that any doubt is a hold.
func (j *judgement) judge(ctx context.Context, evidence loader.Evidence, alone bool) error {
	if len(j.arrivals) == 0 {
		return nil
	}
	if err := j.raiseDoubts(ctx, evidence); err != nil {
		return err
	}
	var allowed, suspects []*arrival
	for _, a := range j.arrivals {
		switch {
		case len(a.doubts) == 0:
		case j.isAllowed(a):
			allowed = append(allowed, a)
		default:
			suspects = append(suspects, a)
		}
	}
	if len(suspects) == 0 {
		return j.acceptAll(ctx, allowed)
	}
	outcome := errInDoubt
	for _, a := range suspects {
		a.parts[0].suspect = true
		if !alone && !a.firm {
			continue
		}
		h := j.holdFor(a)
		for _, f := range a.parts {
			f.hold = &h
		}
		outcome = errNewHolds
	}
	return outcome
}

func (j *judgement) raiseDoubts(ctx context.Context, evidence loader.Evidence) error {
	j.doubtContents(evidence)
	j.doubtColumns(evidence)
	if err := j.doubtLosses(ctx, evidence); err != nil {
		return err
	}
	if err := j.doubtRanks(ctx, evidence); err != nil {
		return err
	}
	return j.doubtOverlaps(ctx, evidence)
}

// acceptAll records the arrivals as accepted, so that they raise no doubt when they are read again.
func (j *judgement) acceptAll(ctx context.Context, arrivals []*arrival) error {
	var holds []hold.Hold
	for _, a := range arrivals {
		holds = append(holds, j.holdFor(a))
	}
	return j.holds.Accept(ctx, j.tx, holds)
}

// isAllowed reports whether --allow-mass-delete has answered all of an arrival's doubts.
func (j *judgement) isAllowed(a *arrival) bool {
	hasOtherDoubt := slices.ContainsFunc(a.doubts, func(d hold.Doubt) bool { return d.Kind != hold.Shrinks })
	return j.options.AllowMassDelete && !hasOtherDoubt
}

func (j *judgement) holdFor(a *arrival) hold.Hold {
	h := hold.Hold{Content: a.content, Part: somePart(a.parts).path(), Headers: a.headers, Generation: j.generation}
	h.Kind, h.Reason = hold.Verdict(j.cfg.Argument(), a.content.Name, a.doubts)
	return h
}

func (a *arrival) accepts(kind hold.Kind) bool { return slices.Contains(a.source.Accept, kind) }

// somePart returns a part that is in the source, or else the first.
func somePart(parts []*file) *file {
	if i := slices.IndexFunc(parts, (*file).Present); i >= 0 {
		return parts[i]
	}
	return parts[0]
}

// isOutranked reports whether a later snapshot has the table, so that none of the arrival's rows count.
func (a *arrival) isOutranked(evidence loader.Evidence) bool {
	return !slices.ContainsFunc(a.parts, func(f *file) bool { return f.loading() && evidence.LosingSnapshots[f.id()] == 0 })
}

// arriving returns the files and deliveries of a batch whose new content loads.
func arriving(files []*file) [][]*file {
	return slices.DeleteFunc(byExport(filter(files, (*file).changesRows)), func(parts []*file) bool { return !isArriving(parts) })
}
