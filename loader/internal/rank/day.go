package rank

import (
	"context"
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/evidence"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// moveRows lists the moves of one day's rows, and brings their records in line.
func (d *differ) moveRows(ctx context.Context, day *stored.Day) error {
	p := policy{keyless: !d.table.Keyed}
	d.findFates(day, p)
	if d.labels == DistinctLabels && !d.table.Each && shareLabels(d.fates) {
		p.winning = true
		d.findFates(day, p)
	}
	if err := d.showWitness(ctx, day); err != nil {
		return err
	}
	swept := d.sweepDay(day)
	if err := d.locate(ctx, day, swept); err != nil {
		return err
	}
	d.listSurplus(day)

	var in int64
	for i := range day.Rows {
		row, f := &day.Rows[i], d.fates[i]
		if d.moveRow(day.Date, int32(i), row, swept) {
			in++
		}
		d.count(row, f)
		if row.Winner != (stored.Place{}) {
			row.Siblings = row.WinsAmong
		}
		if row.Where, row.Label = f.to, f.label; f.to == stored.Nowhere {
			*row = stored.Row{}
		}
	}
	d.out.In[day.Date] = in
	return nil
}

// showWitness shows it what is to become of a day's rows.
func (d *differ) showWitness(ctx context.Context, day *stored.Day) error {
	outcome := evidence.Outcome{Day: day, Keyed: d.table.Keyed, Shows: func(number int) bool { return d.fates[number].to == stored.Shown }}
	for _, h := range d.Withdrawn[day.Date] {
		d.Witness.NoteWithdrawn(outcome, h)
	}
	d.Witness.NoteShares(outcome, d.Holders)
	for _, start := range d.Starts {
		if start.Day != day.Date {
			continue
		}
		if err := d.Witness.NoteCut(ctx, d.table, outcome, start, d.Holders); err != nil {
			return err
		}
	}
	return nil
}

// findFates fills copies and fates. Of several staged copies of a row it takes the first.
func (d *differ) findFates(day *stored.Day, p policy) {
	d.copies = append(d.copies[:0], make([]stored.Copy, len(day.Rows))...)
	for _, copies := range d.Copies[day.Date] {
		for number, staged := range copies.Rows(len(day.Rows)) {
			if d.copies[number].File == 0 {
				d.copies[number] = staged
			}
		}
	}
	d.fates = d.fates[:0]
	reloaded := d.Staged.Only == nil || d.Staged.Only[day.Date]
	var file int64
	var replaced bool
	for i := range day.Rows {
		row := &day.Rows[i]
		if reloaded && row.Label.File != file {
			file = row.Label.File
			_, replaced = d.Replaced[file]
		}
		d.fates = append(d.fates, fateOf(row, circumstances{copy: d.copies[i].Place, replaced: replaced}, p))
	}
}

func shareLabels(fates []fate) bool {
	seen := make(map[stored.Place]bool, len(fates))
	for _, f := range fates {
		if f.to == stored.Shown {
			if seen[f.label] {
				return true
			}
			seen[f.label] = true
		}
	}
	return false
}

// sweepDay returns the files that no row of the day goes on naming.
func (d *differ) sweepDay(day *stored.Day) map[int64]bool {
	swept, named := map[int64]bool{}, map[int64]bool{}
	for _, file := range d.out.Swept[day.Date] {
		swept[file] = true
	}
	var left, stays int64 // the last of each, as they come in runs
	for i, f := range d.fates {
		if row := &day.Rows[i]; f.to == stored.Shown && !f.written {
			if f.label.File != stays {
				stays, named[f.label.File] = f.label.File, true
			}
		} else if row.Where == stored.Shown && row.Label.File != left {
			left, swept[row.Label.File] = row.Label.File, true
		}
	}
	maps.DeleteFunc(swept, func(file int64, _ bool) bool { return named[file] })
	if d.out.Swept[day.Date] = slices.Sorted(maps.Keys(swept)); len(swept) == 0 {
		delete(d.out.Swept, day.Date)
	}
	return swept
}

// departure returns the move that a row's stored copy needs, if any.
func (d *differ) departure(number int32, row *stored.Row, swept map[int64]bool) (m move, needed bool) {
	f := d.fates[number]
	if row.Where == stored.Nowhere || row.Where == stored.Staged || f.to == row.Where && !f.written && f.label == row.Label {
		return m, false
	}
	m = move{
		from: row.Where, label: row.Label, tid: row.TID, fate: f, relabels: f.to == stored.Shown && !f.written,
		number: number, dropped: row.Dropped, enters: row.Where != stored.Shown,
	}
	if f.written && d.copies[number].File != 0 {
		m.to = stored.Nowhere
	}
	return m, m.to != stored.Nowhere || !swept[row.Label.File]
}

// locate finds the ctid of each row that is to move and shares its label.
func (d *differ) locate(ctx context.Context, day *stored.Day, swept map[int64]bool) error {
	var labels []stored.Place
	var sought []int32
	for i := range day.Rows {
		if row := &day.Rows[i]; row.Where == stored.Shown && row.TID == 0 {
			if _, needed := d.departure(int32(i), row, swept); needed {
				labels, sought = append(labels, row.Label), append(sought, int32(i))
			}
		}
	}
	month := d.Staged.Months[day.Date.Month()]
	if len(labels) == 0 || month == nil {
		return nil
	}
	found, err := d.Days.Find(ctx, day, month.Rows(d.table), labels)
	for _, number := range sought {
		if row := &day.Rows[number]; found.Shares(row.Label) {
			row.TID = table.Absent // if it was deleted by hand, its label must not take the others
		}
	}
	for number, tid := range found.Shared() {
		day.Rows[number].TID = tid
	}
	return err
}

// moveRow lists the moves of one row, and reports whether a staged copy goes in as it stands.
func (d *differ) moveRow(day calendar.Day, number int32, row *stored.Row, swept map[int64]bool) bool {
	if m, needed := d.departure(number, row, swept); needed {
		m.day = day
		d.moves.add(m)
	}
	f, staged := d.fates[number], d.copies[number]
	switch {
	case !f.written || staged.File == 0:
	case f.to != stored.Shown || f.label != staged.Place:
		d.moves.add(move{from: stored.Staged, day: day, label: stagedAs(staged), fate: f, number: number, dropped: row.Dropped, enters: row.Where != stored.Shown})
	default:
		d.out.Inserted.Add(staged.File, staged.ID)
		if row.Where != stored.Shown {
			d.out.Entering.Add(staged.File, staged.ID)
		}
		return true
	}
	return false
}

func (d *differ) listSurplus(day *stored.Day) {
	if d.Staged.Fresh[day.Date.Month()] == nil {
		return
	}
	for _, copies := range d.Copies[day.Date] {
		for number, staged := range copies.Rows(len(day.Rows)) {
			if staged != d.copies[number] || !d.fates[number].written {
				d.out.Surplus.Add(staged.File, staged.ID)
			}
		}
	}
}

func (d *differ) count(row *stored.Row, f fate) {
	switch {
	case f.to != stored.Shown || row.Offers == 0:
	case f.written:
		d.out.Unchanged += int64(row.Offers) - 1
	default:
		d.out.Unchanged += int64(row.Offers)
	}
}
