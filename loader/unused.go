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

// SeeminglyUnused returns those of the groups of stored files that no row seems to need, and about how many rows only they
// have. A row needs its best source if no file outside the groups contains it, and it is either visible, or
// dropped and so may cancel an order.
func (t *Table) SeeminglyUnused(ctx context.Context, tx pgx.Tx, groups [][]int64) (spare [][]int64, rows int64, err error) {
	named := t.named(tx)
	inGroup := map[int64]bool{}
	for _, id := range slices.Concat(groups...) {
		inGroup[id] = true
	}
	dates, err := index.AllDays(ctx, named)
	if err != nil {
		return nil, 0, err
	}
	isNeeded := map[int64]bool{}
	only := map[int64]int64{} // by file, the rows that would go with it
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
	spare, _, err := t.SeeminglyUnused(ctx, tx, groups)
	if err != nil {
		return nil, err
	}
	return t.addUnused(ctx, tx, nil, spare)
}

// addUnused returns the files that are known to be unused, and those of the groups that can go with them.
// It tries all the groups at once, and if that changes the table, each half in turn.
func (t *Table) addUnused(ctx context.Context, tx pgx.Tx, unused []int64, groups [][]int64) ([]int64, error) {
	all := slices.Concat(unused, slices.Concat(groups...))
	matter, err := t.matter(ctx, tx, all)
	switch {
	case err != nil:
		return nil, err
	case !matter:
		return all, nil
	case len(groups) <= 1:
		return unused, nil
	}
	half := len(groups) / 2
	if unused, err = t.addUnused(ctx, tx, unused, groups[:half]); err != nil {
		return nil, err
	}
	return t.addUnused(ctx, tx, unused, groups[half:])
}

// matter reports whether withdrawing the files would change the table.
func (t *Table) matter(ctx context.Context, tx pgx.Tx, files []int64) (matter bool, err error) {
	withdrawal := Withdrawal{Files: map[int64][]calendar.Day{}}
	for _, id := range files {
		withdrawal.Files[id] = nil
	}
	err = pg.WithRollback(ctx, tx, func(tx pgx.Tx) error {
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

// NoteUnused records how many rows SeeminglyUnused has counted, for `status`.
func (t *Table) NoteUnused(ctx context.Context, tx pgx.Tx, rows int64) error {
	named := t.named(tx)
	return named.Exec(ctx, "note unused rows", named.Name, rows)
}
