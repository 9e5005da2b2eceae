package loader

import (
	"bytes"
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
	Change
	Lines map[int64][]int64 // on which each file had an erased row, by id
	Good  map[int64]int64   // how many of those no rule had dropped
	Count int64             // of the lines, but for those of former contents
}

// Spellings returns the distinct values of a stored column that are wanted, in binary form.
func (t *Table) Spellings(ctx context.Context, tx pgx.Tx, column config.Column, wanted func([]byte) bool) (values [][]byte, err error) {
	open, err := t.openToErase(ctx, tx)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	note := func(f table.Fields) {
		if wanted(f[0]) && !seen[string(f[0])] {
			seen[string(f[0])] = true
			values = append(values, bytes.Clone(f[0]))
		}
	}
	open = open.With(table.Parts{Name: table.Quote(column.Name)})
	err = open.Query(ctx, "stored values", note)
	if err == nil && open.Records {
		err = open.Query(ctx, "values in history", note)
	}
	return values, err
}

func (t *Table) openToErase(ctx context.Context, tx pgx.Tx) (table.Table, error) {
	open, err := table.Open(ctx, tx, t.cfg, t.rehearsal)
	if err != nil {
		return open, err
	}
	// Only a rehearsal finds either, as any other run has altered the table by now.
	lacksRenames := t.cfg != t.declared
	lacksColumns := len(open.Stored) < len(t.cfg.Columns)
	if lacksRenames || lacksColumns {
		err = config.Errorf("the columns of %s have changed since it was loaded: run `orderly sync` first", open.Name)
	}
	return open, err
}

// Erase leaves what is stored as if the files had been loaded under a rule that
// erases the values of a column, which are in binary form. The caller holds the table's lock.
func (t *Table) Erase(ctx context.Context, tx pgx.Tx, column config.Column, values [][]byte, newOrigin NewOrigin) (Erased, error) {
	open, err := t.openToErase(ctx, tx)
	if err != nil {
		return Erased{}, err
	}
	erasure, err := erase.Find(ctx, open, column, values)
	if err != nil {
		return Erased{}, err
	}
	change, err := t.restage(ctx, open, erasure, newOrigin)
	if err != nil {
		return Erased{}, err
	}
	strangers, err := erasure.Finish(ctx)
	for _, count := range strangers {
		change.Days.Add(Flows{count.Day: {Out: count.Rows}})
	}
	if err == nil && len(change.Days) > 0 {
		err = apply.Recount(ctx, open, calendar.Days(change.Days)) // some may have been put there by hand
	}
	return Erased{change, erasure.Lines, erasure.Good, erasure.Count}, err
}
