package mirror

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/export/pgparquet"
	"github.com/orderly/orderly/internal/pg"
)

// write makes a day's object equal to its rows, unless the day is protected.
func (m *Mirror) write(ctx context.Context, lock pgx.Tx, day calendar.Day) (written bool, err error) {
	file, err := m.export(ctx, day)
	if err != nil {
		return false, err
	}
	if file != nil {
		defer file.Close()
	}
	// This is asked after the rows were read, as the table may have been dropped just before.
	if protected, err := m.isProtected(ctx, lock, day); err != nil || protected {
		return false, err
	}
	path := pathOf(day)
	if file == nil || file.Rows == 0 {
		return true, m.outbox.Delete(ctx, lock, path)
	}
	return true, m.outbox.Put(ctx, lock, path, file.File)
}

func pathOf(day calendar.Day) string {
	if day == calendar.Undated {
		return "data.parquet"
	}
	return "day=" + day.String() + "/data.parquet"
}

// listDays returns the days that have an object.
func (m *Mirror) listDays(ctx context.Context) (days []calendar.Day, err error) {
	paths, err := m.outbox.Paths(ctx)
	for _, path := range paths {
		if path == pathOf(calendar.Undated) {
			days = append(days, calendar.Undated)
		}
		folder, _, _ := strings.Cut(path, "/")
		if day, err := calendar.Parse(strings.TrimPrefix(folder, "day=")); err == nil && pathOf(day) == path {
			days = append(days, day)
		}
	}
	return days, err
}

// export returns a day's rows as a file, or nil if its month has no partition. It uses
// a transaction of its own, so that it lets go of the table before an upload starts.
func (m *Mirror) export(ctx context.Context, day calendar.Day) (*pgparquet.File, error) {
	file, err := pg.Get(ctx, m.db, func(tx pgx.Tx) (*pgparquet.File, error) {
		return pg.AllRows(ctx, tx, func() (*pgparquet.File, error) { return m.read(ctx, tx, day) })
	})
	if err != nil && file != nil { // only the commit failed
		return nil, errors.Join(err, file.Close())
	}
	return file, err
}

// read returns a day's rows, or nil if its month has no partition. It goes
// straight to the partition, as a load into a new month waits for those who
// read the parent.
func (m *Mirror) read(ctx context.Context, tx pgx.Tx, day calendar.Day) (*pgparquet.File, error) {
	agrees, err := m.agrees(ctx, tx)
	if err != nil {
		return nil, err
	}
	if !agrees {
		return nil, ErrOutdated
	}
	partitions, err := pg.Column[string](ctx, tx, `
		select m.relation::text from orderly.months m join orderly.tables t using (table_name)
		join pg_class c on c.oid = m.relation and coalesce(pg_partition_root(c.oid), c.oid) = t.relation
		where table_name = $1 and month = $2`, m.name, day.Month())
	if err != nil || len(partitions) == 0 {
		return nil, err
	}
	return pgparquet.Export(ctx, tx, m.columns,
		fmt.Sprintf("from %s where %s order by _file_id, _line", partitions[0], m.isOn(day)))
}

// isOn returns the SQL condition that finds a day's rows in a partition.
func (m *Mirror) isOn(day calendar.Day) string {
	column := "_day"
	switch {
	case !m.table.HasDay():
		return "true"
	case m.table.DayKind() == config.Date:
		column = pgx.Identifier{m.table.Day}.Sanitize()
	}
	return fmt.Sprintf("%s = '%s'", column, day)
}
