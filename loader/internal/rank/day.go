package rank

import (
	"context"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/evidence"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/offer"
	"github.com/orderly/orderly/loader/internal/table"
)

// differ completes a Difference, a day at a time.
type differ struct {
	*Difference
	offers *offer.Offers
	table  table.Table

	// Of the day at hand; the last three are by number.
	day        *index.Day
	changes    []offer.Change
	fates      []evidence.Fate
	countedFor []int32
}

// ranked counts the verdicts on one stored row. There is at most one, except with `each`, where each element has
// its own.
type ranked struct{ rows, inTable, wins, staying int32 }

func (r *ranked) add(v verdict) {
	r.rows++
	if v.inTable {
		r.inTable++
	}
	if v.wins {
		r.wins++
	}
	if v.keyStays {
		r.staying++
	}
}

// settleDay lists the moves of a day's unranked rows, and brings the index in line with all of them.
func (d *differ) settleDay(ctx context.Context, date calendar.Day, verdicts []verdict, files index.Files) error {
	d.day = d.Days.Get(date)
	rows := d.day.Rows
	d.changes = d.offers.Changes[date].ByNumber(len(rows), d.changes)
	d.fates = slices.Grow(d.fates[:0], len(rows))[:len(rows)]
	slices.SortFunc(verdicts, func(a, b verdict) int { return int(a.number - b.number) })

	var inserted int64
	left := verdicts
	for number := range rows {
		var r ranked
		for ; len(left) > 0 && int(left[0].number) == number; left = left[1:] {
			r.add(left[0])
		}
		row := &rows[number]
		visible := row.Visible
		switch change := d.changes[number]; {
		case change.IsStaged():
			visible = d.settleStaged(row, r)
			inserted += int64(visible)
		case change != 0 || r.rows > 0:
			visible = d.settleStored(row, r)
		}
		d.fates[number] = evidence.Fate{Visible: visible, Staying: r.staying}
	}
	d.Inserted[date] = inserted

	outcome := evidence.Outcome{Day: d.day, Fates: d.fates, Keyed: d.table.Keyed}
	if err := d.offers.Witness.NoteDay(ctx, d.table, outcome, files, d.offers.Withdrawn[date]); err != nil {
		return err
	}
	d.countUnchanged()
	d.updateRows(verdicts)
	d.Days.Put(d.day)
	return nil
}

// settleStaged returns how many of a row's rows are to be visible. One that has met no candidate wins.
func (d *differ) settleStaged(row *index.Row, r ranked) (visible int32) {
	unranked := row.Size - r.rows
	if row.MayBeVisible() {
		return r.wins + unranked
	}
	switch {
	case unranked > 0 && row.Remembered:
		d.move(row, Staged, Out)
	case unranked > 0:
		d.move(row, Staged, supersededLocation(d.table, row.Replaced))
	}
	return 0
}

// settleStored is settleStaged for a row that is stored already. With a key, it stays where it is unless it was ranked.
func (d *differ) settleStored(row *index.Row, r ranked) (visible int32) {
	unrankedVisible := max(row.Visible-r.inTable, 0)
	unrankedSuperseded := row.Superseded() - (r.rows - r.inTable)
	switch {
	case row.Remembered:
		if unrankedVisible > 0 {
			d.move(row, Table, Out)
		}
		if unrankedSuperseded > 0 && d.table.Keyed && !isOut(&d.table, row.Replaced) {
			d.move(row, Superseded, Out)
		}
		return 0
	case row.Orphaned:
		if unrankedVisible > 0 {
			d.TableDeletion.add(d.day, row)
		}
		if unrankedSuperseded > 0 {
			d.SupersededDeletion.add(d.day, row)
		}
		return 0
	case !row.MayBeVisible():
		if unrankedVisible > 0 {
			d.move(row, Table, supersededLocation(d.table, row.Replaced))
		}
		return 0
	case !d.table.Keyed && unrankedSuperseded > 0:
		d.move(row, Superseded, Table)
		return row.Size
	}
	return min(r.wins+unrankedVisible, row.Size)
}

func (s Deletion) add(day *index.Day, row *index.Row) {
	s.Days[day.Date] = true
	s.Files[day.Origin(row).File] = true
}

func (d *differ) move(row *index.Row, from, to Location) {
	route := Route{From: from, To: to, Month: table.NoDay}
	if d.Unranked[route] == nil {
		d.Unranked[route] = index.NewSet(d.table)
	}
	d.Unranked[route].Add(d.day, row)
}

// countUnchanged counts the rows of the staged files that are visible without being written for them. A row counts
// once for every such file that contains it, except for the first if it is written.
func (d *differ) countUnchanged() {
	rows := d.day.Rows
	d.countedFor = append(d.countedFor[:0], make([]int32, len(rows))...)
	for i, m := range d.offers.Joined[d.day.Date] {
		if d.Staged.Files[m.ID] == nil {
			continue
		}
		for number := range m.Rows(len(rows)) {
			visible := d.fates[number].Visible
			switch last := d.countedFor[number]; {
			case last == int32(i+1): // with one row per key, a file may have it on several lines
			case last != 0:
				d.Unchanged += int64(visible)
			case !d.changes[number].IsStaged():
				d.Unchanged += int64(min(visible, rows[number].Visible))
			}
			d.countedFor[number] = int32(i + 1)
		}
	}
}

// updateRows has the day's rows say what becomes of them, and tells the deletions which to spare.
func (d *differ) updateRows(verdicts []verdict) {
	rows := d.day.Rows
	for _, v := range verdicts {
		if v.wins && !v.isRecord {
			rows[v.number].Siblings = v.siblings
		}
	}
	deletesVisible := d.TableDeletion.Days[d.day.Date]
	deletesSuperseded := d.SupersededDeletion.Days[d.day.Date]
	for number := range rows {
		row := &rows[number]
		row.Visible = d.fates[number].Visible
		if row.Orphaned && !row.Remembered {
			*row = index.Row{}
		}
		if d.changes[number].IsStaged() {
			continue
		}
		if deletesVisible && row.Visible > 0 {
			d.TableDeletion.Staying.Add(d.day, row)
		}
		if deletesSuperseded && row.Superseded() > 0 {
			d.SupersededDeletion.Staying.Add(d.day, row)
		}
	}
}
