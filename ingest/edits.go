package ingest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/internal/words"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/manifest"
)

// prepareToLoad calls prepare. It then looks for months that were emptied by hand, and loads their files
// again.
func prepareToLoad(ctx context.Context, r *run) error {
	if err := r.prepare(ctx); err != nil {
		return err
	}
	var paths []string
	err := r.transact(ctx, func(tx pgx.Tx) error {
		emptied, warnings, err := r.table.CheckMonths(ctx, tx, r.locker(ctx, tx))
		r.total.warnings.general(warnings...)
		if err != nil {
			return err
		}
		var days []calendar.Day
		for _, month := range emptied {
			days = append(days, month.DaysOfMonth()...)
		}
		paths, err = clearFilesOfDays(ctx, r, tx, days)
		return err
	})
	if err != nil || len(paths) == 0 {
		return err
	}
	listed := r.total.FilesListed // the command's own work will count those files
	defer func() { r.total.FilesListed = listed }()
	return syncPaths(ctx, r, paths)
}

func (r *run) locker(ctx context.Context, tx pgx.Tx) loader.Lock {
	return func() error { return r.lock(ctx, tx) }
}

// clearFilesOfDays clears the manifest entries of the files that have rows on the days, so that they load
// again, and returns their paths. It spares the files that are known to be gone.
func clearFilesOfDays(ctx context.Context, r *run, tx pgx.Tx, days []calendar.Day) ([]string, error) {
	var paths []string
	for _, ofMonth := range calendar.ByMonth(days) {
		more, err := r.book.PathsWithRowsOn(ctx, tx, ofMonth[0], ofMonth[len(ofMonth)-1])
		if err != nil {
			return nil, err
		}
		paths = append(paths, more...)
	}
	if len(paths) == 0 {
		return nil, nil
	}
	files, err := r.book.Files(ctx, tx, paths)
	maps.DeleteFunc(files, func(_ string, f manifest.File) bool { return f.Status == manifest.Missing })
	if err != nil || len(files) == 0 {
		return nil, err
	}
	paths = slices.Sorted(maps.Keys(files))
	return paths, r.book.Clear(ctx, tx, paths, nil)
}

// findEdits has the run ask for attention while the table differs from what orderly wrote.
func findEdits(ctx context.Context, r *run, tx pgx.Tx) error {
	edits, err := r.table.Edits(ctx, tx, r.locker(ctx, tx), nil)
	if err != nil {
		return err
	}
	r.total.Edited = editedDays(edits)
	what := "those days"
	if !r.cfg.HasDay() {
		what = "the rows"
	}
	for month, days := range calendar.ByMonth(calendar.Days(edits)) {
		var all loader.EditCount
		for _, day := range days {
			all.Add(edits[day])
		}
		r.total.warnings.general(fmt.Sprintf("%s %s, as it was edited by hand: undo that, from a backup if need be, or run `%s`, "+
			"which writes %s again from the files and gives up what no file has any more",
			monthName(month), describeEdits(all), hold.Command("verify --rewrite", r.cfg.Argument()), what))
	}
	return nil
}

func editedDays(edits loader.Edits) (days []EditedDay) {
	for day, count := range calendar.InOrder(edits) {
		days = append(days, EditedDay{Day: day.Text(), RowsMissing: count.Missing, RowsChanged: count.Changed, RowsExtra: count.Extra})
	}
	return days
}

func describeEdits(count loader.EditCount) string {
	var clauses []string
	if count.Missing > 0 {
		clauses = append(clauses, "lacks "+words.Count(count.Missing, "row"))
	}
	if count.Changed > 0 {
		clauses = append(clauses, "has other values in "+words.Count(count.Changed, "row"))
	}
	if count.Extra > 0 {
		clauses = append(clauses, "has "+words.Count(count.Extra, "row")+" that no file gave")
	}
	return strings.Join(clauses, " and ")
}
