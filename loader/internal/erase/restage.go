package erase

import (
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/restage"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/stored"
)

// Done reports whether every day has been staged.
func (e *Erasure) Done() bool { return len(e.rows) == 0 }

// Stage fills empty temp output with the next few days.
func (e *Erasure) Stage(ctx context.Context, o *stage.Output) error {
	for _, date := range calendar.Days(e.rows) {
		if restage.Full(o) {
			break
		}
		if err := restage.View(ctx, e.table, date, func(day *restage.Day) error { return e.stageDay(ctx, o, day) }); err != nil {
			return err
		}
		delete(e.rows, date)
	}
	return nil
}

func (e *Erasure) stageDay(ctx context.Context, o *stage.Output, day *restage.Day) error {
	candidates := e.rows[day.Date]
	var remains []*restage.Row
	for _, c := range candidates {
		remains = append(remains, c.remains)
	}
	valueWouldRemain := decode.Remains(e.table.Config, e.column.Name)
	return day.Stage(ctx, o, remains, func(h stored.Holder, number int32, line int64) (*restage.Row, bool) {
		c := candidates[number]
		if !e.erases(h, c) {
			return nil, false
		}
		e.Lines[h.File] = append(e.Lines[h.File], line)
		if !day.Rows[number].Dropped {
			e.Good[h.File]++
		}
		leavesNothing := !e.table.Keyed || c.matches && valueWouldRemain // the rest of its order does not have the value
		return c.remains, leavesNothing
	})
}
