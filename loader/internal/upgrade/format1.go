package upgrade

import (
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/access"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/table"
)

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
	digester := index.NewDigester(t.Config)
	err := t.Stream(ctx, "rows of format 1", func(f table.Fields) {
		own := f[len(t.Config.Columns):] // what follows the declared columns
		row := oldRow{Place: index.Place{File: own.Int8(1), Line: own.Int8(2)}, visible: own.Bool(3), dropped: own.Bool(4)}
		if u.files[row.File] != nil && index.IsLine(row.Line) { // else it was put there by hand, for verify to find
			row.digest = digester.OfStored(f, row.dropped)
			last = own.Day(0)
			byDay[last] = append(byDay[last], row)
		}
	}, func(done bool) error {
		for date, rows := range byDay {
			if date == last && !done { // more of its rows may follow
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

// record writes the index of a day, given its rows in the order of file and line.
func (u *format1) record(ctx context.Context, date calendar.Day, rows []oldRow) error {
	t := u.table
	day := index.NewDay(date)
	joined := index.ByDay{}
	digests := index.NewDigests(t, date, 0, len(rows))
	noRows := func(func(int32, *index.Row) bool) {}
	matcher := index.NewMatcher(digests, noRows, nil, len(rows))
	members := index.NewMembers()
	for i, old := range rows {
		number, added := matcher.Match(&old.digest, &index.Digest{}, t.CountsDuplicates())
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
