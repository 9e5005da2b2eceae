package edits

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/apply"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/summary"
	"github.com/orderly/orderly/loader/internal/table"
)

// Count is by how many rows the table differs from what orderly wrote.
type Count struct{ Missing, Changed, Extra int64 }

// Add adds another count to this one.
func (c *Count) Add(more Count) {
	c.Missing += more.Missing
	c.Changed += more.Changed
	c.Extra += more.Extra
}

// Days has the counts of the days that differ.
type Days map[calendar.Day]Count

// Standing returns the days that differed when they were last compared.
func Standing(ctx context.Context, t table.Table) (Days, error) {
	days := Days{}
	return days, t.Query(ctx, "edited days", func(f table.Fields) { days[f.Day(0)] = Count{f.Int8(1), f.Int8(2), f.Int8(3)} }, t.Name)
}

// Review compares some days with the index, and returns those that differ. It looks at the suspected days, the
// months in which a write was noted, and the days that differed before. The caller holds the table's lock.
func Review(ctx context.Context, t table.Table, suspicions Suspicions) (Days, error) {
	if err := Watch(ctx, t); err != nil {
		return nil, err
	}
	noted, err := table.Column[calendar.Day](ctx, t, "take notes", t.Name) // first: a later write leaves a new one
	if err != nil {
		return nil, err
	}
	for _, month := range noted {
		suspicions.RaiseMonth(month, Written)
	}
	dates, err := table.Column[calendar.Day](ctx, t, "days that have anything", t.Name, calendar.Days(suspicions))
	if err != nil {
		return nil, err
	}
	before, err := Standing(ctx, t)
	if err != nil {
		return nil, err
	}
	dates = slices.Compact(slices.Sorted(slices.Values(append(dates, calendar.Days(before)...))))

	now := Days{}
	var recount []calendar.Day
	for _, date := range dates {
		day, err := compare(ctx, t, date, suspicions[date].Judge)
		if err != nil {
			return nil, fmt.Errorf("compare %s: %w", date, err)
		}
		if day.Count != (Count{}) {
			now[date] = day.Count
		}
		if day.Count != before[date] {
			if err := record(ctx, t, date, day.Count); err != nil {
				return nil, err
			}
		}
		mayHaveChanged := day.isIrregular && suspicions[date] > Known
		if day.Count != before[date] || mayHaveChanged {
			recount = append(recount, date)
		}
	}
	return now, follow(ctx, t, recount, now)
}

// GiveUp takes the table as it is on the days that differ, and returns by how much they did. The caller holds the table's lock.
func GiveUp(ctx context.Context, t table.Table) (Days, error) {
	days, err := Standing(ctx, t)
	if err != nil {
		return nil, err
	}
	for date := range days {
		if _, err := compare(ctx, t, date, giveUp); err != nil {
			return nil, err
		}
		if err := record(ctx, t, date, Count{}); err != nil {
			return nil, err
		}
	}
	return days, nil
}

func giveUp(was index.Edit, f Found) index.Edit {
	switch {
	case was != index.Edited:
		return was
	case f.Missing:
		return index.GivenUp
	}
	return index.Excused
}

type comparedDay struct {
	Count
	isIrregular bool // something on it is not as it was written, or was not until now
}

// compare saves the state that judge gives each row of a day.
func compare(ctx context.Context, t table.Table, date calendar.Day, judge func(index.Edit, Found) index.Edit) (c comparedDay, err error) {
	days := index.NewDays(t)
	if err := days.Load(ctx, []calendar.Day{date}); err != nil {
		return c, err
	}
	day := days.Get(date)
	findings, err := Find(ctx, t, day, func(stranger index.Found) {
		if stranger.Visible {
			c.Extra++
		}
	})
	if err != nil {
		return c, err
	}
	hasNews := false
	for number := range day.Rows {
		row := &day.Rows[number]
		found := findings.Of(number)
		was := row.Edit
		row.Edit = judge(was, found)
		hasNews = hasNews || row.Edit != was
		c.isIrregular = c.isIrregular || row.Edit != index.Untouched
		if row.Edit == index.Edited {
			c.Add(countOf(row, found))
		}
	}
	c.isIrregular = c.isIrregular || hasNews || c.Extra > 0
	if !hasNews {
		return c, nil
	}
	days.Put(day)
	_, err = days.Save(ctx)
	return c, err
}

// countOf says by how much a row that was edited makes the table differ. One that has been superseded since counts
// for nothing.
func countOf(row *index.Row, f Found) Count {
	if gap := int64(row.Visible - f.Visible); gap != 0 {
		return Count{Missing: max(gap, 0), Extra: max(-gap, 0)}
	}
	return Count{Changed: int64(row.Visible)}
}

func record(ctx context.Context, t table.Table, date calendar.Day, c Count) error {
	if c == (Count{}) {
		return t.Exec(ctx, "forget edited day", t.Name, date)
	}
	return t.Exec(ctx, "record edited day", t.Name, date, c.Missing, c.Changed, c.Extra)
}

// follow brings orderly.days and the summaries in line with the table as it is. A later load only adds its own
// changes to them.
func follow(ctx context.Context, t table.Table, days []calendar.Day, edited Days) error {
	if len(days) == 0 {
		return nil
	}
	if err := apply.RecountDays(ctx, t, days); err != nil {
		return err
	}
	isEdited := func(day calendar.Day) bool { return edited[day] != Count{} }
	if err := summary.Rewrite(ctx, t, slices.DeleteFunc(slices.Clone(days), isEdited)); err != nil {
		return err
	}
	// A summary may well fail on a row that was written by hand. That must not keep a run from mending it.
	err := pgx.BeginFunc(ctx, t.Tx, func(pgx.Tx) error {
		return summary.Rewrite(ctx, t, slices.DeleteFunc(days, func(day calendar.Day) bool { return !isEdited(day) }))
	})
	if _, isRefused := errors.AsType[*config.Error](err); isRefused || pg.BadData(err) {
		return nil
	}
	return err
}
