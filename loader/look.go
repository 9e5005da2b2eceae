package loader

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/rank"
	"github.com/orderly/orderly/loader/internal/schema"
	"github.com/orderly/orderly/loader/internal/table"
)

// Rows returns how many rows each day has.
func (t *Table) Rows(ctx context.Context, tx pgx.Tx) (map[calendar.Day]int64, error) {
	return t.named(tx).RecordedRows(ctx)
}

// Versions returns what each line of each file gives for the key, the greatest
// first. It takes several statements, so tx should be REPEATABLE READ.
func (t *Table) Versions(ctx context.Context, tx pgx.Tx, key []string) ([]Version, error) {
	old, err := schema.Existing(ctx, t.named(tx))
	if err != nil || old == nil {
		return nil, err
	}
	hasOtherColumns := len(old.Types) != len(old.WithAdded(t.cfg).Columns)
	if old.Conflict(t.cfg) != "" || hasOtherColumns {
		return nil, config.Errorf("the settings of %s have changed since it was loaded: `orderly sync` applies them, or says what does", t.cfg.Name)
	}
	open, err := table.Open(ctx, tx, old.Settings(t.cfg), false)
	if err != nil {
		return nil, err
	}
	versions, err := rank.Explain(ctx, open, key)
	if pg.BadData(err) {
		return nil, config.Errorf("that is no key of %s: %s; give a value that fits the type of each column in `key`", t.cfg.Name, pg.Message(err))
	}
	return versions, err
}

// FilesOfDroppedTable returns nil if the table exists. Otherwise it returns, by day, the ids of the
// files that it would take to bring back the rows that the table had. Format 1
// recorded no such days. The caller holds the table's lock, and has yet to Define it.
func (t *Table) FilesOfDroppedTable(ctx context.Context, tx pgx.Tx) (map[calendar.Day][]int64, error) {
	named := t.named(tx)
	if layout, err := schema.Existing(ctx, named); err != nil || layout != nil {
		return nil, err
	}
	dates, err := index.AllDays(ctx, named)
	if err != nil {
		return nil, err
	}
	files := map[calendar.Day][]int64{}
	return files, index.EachDay(ctx, named, dates, func(day *index.Day) error {
		sources := map[int64]bool{}
		for i := range day.Rows {
			if row := &day.Rows[i]; row.Visible > 0 {
				sources[day.Best(row).File] = true
			}
		}
		files[day.Date] = slices.Collect(maps.Keys(sources))
		return nil
	})
}
