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
	into   []int32       // by old number, the new row that gets it
	copies []renumbering // each further new row that needs a copy of an old one
}

// renumbering pairs the old number of a row with that of a new row which gets it.
type renumbering struct{ old, into int32 }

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
	t := u.table
	d := &oldDay{Day: day, next: index.NewDay(day.Date), into: make([]int32, len(day.Rows))}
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
		d.keepNumbers()
	}
	if err := u.giveOrigins(ctx, d); err != nil {
		return err
	}
	if err := u.rewrite(ctx, d); err != nil {
		return err
	}
	return save(ctx, t, d.next, digests, u.counts)
}

// keepNumbers gives each row its old number, and no origin yet.
func (d *oldDay) keepNumbers() {
	d.next.Rows = slices.Clone(d.Rows)
	for number := range d.Rows {
		d.into[number] = int32(number)
		row := &d.next.Rows[number]
		d.next.SetBest(row, d.Best(&d.Rows[number]))
		d.next.SetOrigin(row, index.Place{})
	}
}

// digestWithoutFiles digests each row anew, without its file. A row that was changed by a trigger
// or by hand no longer gives its old digest, which therefore stays.
func (u *format2) digestWithoutFiles(ctx context.Context, d *oldDay) error {
	digester := index.NewDigester(u.table.Config)
	anew := make(map[index.Digest]index.Digest, len(d.Rows))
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
			row := &d.next.Rows[d.into[number]]
			oldOrigin := d.Origin(old)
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

// rewrite gives the rows in the database their origins, and stores the copies as superseded rows.
func (u *format2) rewrite(ctx context.Context, d *oldDay) error {
	var moved, copied []renumbering // of visible rows
	for number, into := range d.into {
		r := renumbering{int32(number), into}
		switch old := &d.Rows[number]; {
		case old.Size == 0 || into == index.NoNumber:
		case old.Visible == 0:
			u.listSuperseded(d, r, false)
		case d.Origin(old) != d.next.Origin(&d.next.Rows[into]):
			moved = append(moved, r)
		}
	}
	for _, r := range d.copies {
		if d.Rows[r.old].Visible == 0 {
			u.listSuperseded(d, r, true)
		} else {
			copied = append(copied, r)
		}
	}
	if len(moved)+len(copied) == 0 {
		return u.superseded.Spill(ctx)
	}

	tids, err := u.locate(ctx, d)
	if err != nil {
		return err
	}
	if err := u.update(ctx, d, "supersede copies of rows", copied, tids); err != nil {
		return err
	}
	return u.update(ctx, d, "give rows origins", moved, tids)
}

// update runs a statement on some visible rows, with their new origins. tids is by old number.
func (u *format2) update(ctx context.Context, d *oldDay, statement string, rows []renumbering, tids []pgtype.TID) error {
	if len(rows) == 0 {
		return nil
	}
	var found []pgtype.TID
	var files, lines []int64
	var out []bool
	for _, r := range rows {
		row := &d.next.Rows[r.into]
		origin := d.next.Origin(row)
		found = append(found, tids[r.old])
		files = append(files, origin.File)
		lines = append(lines, origin.Line)
		out = append(out, u.isOut(row))
	}
	return u.table.Exec(ctx, statement, d.Date, found, files, lines, out)
}

func (u *format2) isOut(row *index.Row) bool { return u.table.Keyed && row.Replaced && !u.table.ByDay }

// listSuperseded notes the origin that a superseded row, or a copy of it, is to get at the end.
func (u *format2) listSuperseded(d *oldDay, r renumbering, isCopy bool) {
	row := &d.next.Rows[r.into]
	origin := d.next.Origin(row)
	u.superseded.Tuples = u.superseded.Row(6).Day(d.Date).Int4(r.old).Int8(origin.File).Int8(origin.Line).Bool(u.isOut(row)).Bool(isCopy)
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
			k := keyOf(f.key)
			some := numbers[k]
			if len(some) == 0 {
				return false
			}
			tids[some[0]] = f.tid
			numbers[k] = some[1:]
			return true
		})
	}
	return tids, err
}
