// Package erase takes the rows that have certain values out of what is stored,
// and reads no file to do so.
//
// Package restage puts what remains of those rows in their place, as a load under
// the new rules would have.
package erase

import (
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/restage"
	"github.com/orderly/orderly/loader/internal/table"
)

// Erasure is the work on some values of one column. Whoever does it holds the table's lock.
type Erasure struct {
	table  table.Table
	column config.Column
	values [][]byte
	days   []calendar.Day // yet to be staged
	orders map[order]bool // that have a row with one of the values, with many rows per key

	// Lines are those on which each file has an erased row, and Good counts the ones that no rule had dropped.
	Lines map[int64][]int64
	Good  map[int64]int64
	Count int64 // of those lines, in the files that count
}

// order is what one file or delivery has for a key.
type order struct {
	file          int64
	delivery, key string
}

func (e *Erasure) orderOf(file *index.File, row *restage.Row) order {
	key, _ := table.NewKeyReader(e.table.Config).Append(nil, row.Values)
	if file.Delivery != "" && !file.Former {
		return order{delivery: file.Delivery, key: string(key)}
	}
	if file.Delivery != "" { // the former contents of its parts count as one
		return order{file: -1, delivery: file.Delivery, key: string(key)}
	}
	return order{file: file.ID, key: string(key)}
}

// Find looks for the rows that have one of the values in the column. values are in binary form.
func Find(ctx context.Context, t table.Table, column config.Column, values [][]byte) (e *Erasure, err error) {
	e = &Erasure{table: t, column: column, values: values, orders: map[order]bool{}, Lines: map[int64][]int64{}, Good: map[int64]int64{}}
	if err := e.on("").Exec(ctx, "begin erasing"); err != nil {
		return nil, err
	}
	sink := t.On("orderly_erased").Sink("copy whole rows")
	for _, value := range values {
		sink.Tuples = sink.Row(1).Bytes(value)
	}
	if err := sink.Flush(ctx); err != nil {
		return nil, err
	}
	if err := e.on("").Exec(ctx, "list erased keys"); err != nil {
		return nil, err
	}
	e.days, err = table.Column[calendar.Day](ctx, e.on(""), "days to erase from")
	if err != nil || !t.Many {
		return e, err
	}
	return e, e.eachDay(ctx, e.days, func(day *restage.Day) error {
		e.noteOrders(day)
		return nil
	})
}

// on readies a statement about the column.
func (e *Erasure) on(relation string) table.Table {
	return e.table.With(table.Parts{Rows: relation, Name: table.Quote(e.column.Name), Type: config.Type{Kind: e.column.Type.Kind}.SQL()})
}

// eachDay visits the rows that have one of the values, which are flagged, and the others that have their keys.
func (e *Erasure) eachDay(ctx context.Context, dates []calendar.Day, visit func(*restage.Day) error) error {
	search := restage.Search{Where: e.on("").SQL("_may be erased"), Flag: e.on("").SQL("_is erased")}
	return index.EachDay(ctx, e.table, dates, func(stored *index.Day) error {
		day, err := restage.Load(ctx, e.table, stored, search)
		if err != nil {
			return err
		}
		return visit(day)
	})
}

func (e *Erasure) noteOrders(day *restage.Day) {
	for _, m := range day.Memberships {
		for number := range m.Rows(len(day.Rows)) {
			for _, row := range day.Found[number] {
				if row.Flagged {
					e.orders[e.orderOf(m.File, row)] = true
				}
			}
		}
	}
}

// Done reports whether every day has been staged.
func (e *Erasure) Done() bool { return len(e.days) == 0 }

// Stage fills empty temp output with the next few days.
func (e *Erasure) Stage(ctx context.Context, o restage.Output) error {
	stageDay := func(day *restage.Day) error { return day.Stage(ctx, o, e.edit) }
	for !e.Done() && !o.Full() {
		if err := e.eachDay(ctx, e.days[:1], stageDay); err != nil {
			return err
		}
		e.days = e.days[1:]
	}
	return nil
}

// edit is a restage.Edit. With a key, an erased row leaves enough behind to go on competing, unless that would
// include the value.
func (e *Erasure) edit(file *index.File, line int64, row *restage.Row) *restage.Row {
	cfg := e.table.Config.SourceOf(file.Path)
	if !row.Flagged && !e.orders[e.orderOf(file, row)] {
		return row
	}
	e.Lines[file.ID] = append(e.Lines[file.ID], line)
	if !file.Former {
		e.Count++
	}
	if !row.Dropped {
		e.Good[file.ID]++
	}
	valueWouldRemain := row.Flagged && decode.SurvivesErasure(cfg, e.column.Name)
	if !e.table.Keyed || valueWouldRemain {
		return nil
	}
	return row.Remains(cfg)
}
