package offer

import (
	"context"
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/table"
)

// A delivery whose parts are all in the batch is recorded like one file. Two
// things need more: a batch may have only some of the parts, and a
// file may move to another delivery, which changes the rank of all that it contains.

// withdraw deletes the memberships of the withdrawn files.
func (r *recorder) withdraw(ctx context.Context) (err error) {
	ids := slices.Collect(maps.Keys(r.Withdrawal.Files))
	only := slices.Collect(maps.Keys(r.Staged.Only)) // nil for all days
	if r.Withdrawn, r.before, err = index.Withdraw(ctx, r.table, ids, only); err != nil {
		return err
	}
	if r.daysOfFormers, err = index.WithdrawFormers(ctx, r.table, r.Withdrawal.Formers, only); err != nil {
		return err
	}
	r.after = r.Staged.Ranking()
	maps.DeleteFunc(r.after, func(_ int64, file *index.File) bool { return file.Former })
	for id, position := range r.Withdrawal.Regrouped {
		if old := r.before[id]; old != nil {
			file := *old
			file.Delivery, file.Rank = position.Delivery, position.Rank
			r.after[id] = &file
		}
	}
	return r.findPartial(ctx)
}

// findPartial finds the deliveries of which the batch has only some parts.
func (r *recorder) findPartial(ctx context.Context) error {
	names := map[string]bool{}
	for _, files := range []index.Files{r.before, r.after} {
		for _, file := range files {
			names[file.Delivery] = true
		}
	}
	delete(names, "")
	if len(names) == 0 {
		return nil
	}
	partial, err := table.Column[string](ctx, r.table, "deliveries that have rows", r.table.Name, slices.Collect(maps.Keys(names)))
	r.partial = map[string]bool{}
	for _, name := range partial {
		r.partial[name] = true
	}
	return err
}

// changeOfRank returns the changes that follow from where a file of the batch ranks. They apply to every row that
// it contains, or did.
func (r *recorder) changeOfRank(file int64) (change Change) {
	before, after := r.before[file], r.after[file]
	if before != nil && after != nil && *before != *after {
		change |= Reranked
	}
	for _, f := range []*index.File{before, after} {
		if f != nil && r.partial[f.Delivery] {
			change |= InPart
		}
	}
	return change
}

// regroupedOn returns the memberships that the regrouped files are to have on a day.
func (r *recorder) regroupedOn(date calendar.Day) (memberships []index.Membership) {
	if len(r.Withdrawal.Regrouped) == 0 {
		return nil
	}
	for _, m := range r.Withdrawn[date] {
		if _, returns := r.Withdrawal.Regrouped[m.ID]; returns {
			memberships = append(memberships, index.Membership{File: r.after[m.ID], Packed: m.Packed})
		}
	}
	return memberships
}
