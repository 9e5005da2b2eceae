package loader

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
)

// findRaising finds a row for which a rule raises an error, or returns nil.
//
// PostgreSQL does not say which row it was. So each rule runs again while
// sequences keep track of the row at hand: they alone survive the rollback.
func (s *Stage) findRaising(ctx context.Context) (file int64, raised *decode.Raised, err error) {
	err = s.exec(ctx, `
		create temp sequence if not exists orderly_at_file minvalue -9223372036854775808;
		create temp sequence if not exists orderly_at_line minvalue 0`)
	if err != nil {
		return 0, nil, err
	}
	cfg := s.table.cfg
	rows := join(s.staged(), " union all ", func(p part) string {
		return s.table.sql(`select {declared} from {part}`, "{part}", s.relation(p))
	}) + s.table.sql(` union all select {declared} from {flags} where _fault <> 'ragged'`)

	for i, rule := range slices.Concat(cfg.DropRows, cfg.Checks) {
		exempt := "false"
		if i >= len(cfg.DropRows) {
			exempt = anyOf(cfg.DropRows, "is true")
		}
		if err := s.exec(ctx, `select setval('pg_temp.orderly_at_line', 0)`); err != nil {
			return 0, nil, err
		}
		ruleErr := pgx.BeginFunc(ctx, s.tx, func(tx pgx.Tx) error {
			return s.table.exec(ctx, tx, `
				select count(*) from ({rows} offset 0) {alias}
				where case when setval('pg_temp.orderly_at_file', _file_id) + setval('pg_temp.orderly_at_line', _line) is null then false
				           when {exempt} then false
				           else {rule} end`, "{rows}", rows, "{exempt}", exempt, "{rule}", condition(rule))
		})
		if !pg.BadData(ruleErr) {
			if ruleErr != nil {
				return 0, nil, ruleErr
			}
			continue
		}
		raised = &decode.Raised{Rule: rule.Name, Message: pg.Message(ruleErr)}
		err := s.tx.QueryRow(ctx, `select f.last_value, l.last_value from pg_temp.orderly_at_file f, pg_temp.orderly_at_line l`).Scan(&file, &raised.Line)
		if err != nil || raised.Line == 0 {
			return 0, nil, err
		}
		return file, raised, nil
	}
	return 0, nil, nil
}
