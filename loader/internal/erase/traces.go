package erase

import (
	"context"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/table"
)

// Finish deletes the rows with the values that no file contains, and returns how
// many those were in the table. It also takes the values out of the means to find keys.
func (e *Erasure) Finish(ctx context.Context) (deleted []table.DayCount, err error) {
	t := e.table
	days, err := table.Column[calendar.Day](ctx, e.on(t.Table), "days of erased rows")
	if err == nil && len(days) > 0 { // a delete that finds nothing would fire statement triggers all the same
		deleted, err = table.Structs[table.DayCount](ctx, e.on(t.Table), "delete erased rows")
	}
	if err == nil {
		err = e.on(t.Superseded).Exec(ctx, "delete erased values")
	}
	if err == nil && t.Records {
		err = e.on("").Exec(ctx, "erase history")
	}
	if err == nil && t.RetiredBefore != nil {
		err = e.eraseFromRetiredSummaries(ctx)
	}
	if err == nil && slices.Contains(t.Config.Key, e.column.Name) {
		err = e.forgetKeys(ctx)
	}
	if err != nil {
		return nil, err
	}
	return deleted, t.Exec(ctx, "end erasing")
}

func (e *Erasure) forgetKeys(ctx context.Context) error {
	t := e.table
	if err := e.on(t.OutOfRange).Exec(ctx, "delete erased values"); err != nil {
		return err
	}
	keys, row, ordinals := table.NewKeyReader(t.Config), make(table.Fields, len(t.Config.Columns)), make([]int64, len(e.values))
	for i, value := range e.values {
		row[t.Config.Index(e.column.Name)] = value
		ordinals[i] = keys.Ordinal(row)
	}
	for {
		if moved, err := t.Count(ctx, "move ends of key ranges", t.Name, ordinals); err != nil || moved == 0 {
			return err
		}
	}
}

// eraseFromRetiredSummaries is for those that have the column. Their retired days cannot be reckoned again.
func (e *Erasure) eraseFromRetiredSummaries(ctx context.Context) error {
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
