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

// Format is the one that this release writes.
const Format = 3

// Files are the table's, as the manifest has them.
type Files struct {
	Paths     map[int64]string // of the stored contents, by id
	NewOrigin index.NewOrigin
}

// From upgrades a table from a format, and returns how many stored rows have each origin.
func From(ctx context.Context, t table.Table, format int, files Files) (origins index.Origins, err error) {
	if err := t.RequireAllRows(ctx); err != nil {
		return nil, err
	}
	if !t.Shares { // it had no rows to keep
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

// Format 1 stored each file's rows whole, in the table or aside, and had no index.

// oldRow is one such row.
type oldRow struct {
	index.Place
	digest           index.Digest
	visible, dropped bool
}

// format1 records those rows as if their files were being loaded.
type format1 struct {
	table      table.Table
	files      index.Files
	order      index.Order
	origins    index.Origins
	superseded *index.Set // the rows aside that are to be superseded
}

func fromFormat1(ctx context.Context, t table.Table, paths map[int64]string) (index.Origins, error) {
	if err := access.CloseSchema(ctx, t); err != nil {
		return nil, err
	}
	u := &format1{table: t, files: index.Files{}, origins: index.Origins{}, superseded: index.NewSet(t)}
	for id, path := range paths {
		u.files[id] = &index.File{ID: id, Path: path, Per: index.PerOf(t.Config, path), Source: index.SourceOf(t.Config, path)}
	}
	u.order = u.files.Order()

	byDay := map[calendar.Day][]oldRow{} // that have yet to be recorded
	var last calendar.Day
	digester, n := index.NewDigester(t.Config), len(t.Config.Columns)
	err := t.Stream(ctx, "rows of format 1", func(f table.Fields) {
		row := oldRow{Place: index.Place{File: f.Int8(n + 1), Line: f.Int8(n + 2)}, visible: f.Bool(n + 3), dropped: f.Bool(n + 4)}
		if u.files[row.File] != nil && 0 < row.Line && row.Line <= index.MaxLine { // else it was put there by hand, for verify to find
			row.digest = digester.OfStored(f, row.dropped)
			last = f.Day(n)
			byDay[last] = append(byDay[last], row)
		}
	}, func(done bool) error {
		for date, rows := range byDay {
			if date == last && !done {
				continue
			}
			if err := u.record(ctx, date, rows); err != nil {
				return err
			}
			delete(byDay, date)
		}
		return nil
	})
	if err != nil || !t.Keyed {
		return u.origins, err
	}
	if err := t.Exec(ctx, "create superseded"); err != nil {
		return nil, err
	}
	if err := t.Exec(ctx, "supersede rows of format 1", u.superseded.Args()...); err != nil {
		return nil, err
	}
	return u.origins, access.Private(ctx, t, t.Superseded)
}

// record takes the rows of a day in the order of file and line.
func (u *format1) record(ctx context.Context, date calendar.Day, rows []oldRow) error {
	t, day, joined := u.table, index.NewDay(date), index.ByDay{}
	digests := index.NewDigests(t, date, 0, len(rows))
	matcher, members := index.NewMatcher(digests, func(func(int32, *index.Row) bool) {}, nil, len(rows)), index.NewMembers()
	for i, old := range rows {
		number, added := matcher.Match(&old.digest, &index.Digest{}, !t.Keyed || t.Many)
		if added {
			day.Rows = append(day.Rows, index.Row{Size: 1, Dropped: old.dropped})
		}
		row := &day.Rows[number]
		if added || old.visible {
			day.SetOrigin(row, old.Place)
		}
		if old.visible {
			row.Visible = 1
		}
		if u.order.Compare(old.Place, day.Best(row)) > 0 {
			day.SetBest(row, old.Place)
		}
		members.Add(number, old.Line)

		if endsFile := i+1 == len(rows) || rows[i+1].File != old.File; endsFile {
			joined[date] = append(joined[date], members.Of(u.files[old.File]))
			members = index.NewMembers()
			if t.Shares {
				matcher.ReleaseAll()
			}
		}
	}
	for i := range day.Rows {
		if row := &day.Rows[i]; row.Visible == 0 {
			u.superseded.Add(day, row)
		}
	}
	if err := joined.Write(ctx, t); err != nil {
		return err
	}
	return save(ctx, t, day, digests, u.origins)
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
