package offer

import (
	"context"
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// A delivery whose parts are all in the batch is recorded like one file. Two
// things are new with deliveries: a batch may have only some of the parts, and a
// file may move to another delivery, which changes the rank of all that it holds.

// withdrawFiles deletes what the replaced files held.
func (r *recorder) withdrawFiles(ctx context.Context) error {
	err := stored.Withdraw(ctx, r.table, slices.Collect(maps.Keys(r.Replaced)), slices.Collect(maps.Keys(r.Staged.Only)), func(day calendar.Day, h stored.Holding) {
		r.before[h.File] = h.Holder
		r.Withdrawn[day] = append(r.Withdrawn[day], stored.Holding{Holder: stored.Holder{File: h.File}, Packed: h.Packed})
	})
	if err != nil {
		return err
	}
	for id, file := range r.Staged.Files {
		r.after[id] = file.Holder
	}
	for id, position := range r.Staged.Regrouped {
		if h, holds := r.before[id]; holds {
			h.Delivery, h.Rank = position.Delivery, position.Rank
			r.after[id] = h
		}
	}
	return r.findPartial(ctx)
}

// findPartial finds the deliveries of which the batch has only some parts.
func (r *recorder) findPartial(ctx context.Context) error {
	names := map[string]bool{}
	for _, holders := range []map[int64]stored.Holder{r.before, r.after} {
		for _, h := range holders {
			names[h.Delivery] = true
		}
	}
	if delete(names, ""); len(names) == 0 {
		return nil
	}
	partial, err := table.Column[string](ctx, r.table, "deliveries that hold rows", r.table.Name, slices.Collect(maps.Keys(names)))
	for _, name := range partial {
		r.partial[name] = true
	}
	return err
}

// moves reports whether a file comes to rank elsewhere.
func (r *recorder) moves(file int64) bool {
	before, was := r.before[file]
	after, is := r.after[file]
	return was && is && before != after
}

// touchesAll reports whether any row that a file held or holds may have another winner.
// With many rows per key, a part can make its delivery lead an order whose other rows it lacks.
func (r *recorder) touchesAll(file int64) bool {
	return r.moves(file) || r.table.Many && (r.partial[r.before[file].Delivery] || r.partial[r.after[file].Delivery])
}

// touchWithdrawn is for the rows whose lesser holders matter; see package rank.
func (d *dayRecord) touchWithdrawn() {
	for _, h := range d.Withdrawn[d.Date] {
		all, keptMatter := d.touchesAll(h.File), d.table.Many && d.table.ByDay
		if !all && !keptMatter {
			continue
		}
		for number := range h.Rows(len(d.Rows)) {
			if row := &d.Rows[number]; all || row.Where == stored.Kept && !row.Replaced {
				d.touched[number] = true
			}
		}
	}
}

// regroup records again what the files held that come to rank elsewhere, unread.
func (d *dayRecord) regroup() (holdings []stored.Holding) {
	for _, h := range d.Withdrawn[d.Date] {
		if _, joins := d.Staged.Regrouped[h.File]; joins {
			h.Holder = d.after[h.File]
			for number, place := range h.Rows(len(d.Rows)) {
				d.offer(&d.Rows[number], place)
			}
			d.holdings.Add(d.Date, h)
			holdings = append(holdings, h)
		}
	}
	return holdings
}

// siblings returns what the parts of a delivery hold that the batch does not read.
func (d *dayRecord) siblings(ctx context.Context, delivery string, regrouped []stored.Holding) (holdings []stored.Holding, err error) {
	if d.partial[delivery] {
		holdings, err = stored.HoldingsOf(ctx, d.table, d.Date, delivery)
	}
	for _, h := range regrouped {
		if delivery != "" && h.Delivery == delivery {
			holdings = append(holdings, h)
		}
	}
	return holdings, err
}
