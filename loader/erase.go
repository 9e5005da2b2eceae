package loader

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/apply"
	"github.com/orderly/orderly/loader/internal/erase"
	"github.com/orderly/orderly/loader/internal/table"
)

// Erased is what an erasure did.
type Erased struct {
	Days  Flows
	Lines map[int64][]int64 // on which each file held an erased row, by id
	Good  map[int64]int64   // how many of those no rule had dropped
}

// Erase leaves what is stored as if the files had been loaded under a rule that
// erases the values of a column, which are in binary form. The caller holds the table's lock.
func (t *Table) Erase(ctx context.Context, tx pgx.Tx, column config.Column, values [][]byte) (Erased, error) {
	open, err := table.Open(ctx, tx, t.cfg, t.rehearsal)
	if err != nil {
		return Erased{}, err
	}
	if t.cfg != t.declared || len(open.Stored) < len(t.cfg.Columns) { // as only a rehearsal finds
		return Erased{}, config.Errorf("the columns of %s have changed since it was loaded: run `orderly sync` first", open.Name)
	}
	erasure, err := erase.Find(ctx, open, column, values)
	if err != nil {
		return Erased{}, err
	}
	erased := Erased{Days: Flows{}, Lines: erasure.Lines, Good: erasure.Good}
	for !erasure.Done() {
		days, err := t.restage(ctx, open, erased.Days, erasure.Stage)
		if err != nil {
			return Erased{}, err
		}
		if err := erase.ForgetDigests(ctx, open, days); err != nil {
			return Erased{}, err
		}
	}
	strangers, err := erasure.Finish(ctx)
	for _, count := range strangers {
		erased.Days.add(count.Day, Flow{Out: count.Rows})
	}
	if err != nil || len(erased.Days) == 0 {
		return erased, err
	}
	return erased, apply.Recount(ctx, open, calendar.Days(erased.Days), t.token) // some may have been put there by hand
}
