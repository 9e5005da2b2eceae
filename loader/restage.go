package loader

import (
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/apply"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/restage"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
)

// restaging is work that stages some days at a time, through package restage.
type restaging interface {
	Done() bool
	Stage(context.Context, restage.Output) error
}

// restage promotes all that the work stages, and forgets the digests of the rows that this removes.
func (t *Table) restage(ctx context.Context, open table.Table, work restaging, newOrigin NewOrigin) (Change, error) {
	change := apply.NoChange()
	for !work.Done() {
		output, err := stage.Begin(ctx, open)
		if err != nil {
			return change, err
		}
		if err := work.Stage(ctx, restage.Output{Output: output, NewOrigin: newOrigin}); err != nil {
			return change, err
		}
		if mayAddRows := len(output.ByMonth()) > 0; mayAddRows {
			if err := stage.MakeRoom(ctx, output, open.Tx); err != nil {
				return change, err
			}
		}
		promoted, err := (&Stage{of: t, output: output}).Promote(ctx, withdrawalOf(output), nil)
		if err != nil {
			return change, err
		}
		change.Add(promoted.Change)
		forget := func(day *index.Day) error { return index.ForgetFreeDigests(ctx, open, day) }
		if err := index.EachDay(ctx, open, calendar.Days(output.Only), forget); err != nil {
			return change, err
		}
	}
	return change, nil
}

// withdrawalOf has the files that are staged again give up what they contained.
func withdrawalOf(output *stage.Output) Withdrawal {
	withdrawal := Withdrawal{Files: map[int64][]calendar.Day{}}
	for id, file := range output.Files {
		if file.Former {
			withdrawal.Formers = append(withdrawal.Formers, id)
		} else {
			withdrawal.Files[id] = nil
		}
	}
	return withdrawal
}
