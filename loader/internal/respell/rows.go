package respell

import (
	"bytes"
	"context"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/restage"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
)

// row is a stored row on its way to its new values.
type row struct {
	restage.Row
	was    table.Fields
	number int32
	path   string // of its greatest holder
}

// untidyRows returns those of a day that some file holds.
func (w *Work) untidyRows(ctx context.Context, o *stage.Output, day *restage.Day) ([]*row, error) {
	var found []table.Fields
	var locations []restage.Location
	width := len(w.table.Config.Columns)
	err := w.onUntidy().Query(ctx, "rows with untidy keys", func(f table.Fields) {
		values := make(table.Fields, width)
		for i := range values {
			values[i] = bytes.Clone(f[i])
		}
		found = append(found, values)
		locations = append(locations, restage.LocationOf(f[width:]))
	}, untidyPatterns(), day.Date)
	if err != nil {
		return nil, err
	}
	numbers, err := day.Numbers(ctx, o.Months, locations)
	paths := map[int64]string{}
	for _, holding := range day.Holdings {
		paths[holding.File] = holding.Path
	}
	var rows []*row
	for i, number := range numbers {
		if number < 0 || int(number) >= len(day.Rows) { // it was put there by hand
			continue
		}
		state := day.Rows[number]
		rows = append(rows, &row{
			Row: restage.Row{Fields: slices.Clone(found[i]), Dropped: state.Dropped},
			was: found[i], number: number, path: paths[state.Top.File],
		})
	}
	return rows, err
}

// respellAll changes the keys and what is computed from them, and returns the rows that now differ.
func respellAll(ctx context.Context, o *stage.Output, rows []*row) ([]*row, error) {
	cfg := o.Table.Config
	for _, c := range textKeys(cfg) {
		if c.SQL == "" {
			respellKey(cfg, c, rows)
		}
	}
	for _, c := range cfg.Computed() {
		if err := recompute(ctx, o, c, rows); err != nil {
			return nil, err
		}
		if isTextKey(cfg, c) {
			respellKey(cfg, c, rows)
		}
	}
	return slices.DeleteFunc(rows, func(r *row) bool { return !r.differsIn(cfg, cfg.Columns) }), nil
}

func respellKey(cfg *config.Table, c config.Column, rows []*row) {
	i := cfg.Index(c.Name)
	for _, r := range rows {
		r.Fields[i] = decode.RespellKey(&c, r.path, r.Fields[i])
	}
}

// differsIn takes columns that are stored.
func (r *row) differsIn(cfg *config.Table, columns []config.Column) bool {
	return slices.ContainsFunc(columns, func(c config.Column) bool {
		i := cfg.Index(c.Name)
		return !same(r.was[i], r.Fields[i])
	})
}

func same(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

// mayBeErased reports whether the row is dropped, and has no more than an erasure leaves.
func (r *row) mayBeErased(cfg *config.Table) bool {
	for i, c := range cfg.Columns {
		if r.was[i] != nil && !decode.Remains(cfg, c.Name) {
			return false
		}
	}
	return r.Dropped
}
