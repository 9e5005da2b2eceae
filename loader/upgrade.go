package loader

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/loader/internal/access"
	"github.com/orderly/orderly/loader/internal/offer"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// Format is the one that this release writes.
const Format = 3

// Format returns the one that the table is stored in, or zero if there is no such table.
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

// Upgrade brings the records of a table that an earlier release wrote up to date,
// and changes none of its rows. paths has those of its files, by id. It returns what
// quality.Tally.Digest would be for each file, or nil if there was nothing to do.
// The caller holds the table's lock, and goes on to Define and Rerank the table.
func (t *Table) Upgrade(ctx context.Context, tx pgx.Tx, paths map[int64]string) (digests map[int64]string, err error) {
	format, layout, err := t.recorded(ctx, tx)
	if err != nil || format == 0 || format == Format {
		return nil, err
	}
	if layout.Conflict(t.cfg) != "" {
		return nil, t.needsRebuild(layout)
	}
	old := table.New(tx, layout.Settings(t.cfg), t.cfg.Name)
	if digests, err = upgrade(ctx, old, format, paths); err != nil {
		return nil, fmt.Errorf("upgrade table %s: %w", t.cfg.Name, err)
	}
	return digests, nil
}

func upgrade(ctx context.Context, t table.Table, format int, paths map[int64]string) (map[int64]string, error) {
	err := t.RequireAllRows(ctx)
	switch {
	case err != nil:
	case format == 1:
		err = fromFormat1(ctx, t, paths)
	case !t.Keeps:
		err = stored.DigestWithoutFiles(ctx, t)
	}
	if err != nil {
		return nil, err
	}
	if err := t.Exec(ctx, "record upgrade", t.Name, Format); err != nil {
		return nil, err
	}
	return rowsDigests(ctx, t)
}

// rowsDigests returns what quality.Tally.Digest would be for each stored file, by id.
func rowsDigests(ctx context.Context, t table.Table) (map[int64]string, error) {
	sums, err := stored.Sums(ctx, t)
	digests := make(map[int64]string, len(sums))
	for id, sum := range sums {
		digests[id] = sum.String()
	}
	return digests, err
}

func fromFormat1(ctx context.Context, t table.Table, paths map[int64]string) error {
	if err := access.CloseSchema(ctx, t); err != nil {
		return err
	}
	if err := offer.FromFormat1(ctx, t, paths); err != nil || !t.Keyed {
		return err
	}
	return access.Private(ctx, t, t.Kept)
}
