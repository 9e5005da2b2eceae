package loader

import (
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
)

// Flows are what became of each day.
type Flows map[calendar.Day]*Flow

// Add takes in those of another step.
func (f Flows) Add(more Flows) {
	for day, flow := range more {
		f.add(day, *flow)
	}
}

func (f Flows) add(day calendar.Day, flow Flow) {
	if f[day] == nil {
		f[day] = &Flow{}
	}
	f[day].In += flow.In
	f[day].Out += flow.Out
}

// restage promotes the days that fill stages through package restage, and returns them.
func (t *Table) restage(ctx context.Context, open table.Table, flows Flows, fill func(context.Context, *stage.Output) error) ([]calendar.Day, error) {
	output, err := stage.Begin(ctx, open, nil)
	if err != nil {
		return nil, err
	}
	if err := fill(ctx, output); err != nil {
		return nil, err
	}
	if mayShowRows := len(output.ByMonth()) > 0; mayShowRows {
		if err := stage.MakeRoom(ctx, output, open.Tx); err != nil {
			return nil, err
		}
	}
	replaced := map[int64][]calendar.Day{}
	for id := range output.Files {
		replaced[id] = nil
	}
	change, err := (&Stage{output: output, token: t.token}).Promote(ctx, replaced)
	flows.Add(change.Days)
	return calendar.Days(output.Only), err
}
