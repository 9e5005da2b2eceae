// Package upgrade brings the records of a table that an earlier release wrote up to
// date. It reads no file, and moves no row into or out of the table.
package upgrade

import (
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/access"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/table"
)

// Format is the format in which this release stores a table.
const Format = 3

// Files are the table's files, as the manifest has them.
type Files struct {
	Paths     map[int64]string // of the stored contents, by id
	NewOrigin index.NewOrigin
}

// From upgrades a table from a format, and returns how many stored rows have each origin.
func From(ctx context.Context, t table.Table, format int, files Files) (origins index.Origins, err error) {
	if err := t.RequireAllRows(ctx); err != nil {
		return nil, err
	}
	if !t.Shares { // earlier formats gave such a table no superseded rows
		if err := createSuperseded(ctx, t); err != nil {
			return nil, err
		}
	}
	if format == 1 {
		origins, err = fromFormat1(ctx, t, files.Paths)
	} else {
		origins, err = fromFormat2(ctx, t, files)
	}
	if err != nil {
		return nil, err
	}
	return origins, t.With(table.Parts{Name: table.Literal(t.Table)}).Exec(ctx, "end upgrade")
}

// save writes a day in the place of any that is there, and counts its origins.
func save(ctx context.Context, t table.Table, day *index.Day, digests *index.Digests, origins index.Origins) error {
	for i := range day.Rows {
		if row := &day.Rows[i]; row.Size > 0 {
			origins[day.Origin(row).File]++
		}
	}
	if err := digests.Write(ctx, t); err != nil {
		return err
	}
	days := index.NewDays(t)
	if err := days.Load(ctx, []calendar.Day{day.Date}); err != nil {
		return err
	}
	days.Put(day)
	_, err := days.Save(ctx)
	return err
}

func createSuperseded(ctx context.Context, t table.Table) error {
	if err := t.Exec(ctx, "create superseded"); err != nil {
		return err
	}
	return access.Private(ctx, t, t.Superseded)
}
