package erase

import (
	"context"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/table"
)

// Finish deletes the values from wherever they remain: rows that no file contains, the history, retired
// summaries, and the means to find keys. It returns how many of those rows were in the table.
func (e *Erasure) Finish(ctx context.Context) ([]table.DayCount, error) {
	t := e.table
	deleted, err := e.deleteVisible(ctx)
	if err != nil {
		return nil, err
	}
	if err := e.on(t.Superseded).Exec(ctx, "delete erased values"); err != nil {
		return nil, err
	}
	if t.Records {
		if err := e.on("").Exec(ctx, "erase history"); err != nil {
			return nil, err
		}
	}
	if err := e.eraseFromRetiredSummaries(ctx); err != nil {
		return nil, err
	}
	if err := e.forgetKeys(ctx); err != nil {
		return nil, err
	}
	return deleted, t.Exec(ctx, "end erasing")
}

// deleteVisible looks before it deletes, since a delete that finds nothing would fire statement triggers all the same.
func (e *Erasure) deleteVisible(ctx context.Context) ([]table.DayCount, error) {
	t := e.on(e.table.Table)
	days, err := table.Column[calendar.Day](ctx, t, "days of erased rows")
	if err != nil || len(days) == 0 {
		return nil, err
	}
	return table.Structs[table.DayCount](ctx, t, "delete erased rows")
}

// forgetKeys takes values of the key out of the list of out-of-range keys, and moves the end of any key range that is one.
func (e *Erasure) forgetKeys(ctx context.Context) error {
	t := e.table
	if !slices.Contains(t.Config.Key, e.column.Name) {
		return nil
	}
	if err := e.on(t.OutOfRange).Exec(ctx, "delete erased values"); err != nil {
		return err
	}
	keys := table.NewKeyReader(t.Config)
	row := make(table.Fields, len(t.Config.Columns))
	ordinals := make([]int64, len(e.values))
	for i, value := range e.values {
		row[t.Config.Index(e.column.Name)] = value
		ordinals[i] = keys.Ordinal(row)
	}
	for { // an end moves by one, and may land on another erased value
		if moved, err := t.Count(ctx, "move ends of key ranges", t.Name, ordinals); err != nil || moved == 0 {
			return err
		}
	}
}

// eraseFromRetiredSummaries deletes the values from the retired days of the summaries that have the column. Those
// days cannot be reckoned again.
func (e *Erasure) eraseFromRetiredSummaries(ctx context.Context) error {
	if e.table.RetiredBefore == nil {
		return nil
	}
	for _, s := range e.table.Config.Summaries {
		columns, err := table.Column[string](ctx, e.table, "columns", s.Name.Quoted())
		if err == nil && slices.Contains(columns, e.column.Name) {
			err = e.on(s.Name.Quoted()).Exec(ctx, "erase from retired summary", e.table.RetiredBefore)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
