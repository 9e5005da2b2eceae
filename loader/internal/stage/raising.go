package stage

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/quality"
	"github.com/orderly/orderly/loader/internal/table"
)

// findRaising finds a row for which a rule raises an error, or returns nil. It
// runs each rule again while sequences keep track of the row at hand.
func findRaising(ctx context.Context, o *Output) (file int64, raised *quality.Raised, err error) {
	t := o.Table
	for i, rule := range slices.Concat(t.Config.DropRows, t.Config.Checks) {
		if err := t.Exec(ctx, "begin tracking rows"); err != nil {
			return 0, nil, err
		}
		isCheck := i >= len(t.Config.DropRows)
		trial := t.With(table.Parts{Relations: o.Relations(), Query: table.Condition(rule), SparesDropped: isCheck})
		ruleErr := pgx.BeginFunc(ctx, t.Tx, func(pgx.Tx) error { return trial.Exec(ctx, "run rule while tracking") })
		if ruleErr == nil {
			continue
		}
		if !pg.BadData(ruleErr) {
			return 0, nil, ruleErr
		}
		raised = &quality.Raised{Rule: rule.Name, Message: pg.Message(ruleErr), Code: pg.Message(pg.CodeAlone(ruleErr))}
		if err := t.Row(ctx, "tracked row").Scan(&file, &raised.Line); err != nil || raised.Line == 0 {
			return 0, nil, err
		}
		return file, raised, nil
	}
	return 0, nil, nil
}
