package offer

import (
	"context"
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// A key needs ranking again only if one of its rows is touched: the row is new,
// or it is kept and gains a holder, or it loses its greatest holder to a lesser
// one. With many rows per key, so is a shown row whose new holder may have other
// rows for the key than the table has. So is a row that comes to be replaced, or
// returns (replaces.go), and some in deliveries (parts.go). The rest of a repeated
// export is not.

// dayRecord is the work on one day.
type dayRecord struct {
	*recorder
	*stored.Day
	touched []bool // by number
}

// lostTop is a row whose greatest holder was withdrawn.
type lostTop struct {
	number int32
	file   int64
}

func (r *recorder) recordDay(ctx context.Context, day *stored.Day, digests []stored.Digest, files []*markedFile) error {
	d := &dayRecord{recorder: r, Day: day, touched: make([]bool, len(day.Rows))}
	lost := d.withdraw()
	d.touchWithdrawn()
	if err := d.holdAll(ctx, digests, files); err != nil {
		return err
	}
	if err := d.findTops(ctx, lost); err != nil {
		return err
	}
	if r.table.Config.Replaces != "" {
		d.markReplaced()
		d.noteLosers(files)
	}
	if r.table.Keyed {
		d.contestCopies()
		r.noteTouched(day, d.touched)
	}
	return nil
}

func (d *dayRecord) withdraw() (lost []lostTop) {
	var file int64
	var replaced bool
	for i := range d.Rows {
		row := &d.Rows[i]
		if row.Top.File != file {
			file = row.Top.File
			_, replaced = d.Replaced[file]
		}
		if replaced {
			lost, row.Top = append(lost, lostTop{int32(i), file}), stored.Place{}
		}
	}
	return lost
}

// holdAll records what the batch's files hold. Identical rows in the parts of a
// delivery each count, except where only one row of a key can win anyway.
func (d *dayRecord) holdAll(ctx context.Context, digests []stored.Digest, files []*markedFile) error {
	regrouped := d.regroup()
	if len(files) == 0 {
		return nil
	}
	m := newMatcher(d.table, d.Day, digests, len(files[0].marks))
	for i, file := range files {
		if i == 0 || m.lastWins || !file.SameUnit(files[i-1].Holder) {
			m.beginUnit()
			if d.table.Keeps && !m.lastWins {
				siblings, err := d.siblings(ctx, file.Delivery, regrouped)
				if err != nil {
					return err
				}
				m.take(siblings)
			}
		}
		if err := d.hold(file, m); err != nil {
			return err
		}
	}
	if !d.table.Keeps {
		d.noteOverlaps(m)
	}
	m.save(d.Days)
	return nil
}

// hold records what a file holds.
func (d *dayRecord) hold(file *markedFile, m *matcher) error {
	entries, touchesAll := m.match(file.marks), d.touchesAll(file.id)
	d.touched = append(d.touched, make([]bool, len(d.Rows)-len(d.touched))...)
	copies, sent := stored.NewCopies(file.id), false
	offerer := d.offerer[file.id]
	file.entries = entries
	for i, entry := range entries {
		mark, row := &file.marks[i], &d.Rows[entry.Number]
		isNew := row.Where == stored.Staged && row.Offers == 0
		switch {
		case isNew && !mark.Sent:
			return table.ErrStartOver
		case isNew:
			row.Siblings, d.touched[entry.Number] = mark.Run, touchesAll
		case touchesAll || d.mayChangeWinner(row, mark):
			d.touched[entry.Number] = true
		}
		if mark.Sent {
			sent = true
			copies.Add(entry.Number, mark)
			d.noteCopy(file, mark, row, isNew)
		}
		if d.Witness.Seeking() {
			d.noteMeeting(row, file.id)
		}
		d.offer(row, stored.Place{File: file.id, Line: entry.Line})
		row.Offerer = max(row.Offerer, offerer)
		row.Refresh = row.Refresh || file.Cleared
	}
	if len(entries) > 0 || d.Date == table.NoDay && d.table.Config.Replaces == config.ReplacesTable {
		d.holdings.Add(d.Date, stored.Holding{Holder: file.Holder, Packed: stored.Pack(entries)})
	}
	if sent {
		d.Copies[d.Date] = append(d.Copies[d.Date], copies)
	}
	return nil
}

// offer gives a row a holder.
func (d *dayRecord) offer(row *stored.Row, place stored.Place) {
	if d.order.Compare(place, row.Top) > 0 {
		row.Top = place
	}
	row.Offers++
	row.Reheld = row.Reheld || row.Label.File == place.File
}

// mayChangeWinner is for a stored row that gains a holder.
func (d *dayRecord) mayChangeWinner(row *stored.Row, mark *stored.Mark) bool {
	if row.Where == stored.Kept || !d.table.Many {
		return row.Where == stored.Kept
	}
	return mark.Run == 0 || mark.Run != row.Siblings
}

// noteCopy takes in what the rules said of a row that was sent, and whether its key needs a look.
func (d *dayRecord) noteCopy(file *markedFile, mark *stored.Mark, row *stored.Row, isNew bool) {
	row.Dropped = d.Staged.Dropped.Has(file.id, mark.ID())
	row.Passed = !row.Dropped && !d.Staged.Warned.Has(file.id, mark.ID())
	// Of a file that is loaded in full, it is not taken on trust that a shown row is still there.
	if !d.table.Keyed || !isNew && !file.Cleared && !file.Whole {
		return
	}
	if mark.Repeat || row.Dropped {
		d.Contested.Add(file.id, mark.ID())
	} else {
		d.Arriving.Add(file.id, mark.ID())
	}
}

// findTops looks among the other files for the greatest holders of the rows
// that lost theirs.
func (d *dayRecord) findTops(ctx context.Context, lost []lostTop) error {
	var from, to int64 // they come in runs
	var keepsRank bool
	lost = slices.DeleteFunc(lost, func(l lostTop) bool {
		if top := d.Rows[l.number].Top.File; l.file != from || top != to {
			from, to, keepsRank = l.file, top, top != 0 && d.keepsRank(l.file, top)
		}
		return keepsRank
	})
	if len(lost) == 0 || !d.table.Keeps { // else no other file holds them
		return nil
	}
	sought := make([]bool, len(d.Rows))
	for _, l := range lost {
		sought[l.number], d.touched[l.number] = true, true
	}
	holdings, err := stored.Holdings(ctx, d.table, d.Date, nil)
	for left := len(lost); left > 0 && len(holdings) > 0; holdings = holdings[1:] {
		for number, place := range holdings[0].Rows(len(d.Rows)) {
			if !sought[number] {
				continue
			}
			if row := &d.Rows[number]; d.order.Compare(place, row.Top) > 0 {
				row.Top = place
			}
			sought[number], left = false, left-1
		}
	}
	return err
}

// keepsRank reports whether no file outside the batch can stand between a row's old top and its new.
func (d *dayRecord) keepsRank(from, to int64) bool {
	was, is := d.order[from], d.order[to]
	return !d.moves(from) && (is.File >= was.File || is.Unit == was.Unit && !d.partial[d.before[from].Delivery])
}

// contestCopies has the keys of touched rows read from the stage, where they have a copy there.
func (d *dayRecord) contestCopies() {
	if !slices.Contains(d.touched, true) {
		return
	}
	for _, copies := range d.Copies[d.Date] {
		for number, staged := range copies.Rows(len(d.Rows)) {
			if d.touched[number] {
				d.Contested.Add(staged.File, staged.ID)
				d.InFresh, d.touched[number] = true, d.Rows[number].Where == stored.Kept
			}
		}
	}
}

// noteTouched lists the touched rows for Rank to look up.
func (r *recorder) noteTouched(day *stored.Day, touched []bool) {
	files := map[int64]bool{}
	for number, row := range day.Rows {
		switch {
		case !touched[number]:
		case row.Where == stored.Shown:
			files[row.Label.File] = true
			r.touched.Tuples = r.touched.Row(4).Day(day.Date).Int8(row.Label.File).Int8(row.Label.Line).Null()
		case row.Where == stored.Kept:
			r.TouchedKept = true
			r.touched.Tuples = r.touched.Row(4).Day(day.Date).Null().Null().Int4(int32(number))
		}
	}
	if len(files) > 0 {
		r.TouchedShown[day.Date] = slices.Collect(maps.Keys(files))
	}
}
