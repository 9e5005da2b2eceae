package respell

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/restage"
	"github.com/orderly/orderly/loader/internal/stage"
)

// row is a stored row on its way to its new values.
type row struct {
	restage.Row
	was  *restage.Row
	path string // of its best source
}

func untidyRows(day *restage.Day) (rows []*row) {
	paths := map[int64]string{}
	for _, m := range day.Memberships {
		paths[m.ID] = m.Path
	}
	for _, number := range slices.Sorted(maps.Keys(day.Found)) {
		path := paths[day.Best(&day.Rows[number]).File]
		for _, was := range day.Found[number] {
			if was.Flagged {
				rows = append(rows, &row{Row: restage.Row{Values: slices.Clone(was.Values), Dropped: was.Dropped}, was: was, path: path})
			}
		}
	}
	return rows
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
		r.Values[i] = decode.RespellKey(&c, r.path, r.Values[i])
	}
}

// differsIn reports whether the row has a new value in any of the columns, which must be stored ones.
func (r *row) differsIn(cfg *config.Table, columns []config.Column) bool {
	return slices.ContainsFunc(columns, func(c config.Column) bool {
		i := cfg.Index(c.Name)
		return !same(r.was.Values[i], r.Values[i])
	})
}

func same(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

// mayBeErased reports whether the row is dropped, and has no more than an erasure leaves.
func (r *row) mayBeErased(cfg *config.Table) bool {
	for i, c := range cfg.Columns {
		if r.was.Values[i] != nil && !decode.SurvivesErasure(cfg, c.Name) {
			return false
		}
	}
	return r.Dropped
}
