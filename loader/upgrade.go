package loader

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/table"
	"github.com/orderly/orderly/loader/internal/upgrade"
)

// Format returns the format that the table is stored in, or zero if there is no such table.
func (t *Table) Format(ctx context.Context, tx pgx.Tx) (int, error) {
	format, _, err := t.recorded(ctx, tx)
	return format, err
}

func (t *Table) recorded(ctx context.Context, tx pgx.Tx) (format int, layout table.Layout, err error) {
	named := t.named(tx)
	err = named.Row(ctx, "format and layout", named.Name, named.Table).Scan(&format, &layout)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, layout, nil
	}
	return format, layout, err
}

// Upgraded is what the manifest has to learn from an upgrade. Both are by the id of a file.
type Upgraded struct {
	Origins index.Origins
	Digests map[int64]string // what quality.Tally.Digest would be
}

// Upgrade brings the records of a table that an earlier release wrote up to date. Of its rows, it
// changes only the _file_id and _line of those that share both. The caller holds the table's
// lock, and goes on to Define and Rerank the table.
func (t *Table) Upgrade(ctx context.Context, tx pgx.Tx, files OldFiles) (u Upgraded, err error) {
	format, layout, err := t.recorded(ctx, tx)
	if err != nil {
		return u, err
	}
	if layout.Conflict(t.cfg) != "" {
		return u, t.needsRebuild(layout)
	}
	cfg := layout.Settings(t.cfg).Changed(func(source *config.Table) {
		was := layout.Readings()[source.Mount]
		source.Replaces = was.Replaces // a new source has no stored rows
		if !was.Each {
			source.Read.Each = "" // if it is being added, no stored row is of it
		}
	})
	old := table.New(tx, cfg, cfg.Name)
	if u.Origins, err = upgrade.From(ctx, old, format, files); err != nil {
		return u, fmt.Errorf("upgrade table %s: %w", cfg.Name, err)
	}
	u.Digests, err = rowsDigests(ctx, old)
	return u, err
}

// rowsDigests returns what quality.Tally.Digest would be for each stored file, by id.
func rowsDigests(ctx context.Context, t table.Table) (map[int64]string, error) {
	sums, err := index.Sums(ctx, t)
	digests := make(map[int64]string, len(sums))
	for id, sum := range sums {
		digests[id] = sum.String()
	}
	return digests, err
}
