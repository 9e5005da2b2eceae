package respell

import (
	"context"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
)

// rowsAtOnce bounds the parameters of one statement.
const rowsAtOnce = 4096

// result is what some SQL gives for a row, with its old values and with its new.
type result struct {
	was, is []byte
	failed  bool // either raised an error
}

// evaluate works out the SQL of a column whose inputs are all stored. Each row is sent twice, with its old values
// and then with its new.
func evaluate(ctx context.Context, o *stage.Output, c config.Column, rows []*row) (results []result, err error) {
	cfg := o.Table.Config
	for some := range slices.Chunk(rows, rowsAtOnce) {
		var inputs [][]byte
		for _, input := range cfg.Inputs(c) {
			i := cfg.Index(input.Name)
			var fields table.Tuples
			for _, r := range some {
				fields = fields.Bytes(r.was.Values[i]).Bytes(r.Values[i])
			}
			inputs = append(inputs, fields)
		}
		packed, failures, err := stage.Compute(ctx, o, cfg, c, 2*len(some), inputs)
		if err != nil {
			return nil, err
		}
		values := make(table.Fields, 2*len(some))
		values.Split(packed)
		for n := 0; n < len(values); n += 2 {
			results = append(results, result{was: values[n], is: values[n+1], failed: failures[n] != nil || failures[n+1] != nil})
		}
	}
	return results, nil
}

func allStored(cfg *config.Table, columns []config.Column) bool {
	return !slices.ContainsFunc(columns, func(c config.Column) bool { return cfg.Index(c.Name) < 0 })
}

// recompute computes a column again where its inputs have changed. A value stays if the old inputs do not give it,
// as when a fix has set it. The day always stays, since the row is filed by it.
func recompute(ctx context.Context, o *stage.Output, c config.Column, rows []*row) error {
	cfg := o.Table.Config
	inputs := cfg.Inputs(c)
	i := cfg.Index(c.Name)
	if i < 0 || c.Name == cfg.Day || !allStored(cfg, inputs) {
		return nil
	}
	remains := decode.SurvivesErasure(cfg, c.Name)
	rows = slices.DeleteFunc(slices.Clone(rows), func(r *row) bool {
		return !r.differsIn(cfg, inputs) || r.mayBeErased(cfg) && !remains
	})
	results, err := evaluate(ctx, o, c, rows)
	for n, result := range results {
		isUsable := !result.failed && (result.is != nil || !c.Required)
		if isUsable && same(result.was, rows[n].was.Values[i]) {
			rows[n].Values[i] = result.is
		}
	}
	return err
}
