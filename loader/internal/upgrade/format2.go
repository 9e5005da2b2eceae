package upgrade

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/table"
)

// Format 2 had the same index, but origins were not unique. Several rows in the table might have the same
// _file_id and _line, which is called their old origin here, and a superseded row had only its number. Where
// files share no rows, the old origin's file was part of the digest. With `each`, every element was a stored row.

// format2 gives every stored row an origin of its own: its old one, if it is the first to have that.
type format2 struct {
	table      table.Table
	origins    *originPool
	counts     index.Origins
	superseded *table.Sink // what each superseded row is to have
}

// oldDay is a day of format 2, and what becomes of it.
type oldDay struct {
	*index.Day
	digests *index.Digests

	next   *index.Day
	into   []int32    // by old number, the new row that gets it
	copies [][2]int32 // an old number, and a further new row that needs a copy of it
}

func fromFormat2(ctx context.Context, t table.Table, files Files) (index.Origins, error) {
	dates, err := index.AllDays(ctx, t)
	if err != nil {
		return nil, err
	}
	u := &format2{table: t, origins: newOriginPool(files), counts: index.Origins{}, superseded: t.On("orderly_origins").Sink("copy whole rows")}
	if err := index.EachDay(ctx, t, dates, u.origins.reserveOld); err != nil {
		return nil, err
	}
	if t.Shares {
		if err := t.ExecEach(ctx, "drop indexes", t.Superseded); err != nil {
			return nil, err
		}
		if err := t.Exec(ctx, "add origins to superseded"); err != nil {
			return nil, err
		}
	}
	err = index.EachDay(ctx, t, dates, func(day *index.Day) error { return u.upgradeDay(ctx, day) })
	if err != nil || !t.Shares {
		return u.counts, err
	}
	if err := u.superseded.Flush(ctx); err != nil {
		return nil, err
	}
	return u.counts, t.Exec(ctx, "fill origins of superseded")
}

func (u *format2) upgradeDay(ctx context.Context, day *index.Day) (err error) {
	t, d := u.table, &oldDay{Day: day, next: index.NewDay(day.Date), into: make([]int32, len(day.Rows))}
	if d.digests, err = index.LoadDigests(ctx, t, day.Date, len(day.Rows), 0); err != nil {
		return err
	}
	if !t.Shares {
		if err := u.digestWithoutFiles(ctx, d); err != nil {
			return err
		}
	}
	digests := d.digests
	if t.Each {
		if digests, err = u.joinRecords(ctx, d); err != nil {
			return err
		}
	} else {
		d.next.Rows = make([]index.Row, len(day.Rows))
		for number := range day.Rows {
			old, row := &day.Rows[number], &d.next.Rows[number]
			d.into[number], *row = int32(number), *old
			d.next.SetBest(row, day.Best(old))
			d.next.SetOrigin(row, index.Place{})
		}
	}
	if err := u.giveOrigins(ctx, d); err != nil {
		return err
	}
	if err := u.rewrite(ctx, d); err != nil {
		return err
	}
	return save(ctx, t, d.next, digests, u.counts)
}

// digestWithoutFiles leaves the digest of a row that was changed on its way into the table, or there, as it is.
func (u *format2) digestWithoutFiles(ctx context.Context, d *oldDay) error {
	digester, anew := index.NewDigester(u.table.Config), make(map[index.Digest]index.Digest, len(d.Rows))
	err := u.readDay(ctx, d, func(values table.Fields, oldOrigin index.Place, _ pgtype.TID) {
		anew[digester.After(binary.AppendVarint(nil, oldOrigin.File), values)] = digester.Of(values)
	})
	for number, old := range d.digests.Rows {
		if digest, found := anew[old]; found {
			d.digests.Set(int32(number), &digest, &index.Digest{})
		}
	}
	return err
}

func (u *format2) readDay(ctx context.Context, d *oldDay, visit func(values table.Fields, oldOrigin index.Place, tid pgtype.TID)) error {
	return u.table.Query(ctx, "rows of format 2", func(f table.Fields) {
		visit(f[3:], index.Place{File: f.Int8(0), Line: f.Int8(1)}, f.TID(2))
	}, d.Date)
}

