// Package restage changes stored rows, and reads no file to do so.
//
// It stages again what the files hold on a day, as a load would have if they had
// the changed rows: a mark for every row, and the values of those that change.
// Offer, Rank and Apply then do as they always do. The caller holds the table's lock.
package restage

import (
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/months"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// Day is the stored rows of one day, and the files that hold them.
type Day struct {
	*stored.Day
	Holdings []stored.Holding

	table table.Table
	days  *stored.Days
}

// View lends out a day.
func View(ctx context.Context, t table.Table, date calendar.Day, view func(*Day) error) error {
	days := stored.NewDays(t)
	if err := days.Load(ctx, []calendar.Day{date}); err != nil {
		return err
	}
	holdings, err := stored.Holdings(ctx, t, date, nil)
	if err != nil {
		return err
	}
	return days.View(date, func(day *stored.Day) error {
		return view(&Day{Day: day, Holdings: holdings, table: t, days: days})
	})
}

// Location is where a statement has found a stored row.
type Location struct {
	label  stored.Place // if it is shown
	tid    table.TID
	number int32 // if it is kept
}

// LocationOf reads the fields _file_id, _line, _tid and _number.
func LocationOf(f table.Fields) Location {
	if f[3] != nil {
		return Location{number: f.Int4(3)}
	}
	return Location{label: stored.Place{File: f.Int8(0), Line: f.Int8(1)}, tid: f.TID(2), number: stored.NoNumber}
}

// Numbers returns that of each row, or stored.NoNumber if it was put there by hand.
func (d *Day) Numbers(ctx context.Context, attached months.Set, rows []Location) (numbers []int32, err error) {
	var labels []stored.Place
	for _, row := range rows {
		if row.number == stored.NoNumber {
			labels = append(labels, row.label)
		}
	}
	var shown stored.Labels
	if month := attached[d.Date.Month()]; month != nil && len(labels) > 0 {
		if shown, err = d.days.Find(ctx, d.Day, month.Rows(d.table), labels); err != nil {
			return nil, err
		}
	}
	for _, row := range rows {
		if row.number == stored.NoNumber {
			row.number = shown.Number(row.label, row.tid)
		}
		numbers = append(numbers, row.number)
	}
	return numbers, nil
}
