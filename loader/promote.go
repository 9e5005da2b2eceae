package loader

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
)

// Change is what a promotion did to the table.
type Change struct {
	Days    map[calendar.Day]*Flow
	Emptied []calendar.Day
	Ties    []Tie
}

// Promote replaces the stored rows of some files with those in the stage.
// replaced gives the days that each of these files fed, by id; it includes any
// file that is only to be removed. The caller holds the table's lock.
func (s *Stage) Promote(ctx context.Context, replaced map[int64][]calendar.Day) (change Change, err error) {
	if len(replaced) == 0 {
		return change, nil
	}
	if err := s.enter(ctx); err != nil {
		return change, err
	}
	if err := s.removeFiles(ctx, replaced); err != nil {
		return change, fmt.Errorf("delete the old rows: %w", err)
	}
	if s.table.keyed() {
		var returned bool
		if change.Ties, returned, err = s.contest(ctx); err != nil {
			return change, err
		}
		if err := s.noteStagedKeys(ctx, returned); err != nil {
			return change, err
		}
	}
	if err := s.insert(ctx); err != nil {
		return change, fmt.Errorf("insert the new rows: %w", err)
	}
	if err := s.protectReaders(); err != nil {
		return change, err
	}

	maps.DeleteFunc(s.flows, func(_ calendar.Day, flow *Flow) bool { return *flow == Flow{} })
	change.Days = s.flows
	if change.Emptied, err = s.table.recordDays(ctx, s.tx, s.flows); err != nil {
		return change, err
	}
	if err := s.exec(ctx, anyJoins); err != nil {
		return change, err
	}
	return change, s.table.rewriteSummaries(ctx, s.tx, slices.Sorted(maps.Keys(s.flows)))
}

// enter looks at the months again, now that no other worker can write to them.
func (s *Stage) enter(ctx context.Context) (err error) {
	if len(s.fresh) > 0 {
		if err := s.table.lockMonths(ctx, s.tx); err != nil {
			return err
		}
	}
	if s.months, err = s.table.months(ctx, s.tx); err != nil {
		return err
	}
	if err := s.confirmFirstSweep(ctx); err != nil {
		return err
	}
	maps.Copy(s.months, s.fresh)
	for start := range s.spans() {
		if s.months[start] == nil {
			return fmt.Errorf("%w: the partition for %s was taken away during the load", pg.ErrBusy, start)
		}
	}
	return s.exec(ctx, hashJoins)
}

// The planner knows nothing of temp tables. hashJoins keeps it from sorting a
// whole batch, and from plans whose cost grows with its square; lateral probes
// still loop. anyJoins frees it again for users' SQL.
const (
	hashJoins = `set local enable_nestloop = off; set local enable_mergejoin = off;`
	anyJoins  = `set local enable_nestloop to default; set local enable_mergejoin to default;`
)

// removeFiles deletes the stored rows of the files, and notes the keys that
// they may have held.
func (s *Stage) removeFiles(ctx context.Context, replaced map[int64][]calendar.Day) error {
	var days []calendar.Day
	files := map[calendar.Day][]int64{} // by month
	for id, fed := range replaced {
		days = append(days, fed...)
		for start := range byMonth(fed) {
			files[start] = append(files[start], id)
		}
	}
	slices.Sort(days)
	var free string
	if s.table.keyed() {
		free = `insert into {touched} ({key}) select {key} from gone`
	}
	for start, days := range byMonth(slices.Compact(days)) {
		if s.months[start] == nil || s.fresh[start] != nil {
			continue
		}
		if err := s.remove(ctx, part(start), `where {day} = any ($1) and _file_id = any ($2)`, free, days, files[start]); err != nil {
			return err
		}
	}
	if !s.table.keyed() {
		return nil
	}
	// A dropped row may have been hiding others, or may itself have lost.
	_, err := s.tx.Exec(ctx, s.table.sql(`
		with gone as (
			delete from {aside} where ctid = any (array(
				select tid from unnest($1::bigint[]) f (_id), lateral (select ctid from {aside} where _file_id = f._id offset 0) found (tid)))
			returning {key}, _dropped, _ordinal)
		insert into {touched} select {key}, _ordinal from gone where _dropped`), slices.Collect(maps.Keys(replaced)))
	return err
}

func (s *Stage) insert(ctx context.Context) error {
	for _, m := range sorted(s.fresh) {
		if err := s.table.attachMonth(ctx, s.tx, m); err != nil {
			return err
		}
	}
	counts, err := pg.Structs[dayCount](ctx, s.tx, s.table.sql(`
		with written as (insert into {table} ({columns}) select {columns} from {stage} returning _day)
		select _day, count(*) from written group by 1`))
	for _, count := range counts {
		s.flow(count.Day).In += count.Rows
	}
	return err
}
