package loader

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/offer"
	"github.com/orderly/orderly/loader/internal/rank"
)

// Spare returns those of the groups of stored files that no row seems to need, and about how many rows only they have. A file is needed
// for a row that is visible, or is dropped and so may cancel an order, if it is that row's best source and no file outside the groups has it.
func (t *Table) Spare(ctx context.Context, tx pgx.Tx, groups [][]int64) (spare [][]int64, rows int64, err error) {
	named, inGroup := t.named(tx), map[int64]bool{}
	for _, id := range slices.Concat(groups...) {
		inGroup[id] = true
	}
	dates, err := index.AllDays(ctx, named)
	if err != nil {
		return nil, 0, err
	}
	isNeeded, only := map[int64]bool{}, map[int64]int64{}
	err = index.EachDay(ctx, named, dates, func(day *index.Day) error {
		memberships, err := index.Memberships(ctx, named, day.Date, nil)
		othersHave := make([]bool, len(day.Rows))
		for _, m := range slices.DeleteFunc(memberships, func(m index.Membership) bool { return inGroup[m.ID] }) {
			for number := range m.Rows(len(day.Rows)) {
				othersHave[number] = true
			}
		}
		for number := range day.Rows {
			switch row := &day.Rows[number]; {
			case row.Size == 0 || row.Orphaned || othersHave[number]:
			case row.Visible > 0 || row.Dropped && !row.Replaced:
				isNeeded[day.Best(row).File] = true
			default:
				only[day.Best(row).File] += int64(row.Size)
			}
		}
		return err
	})
	spare = slices.DeleteFunc(slices.Clone(groups), func(ids []int64) bool {
		return slices.ContainsFunc(ids, func(id int64) bool { return isNeeded[id] })
	})
	for _, id := range slices.Concat(spare...) {
		rows += only[id]
	}
	return spare, rows, err
}

// Unused returns those files of the groups whose removal changes no row of the table. It tries that
// out, since a file may also matter by what it replaces. The caller holds the table's lock.
func (t *Table) Unused(ctx context.Context, tx pgx.Tx, groups [][]int64) (unused []int64, err error) {
	spare, _, err := t.Spare(ctx, tx, groups)
	for trials := [][][]int64{spare}; err == nil && len(trials) > 0; {
		next := trials[0]
		trials = trials[1:]
		var matters bool
		switch matters, err = t.matter(ctx, tx, slices.Concat(unused, slices.Concat(next...))); {
		case !matters:
			unused = append(unused, slices.Concat(next...)...)
		case len(next) > 1:
			trials = slices.Insert(trials, 0, next[:len(next)/2], next[len(next)/2:])
		}
	}
	return unused, err
}

// matter reports whether withdrawing the files would change the table.
func (t *Table) matter(ctx context.Context, tx pgx.Tx, files []int64) (matter bool, err error) {
	withdrawal := Withdrawal{Files: map[int64][]calendar.Day{}}
	for _, id := range files {
		withdrawal.Files[id] = nil
	}
	err = pg.Rehearse(ctx, tx, func(tx pgx.Tx) error {
		s, err := t.Stage(ctx, tx)
		if err != nil {
			return err
		}
		offers, err := offer.Record(ctx, s.output, withdrawal)
		if err != nil {
			return err
		}
		difference, err := rank.Work(ctx, offers)
		matter = err == nil && difference.ChangesTable()
		return err
	})
	return matter, err
}

// NoteUnused records how many rows Spare has counted, for `status`.
func (t *Table) NoteUnused(ctx context.Context, tx pgx.Tx, rows int64) error {
	named := t.named(tx)
	return named.Exec(ctx, "note unused rows", named.Name, rows)
}
