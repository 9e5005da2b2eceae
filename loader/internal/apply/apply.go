// Package apply is the step that carries a difference out: it deletes and
// inserts rows, and brings the index, the days and the summaries in line.
package apply

import (
	"context"
	"fmt"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/history"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/rank"
	"github.com/orderly/orderly/loader/internal/summary"
	"github.com/orderly/orderly/loader/internal/table"
)

// Flow counts the rows inserted into and deleted from one day.
type Flow struct{ In, Out int64 }

// Flows has the flow of each day that has any.
type Flows map[calendar.Day]Flow

// Add adds more flows to these.
func (f Flows) Add(more Flows) {
	for day, flow := range more {
		f.book(day, flow.In, flow.Out)
	}
}

func (f Flows) book(day calendar.Day, in, out int64) {
	if in != 0 || out != 0 {
		f[day] = Flow{f[day].In + in, f[day].Out + out}
	}
}

// Change is what was done to the stored rows.
type Change struct {
	Days Flows
	// Origins has, for each file, how many more stored rows have it as their origin, or how many fewer.
	// A file's row in orderly.files has to stay for as long as any stored row does.
	Origins index.Origins
}

// NoChange returns an empty change, which can be added to.
func NoChange() Change { return Change{Days: Flows{}, Origins: index.Origins{}} }

// Add takes in a later change.
func (c Change) Add(more Change) {
	c.Days.Add(more.Days)
	c.Origins.Add(more.Origins)
}

type applier struct {
	*rank.Difference
	table    table.Table
	flows    Flows
	exchange *exchange // nil unless the table needs one
}

// Apply writes the difference. The caller holds the table's lock.
func Apply(ctx context.Context, d *rank.Difference) (Change, error) {
	a := &applier{Difference: d, table: d.Staged.Table, flows: Flows{}}
	if err := history.Begin(ctx, a.table); err != nil {
		return Change{}, err
	}
	if err := a.beginExchange(ctx); err != nil {
		return Change{}, err
	}
	if err := a.takeOut(ctx); err != nil {
		return Change{}, explainDelete(a.table, err)
	}
	if err := a.putIn(ctx); err != nil {
		return Change{}, fmt.Errorf("insert the new rows: %w", err)
	}
	if err := a.protectReaders(); err != nil {
		return Change{}, err
	}
	if err := history.Close(ctx, a.table); err != nil {
		return Change{}, fmt.Errorf("record the history: %w", err)
	}
	origins, err := d.Days.Save(ctx)
	if err != nil {
		return Change{}, err
	}
	if err := RecordDays(ctx, a.table, a.flows); err != nil {
		return Change{}, err
	}
	if err := a.table.Exec(ctx, "any joins"); err != nil {
		return Change{}, err
	}
	return Change{a.flows, origins}, summary.Rewrite(ctx, a.table, calendar.Days(a.flows))
}

// protectReaders fails if some reader could see a part of the batch; see partition/readers.go.
func (a *applier) protectReaders() error {
	staged := a.Staged
	var deletes, toFresh, toSettled, toUnsettled bool
	for day, flow := range a.flows {
		deletes = deletes || flow.Out > 0
		switch m := staged.Months[day.Month()]; {
		case flow.In == 0 || m == nil:
		case staged.Fresh.Attaches(m.Start):
			toFresh = true
		case m.Settled || slices.Contains(staged.Settling.Settled, m.Start):
			toSettled = true
		default:
			toUnsettled = true
		}
	}
	everyReaderSeesSome := deletes || toSettled
	switch {
	case a.table.Hidden:
		return nil
	case toFresh && (everyReaderSeesSome || toUnsettled):
		return table.ErrStartOver
	case toUnsettled && everyReaderSeesSome:
		return fmt.Errorf("%w waiting for transactions that began reading %s before it had the new month (process ids %v): end them, or run again once they have",
			pg.ErrBusy, a.table.Name, staged.Settling.Readers)
	}
	return nil
}

// RecordDays applies the flows to orderly.days.
func RecordDays(ctx context.Context, t table.Table, flows Flows) error {
	var days []calendar.Day
	var gains []int64
	for day, flow := range calendar.InOrder(flows) {
		days, gains = append(days, day), append(gains, flow.In-flow.Out)
	}
	return t.Exec(ctx, "record days", t.Name, days, gains)
}
