// Package erase takes the rows that have certain values out of what is stored,
// and reads no file to do so.
//
// Package restage puts what remains of those rows in their place, as a load under
// the new rules would have.
package erase

import (
	"bytes"
	"context"
	"strings"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/months"
	"github.com/orderly/orderly/loader/internal/restage"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// Erasure is the work on some values of one column. Whoever does it holds the table's lock.
type Erasure struct {
	table  table.Table
	column config.Column
	values [][]byte

	rows   map[calendar.Day]map[int32]*candidate // by number
	orders map[order]bool                        // that have a row with one of the values

	// Lines are those on which each file holds an erased row, and Good counts the ones that no rule had dropped.
	Lines map[int64][]int64
	Good  map[int64]int64
}

// candidate is a stored row that has one of the values, or the key of a row that does.
type candidate struct {
	matches  bool
	key      string
	remains  *restage.Row
	location restage.Location
}

// order is what one file or delivery has for a key.
type order struct {
	file          int64
	delivery, key string
}

func orderOf(h stored.Holder, c *candidate) order {
	if h.Delivery != "" {
		return order{delivery: h.Delivery, key: c.key}
	}
	return order{file: h.File, key: c.key}
}

// Find looks for the rows. values are in binary form.
func Find(ctx context.Context, t table.Table, column config.Column, values [][]byte) (*Erasure, error) {
	e := &Erasure{
		table: t, column: column, values: values,
		rows: map[calendar.Day]map[int32]*candidate{}, orders: map[order]bool{}, Lines: map[int64][]int64{}, Good: map[int64]int64{},
	}
	if err := e.on("").Exec(ctx, "begin erasing"); err != nil {
		return nil, err
	}
	sink := t.Sink("orderly_erased")
	for _, value := range values {
		sink.Tuples = sink.Row(1).Bytes(value)
	}
	if err := sink.Flush(ctx); err != nil {
		return nil, err
	}
	found, err := e.candidates(ctx)
	if err != nil {
		return nil, err
	}
	attached, err := months.Attached(ctx, t)
	if err != nil {
		return nil, err
	}
	for date, candidates := range found {
		err := restage.View(ctx, t, date, func(day *restage.Day) error {
			if err := e.number(ctx, day, attached, candidates); err != nil {
				return err
			}
			e.noteOrders(day)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return e, nil
}

// on readies a statement about the column.
func (e *Erasure) on(relation string) table.Table {
	remains := make([]string, len(e.table.Config.Columns))
	for i, c := range e.table.Config.Columns {
		if remains[i] = "null"; decode.Remains(e.table.Config, c.Name) {
			remains[i] = table.Quote(c.Name)
		}
	}
	return e.table.With(table.Parts{
		Rows: relation, Name: table.Quote(e.column.Name), Type: config.Type{Kind: e.column.Type.Kind}.SQL(), Query: strings.Join(remains, ", "),
	})
}

func (e *Erasure) candidates(ctx context.Context) (map[calendar.Day][]*candidate, error) {
	found, n, keys := map[calendar.Day][]*candidate{}, len(e.table.Config.Columns), table.NewKeyReader(e.table.Config)
	return found, e.on("").Query(ctx, "rows to erase", func(f table.Fields) {
		key, _ := keys.Append(nil, f)
		remains := make(table.Fields, n)
		for i := range remains {
			remains[i] = bytes.Clone(f[i])
		}
		c := &candidate{
			matches: f.Bool(n), key: string(key),
			remains: &restage.Row{Fields: remains, Dropped: true}, location: restage.LocationOf(f[n+2:]),
		}
		found[f.Day(n+1)] = append(found[f.Day(n+1)], c)
	})
}

// number passes over a row that was put there by hand, which Finish deletes.
func (e *Erasure) number(ctx context.Context, day *restage.Day, attached months.Set, candidates []*candidate) error {
	locations := make([]restage.Location, len(candidates))
	for i, c := range candidates {
		locations[i] = c.location
	}
	numbers, err := day.Numbers(ctx, attached, locations)
	e.rows[day.Date] = map[int32]*candidate{}
	for i, number := range numbers {
		e.rows[day.Date][number] = candidates[i]
	}
	return err
}

func (e *Erasure) noteOrders(day *restage.Day) {
	if !e.table.Many {
		return
	}
	for _, h := range day.Holdings {
		for number := range h.Rows(len(day.Rows)) {
			if c := e.rows[day.Date][number]; c != nil && c.matches {
				e.orders[orderOf(h.Holder, c)] = true
			}
		}
	}
}

// erases reports whether a file loses a row, which may be no candidate at all.
func (e *Erasure) erases(h stored.Holder, c *candidate) bool {
	return c != nil && (c.matches || e.orders[orderOf(h, c)])
}