// giveOrigins starts with the rows that were written last, whose old origins are most likely to be where they still are.
func (u *format2) giveOrigins(ctx context.Context, d *oldDay) error {
	for number := range slices.Backward(d.Rows) {
		if old := &d.Rows[number]; old.Visible > 0 && d.into[number] != index.NoNumber {
			row, oldOrigin := &d.next.Rows[d.into[number]], d.Origin(old)
			if d.next.Origin(row) == (index.Place{}) && u.origins.takeOld(oldOrigin) {
				d.next.SetOrigin(row, oldOrigin)
			}
		}
	}
	for i := range d.next.Rows {
		if row := &d.next.Rows[i]; row.Size > 0 && d.next.Origin(row) == (index.Place{}) {
			origin, err := u.origins.take(ctx, d.next.Best(row))
			if err != nil {
				return err
			}
			d.next.SetOrigin(row, origin)
		}
	}
	return nil
}

// rewrite gives the rows in the database their origins, and keeps the copies.
func (u *format2) rewrite(ctx context.Context, d *oldDay) error {
	var moved, copied [][2]int32 // visible rows, each with its new number
	for number, into := range d.into {
		switch old := &d.Rows[number]; {
		case old.Size == 0 || into == index.NoNumber:
		case old.Visible == 0:
			u.keep(d, int32(number), into, false)
		case d.Origin(old) != d.next.Origin(&d.next.Rows[into]):
			moved = append(moved, [2]int32{int32(number), into})
		}
	}
	for _, c := range d.copies {
		if d.Rows[c[0]].Visible == 0 {
			u.keep(d, c[0], c[1], true)
		} else {
			copied = append(copied, c)
		}
	}
	if len(moved)+len(copied) == 0 {
		return u.superseded.Spill(ctx)
	}

	tids, err := u.locate(ctx, d)
	if err != nil {
		return err
	}
	update := func(statement string, rows [][2]int32) error {
		var found []pgtype.TID
		var files, lines []int64
		var out []bool
		for _, r := range rows {
			row := &d.next.Rows[r[1]]
			found, out = append(found, tids[r[0]]), append(out, u.isOut(row))
			files, lines = append(files, d.next.Origin(row).File), append(lines, d.next.Origin(row).Line)
		}
		if len(rows) == 0 {
			return nil
		}
		return u.table.Exec(ctx, statement, d.Date, found, files, lines, out)
	}
	if err := update("supersede copies of rows", copied); err != nil {
		return err
	}
	return update("give rows origins", moved)
}

func (u *format2) isOut(row *index.Row) bool { return u.table.Keyed && row.Replaced && !u.table.ByDay }

func (u *format2) keep(d *oldDay, number, into int32, isCopy bool) {
	row := &d.next.Rows[into]
	origin := d.next.Origin(row)
	u.superseded.Tuples = u.superseded.Row(6).Day(d.Date).Int4(number).Int8(origin.File).Int8(origin.Line).Bool(u.isOut(row)).Bool(isCopy)
}

// locate finds the visible rows in the table, by number. Those that share an old origin are told
// apart by their digests. One that was changed there is the one that is left over.
func (u *format2) locate(ctx context.Context, d *oldDay) ([]pgtype.TID, error) {
	type key struct {
		oldOrigin index.Place
		digest    index.Digest // zero in the second round
	}
	type found struct {
		key
		tid pgtype.TID
	}
	var left []found
	digester := index.NewDigester(u.table.Config)
	err := u.readDay(ctx, d, func(values table.Fields, oldOrigin index.Place, tid pgtype.TID) {
		left = append(left, found{key{oldOrigin, digester.Of(values)}, tid})
	})

	tids := make([]pgtype.TID, len(d.Rows))
	for _, byDigest := range []bool{true, false} {
		keyOf := func(k key) key {
			if !byDigest {
				k.digest = index.Digest{}
			}
			return k
		}
		numbers := map[key][]int32{}
		for number := range d.Rows {
			if row := &d.Rows[number]; row.Visible > 0 && !tids[number].Valid {
				k := keyOf(key{d.Origin(row), d.digests.Rows[number]})
				numbers[k] = append(numbers[k], int32(number))
			}
		}
		left = slices.DeleteFunc(left, func(f found) bool {
			some := numbers[keyOf(f.key)]
			if len(some) > 0 {
				tids[some[0]], numbers[keyOf(f.key)] = f.tid, some[1:]
			}
			return len(some) > 0
		})
	}
	return tids, err
}
