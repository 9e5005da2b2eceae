package ingest

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/manifest"
)

// Explanation says where an order came from. Its JSON is that of
// `orderly explain --json`.
type Explanation struct {
	Table string   `json:"table"`
	Key   []string `json:"key"`
	// Versions has every stored row with the key, the greatest first.
	Versions []Version `json:"versions"`
}

// Version is one row that a file gave for an order.
type Version struct {
	Path    string          `json:"path"`
	Line    int64           `json:"line"`
	Version *string         `json:"version"`
	InTable bool            `json:"in_table"`
	Reason  string          `json:"reason"`
	Missing bool            `json:"missing"` // the file is gone from the source
	Row     json.RawMessage `json:"row"`
	ETag    string          `json:"etag,omitempty"` // of a former content that `on_overwrite: accumulate` has kept
}

// Explain looks up orders in the named table, or in every table that has a key.
// values holds one value for each key column, for one order after another.
func (w *Worker) Explain(ctx context.Context, table string, values []string) ([]Explanation, error) {
	var explanations []Explanation
	var keys []string
	err := w.inspect(ctx, table, func(r *run) error {
		width := len(r.cfg.Key)
		if width > 0 {
			keys = append(keys, strings.Join(r.cfg.Key, " and ")+" for "+r.cfg.Name.String())
		}
		if width == 0 || len(values)%width != 0 {
			return nil
		}
		return pg.WithRollback(ctx, r.db, func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, `set transaction isolation level repeatable read`); err != nil {
				return err
			}
			found, err := explainOrders(ctx, r, tx, values)
			explanations = append(explanations, found...)
			return err
		})
	})
	switch {
	case err != nil || len(explanations) > 0:
		return explanations, err
	case len(keys) == 0:
		return nil, config.Errorf("there is no `key` to look up: a row's _file_id and _line say where it came from")
	}
	return nil, config.Errorf("give one value for each key column: %s", strings.Join(keys, "; "))
}

// explainOrders explains each key among the values. A table that does not exist yet has no versions.
func explainOrders(ctx context.Context, r *run, tx pgx.Tx, values []string) ([]Explanation, error) {
	exists, err := r.requireFormat(ctx, tx)
	if err != nil {
		return nil, err
	}
	var found []Explanation
	for key := range slices.Chunk(values, len(r.cfg.Key)) {
		explanation := Explanation{Table: r.cfg.Name.String(), Key: key, Versions: []Version{}}
		if exists {
			if explanation, err = explainOrder(ctx, r, tx, key); err != nil {
				return nil, err
			}
		}
		found = append(found, explanation)
	}
	return found, nil
}

// explainOrder asks the loader for an order's versions, and the manifest which of their files are gone.
func explainOrder(ctx context.Context, r *run, tx pgx.Tx, key []string) (Explanation, error) {
	stored, err := r.table.Versions(ctx, tx, decode.SpellKey(r.cfg, key))
	if err != nil {
		return Explanation{}, err
	}
	paths := []string{}
	for _, v := range stored {
		paths = append(paths, v.Path)
	}
	files, err := r.book.Files(ctx, tx, paths)
	if err != nil {
		return Explanation{}, err
	}
	formers, err := r.book.Formers(ctx, tx)
	versions := make([]Version, len(stored))
	for i, v := range stored {
		versions[i] = Version{
			Path: v.Path, Line: v.Place.Line, Version: v.VersionText, Row: v.Row,
			InTable: v.Verdict.IsVisible(),
			Reason:  v.Verdict.Reason(r.cfg.SourceOf(v.Path).Read.Each != ""),
			Missing: files[v.Path].Status == manifest.Missing,
		}
		if at := slices.IndexFunc(formers, func(f manifest.File) bool { return f.ID == v.Place.File }); at >= 0 {
			versions[i].Missing, versions[i].ETag = true, formers[at].StoredETag
		}
	}
	return Explanation{Table: r.cfg.Name.String(), Key: key, Versions: versions}, err
}
