package offer

import (
	"context"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// upgrader records the rows of format 1 as if their files were being loaded.
// It moves none into or out of the table, since their winners stand.
type upgrader struct {
	table   table.Table
	holders map[int64]stored.Holder
	order   stored.Order

	day      stored.Day
	matcher  *matcher
	aside    []table.TID // by number, where a copy of each row is
	file     int64
	marks    []stored.Mark
	copies   []oldCopy // beside marks
	holdings stored.HoldingWriter
	finished []upgradedDay
}

type oldCopy struct {
	shown, dropped bool
	tid            table.TID
}

type upgradedDay struct {
	stored.Day
	digests []stored.Digest
	aside   []table.TID
}

// FromFormat1 records which files hold the rows in the table and aside, and
// copies each of the latter that is not in the table, once, to the kept rows.
// paths has those of the table's files, by id.
func FromFormat1(ctx context.Context, t table.Table, paths map[int64]string) error {
	if err := t.Exec(ctx, "begin upgrade"); err != nil {
		return err
	}
	if err := recordFormat1(ctx, t, paths); err != nil {
		return err
	}
	return t.Exec(ctx, "end upgrade")
}

func recordFormat1(ctx context.Context, t table.Table, paths map[int64]string) error {
	holders := make(map[int64]stored.Holder, len(paths))
	for id, path := range paths {
		holders[id] = stored.Holder{File: id, Path: path}
	}
	u := &upgrader{table: t, holders: holders, order: stored.OrderOf(holders)}
	digester, n := stored.NewDigester(t.Config), len(t.Config.Columns)
	visit := func(f table.Fields) {
		day, file, line := f.Day(n), f.Int8(n+1), f.Int8(n+2)
		if paths[file] == "" {
			return // put there by hand, for verify to find
		}
		u.enter(day, file)
		old := oldCopy{shown: f.Bool(n + 3), dropped: f.Bool(n + 4), tid: f.TID(n + 5)}
		digest := digester.Of(f)
		if old.dropped {
			digest = digest.Dropped()
		}
		u.marks, u.copies = append(u.marks, stored.Mark{Digest: digest, Line: line}), append(u.copies, old)
	}
	return t.Stream(ctx, "rows of format 1", visit, func(done bool) error {
		if done {
			u.endDay()
		}
		return u.save(ctx)
	})
}

func (u *upgrader) enter(day calendar.Day, file int64) {
	if u.matcher == nil || day != u.day.Date {
		u.endDay()
		u.day, u.aside = stored.Day{Date: day}, nil
		u.matcher = newMatcher(u.table, &u.day, nil, 0)
	} else if file != u.file {
		u.endFile()
	}
	u.file = file
}

func (u *upgrader) endFile() {
	u.matcher.beginUnit()
	entries := u.matcher.match(u.marks)
	u.aside = append(u.aside, make([]table.TID, len(u.day.Rows)-len(u.aside))...)
	for _, entry := range entries {
		i, _ := slices.BinarySearchFunc(u.marks, entry.Line, func(mark stored.Mark, line int64) int { return int(mark.Line - line) })
		row, place, old := &u.day.Rows[entry.Number], stored.Place{File: u.file, Line: entry.Line}, u.copies[i]
		if old.shown {
			row.Where, row.Label = stored.Shown, place
		} else if row.Where == stored.Staged {
			row.Where, row.Dropped, u.aside[entry.Number] = stored.Kept, old.dropped, old.tid
		}
		if u.order.Compare(place, row.Top) > 0 {
			row.Top = place
		}
	}
	u.holdings.Add(u.day.Date, stored.Holding{Holder: u.holders[u.file], Packed: stored.Pack(entries)})
	u.marks, u.copies = u.marks[:0], u.copies[:0]
}

func (u *upgrader) endDay() {
	if u.matcher != nil {
		u.endFile()
		u.finished, u.matcher = append(u.finished, upgradedDay{u.day, u.matcher.digests, u.aside}), nil
	}
}

// save writes the days that are finished.
func (u *upgrader) save(ctx context.Context) error {
	days := stored.NewDays(u.table)
	var tids []table.TID
	var numbers []int
	for _, day := range u.finished {
		days.Create(day.Day, day.digests)
		for number := range day.Rows {
			if day.Rows[number].Where == stored.Kept {
				tids, numbers = append(tids, day.aside[number]), append(numbers, number)
			}
		}
	}
	u.finished = nil
	if len(tids) > 0 {
		if err := u.table.Exec(ctx, "keep rows of format 1", tids, numbers); err != nil {
			return err
		}
	}
	if err := days.Save(ctx); err != nil {
		return err
	}
	return u.holdings.Flush(ctx, u.table)
}
