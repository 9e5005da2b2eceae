package offer

import (
	"context"
	"slices"

	"github.com/orderly/orderly/loader/internal/index"
)

// joinFormer records what a staged former content has. It is no source of any row.
func (d *dayRecord) joinFormer(file matchedFile) {
	members := index.NewMembers()
	hasRows := false
	for m := range file.matches() {
		d.changes[m.number] |= d.takeCopy(file, m)
		if m.added {
			row := &d.Rows[m.number]
			d.SetBest(row, index.Place{File: file.ID, Line: m.line}) // only so that scopesOn can tell which source it is of
			row.Orphaned = true
		}
		members.Add(m.number, m.line)
		hasRows = true
	}
	if hasRows || d.isSnapshot(file) {
		d.formers[d.Date] = append(d.formers[d.Date], members.Of(file.File.File))
	}
}

// remember has the orphaned rows stay for as long as some former content has them.
func (d *dayRecord) remember(ctx context.Context) error {
	for _, m := range d.Withdrawn[d.Date] {
		if d.Withdrawal.Remembered[m.ID] {
			d.formers[d.Date] = append(d.formers[d.Date], m)
		}
	}
	anyNewOrphan := slices.ContainsFunc(d.Rows, func(row index.Row) bool { return row.Orphaned && !row.Remembered })
	mayChange := anyNewOrphan || slices.Contains(d.daysOfFormers, d.Date)
	if d.table.Auditing || !mayChange {
		return nil
	}
	earlier, err := index.FormerMemberships(ctx, d.table, d.Date)
	if err != nil {
		return err
	}
	isNeeded := make([]bool, len(d.Rows))
	for _, m := range slices.Concat(earlier, d.formers[d.Date]) {
		for number := range m.Rows(len(d.Rows)) {
			isNeeded[number] = true
		}
	}
	for number := range d.Rows {
		row := &d.Rows[number]
		if row.Remembered && !isNeeded[number] {
			d.changes[number] |= Forgotten
		}
		row.Remembered = row.Orphaned && isNeeded[number]
	}
	return nil
}
