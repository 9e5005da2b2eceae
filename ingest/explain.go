package ingest

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader"
)

// Explanation says where an order came from. Its JSON is that of
// `orderly explain --json`.
type Explanation struct {
	Table string   `json:"table"`
	Key   []string `json:"key"`
	// Versions holds every stored row with the key, the greatest first.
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
}

// Explain looks up orders in the named table, or in every table that has a key.
// values holds one value for each key column, for one order after another.
func (w *Worker) Explain(ctx context.Context, table string, values []string) ([]Explanation, error) {
	var explanations []Explanation
	var keys []string
	err := w.inspect(ctx, table, func(r *run, tx pgx.Tx) error {
		width := len(r.cfg.Key)
		if width > 0 {
			keys = append(keys, strings.Join(r.cfg.Key, " and ")+" for "+r.cfg.Name.String())
		}
		if width == 0 || len(values)%width != 0 {
			return nil
		}
		var found []Explanation
		for key := range slices.Chunk(values, width) {
			versions, err := r.table.Versions(ctx, tx, key)
			if err != nil {
				return err
			}
			found = append(found, Explanation{Table: r.cfg.Name.String(), Key: key, Versions: explain(versions, r.cfg.ManyRowsPerKey)})
		}
		explanations = append(explanations, found...)
		return nil
	})
	switch {
	case err != nil || len(explanations) > 0:
		return explanations, err
	case len(keys) == 0:
		return nil, config.Errorf("there is no `key` to look up: a row's _file_id and _line say where it came from")
	}
	return nil, config.Errorf("give one value for each key column: %s", strings.Join(keys, "; "))
}

func explain(stored []loader.Version, many bool) []Version {
	versions := make([]Version, len(stored))
	for i, v := range stored {
		versions[i] = Version{
			Path: v.Path, Line: v.Line, Version: v.Version, InTable: v.Shown,
			Reason: reason(v, stored, many), Missing: v.Gone, Row: v.Row,
		}
	}
	return versions
}

func reason(v loader.Version, all []loader.Version, many bool) string {
	winner := all[0]
	// An order of several rows has the greatest version among them.
	newest := v.Newest || many && slices.ContainsFunc(all, func(other loader.Version) bool { return other.Newest && other.Path == v.Path })
	switch {
	case v.Shown:
		return "wins"
	case v.Dropped && v.Path == winner.Path && v.Line == winner.Line:
		return "wins, but drop_rows leaves it out"
	case v.Dropped:
		return "drop_rows leaves it out"
	case !newest:
		return "lost to a newer version"
	case v.Path != winner.Path:
		return "lost to a greater path with the same version"
	}
	return "lost to a later line with the same version"
}
