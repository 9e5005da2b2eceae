package loader

import (
	"context"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
)

// An order may be in any month, and looking in all of them would make a load
// cost as much as the table is large. So for every row in the table, either the
// ordinal of its key lies in its month's span, or the key is listed as a stray
// of that month. Keys that rise with the date need only the spans. Random keys
// would make every span cover everything, so a span may not grow to overlap
// more than a few others, and such keys end up listed. Neither spans nor
// strays ever shrink: a stale one costs one look in vain.

const maxOverlap = 4

// span is a range of ordinals, with both ends.
type span struct{ low, high int64 }

var noKeys = span{math.MaxInt64, math.MinInt64}

func (a *span) add(ordinal int64) { *a = a.union(span{ordinal, ordinal}) }

func (a *span) union(b span) span { return span{min(a.low, b.low), max(a.high, b.high)} }

func (a *span) overlaps(b span) bool { return max(a.low, b.low) <= min(a.high, b.high) }

func (m *month) span() span {
	if m.Low == nil {
		return noKeys
	}
	return span{*m.Low, *m.High}
}

// spans returns the months that the batch has rows for, with their keys.
func (s *Stage) spans() map[calendar.Day]span {
	spans := map[calendar.Day]span{}
	for _, file := range s.files {
		for _, day := range file.days {
			keys, ok := spans[calendar.Day(day.month)]
			if !ok {
				keys = noKeys
			}
			spans[calendar.Day(day.month)] = keys.union(day.keys)
		}
	}
	return spans
}

// widen stretches the month's span over keys if it may, and reports whether
// the span now covers them.
func (s *Stage) widen(m *month, keys span) bool {
	wider := keys.union(m.span())
	if wider == m.span() {
		return true
	}
	overlaps := 0
	for _, other := range s.months {
		if other != m && wider.overlaps(other.span()) {
			overlaps++
		}
	}
	if overlaps > maxOverlap {
		return false
	}
	m.Low, m.High = &wider.low, &wider.high
	return true
}

// noteFreshKeys makes the keys in the fresh months findable.
func (s *Stage) noteFreshKeys(ctx context.Context) error {
	spans := s.spans()
	for start, m := range sorted(s.fresh) {
		if s.widen(m, spans[start]) {
			continue
		}
		_, err := s.tx.Exec(ctx, s.table.sql(`
			insert into {strays} select distinct {key}, $1::date from {month} order by {key} on conflict do nothing`,
			"{month}", m.Relation), start)
		if err != nil {
			return err
		}
	}
	return nil
}

// noteStagedKeys makes the keys in the stage findable. Rows that have returned
// from aside have no ordinal, and are listed as strays.
func (s *Stage) noteStagedKeys(ctx context.Context, returned bool) error {
	strays := returned
	for start, keys := range sorted(s.spans()) {
		m := s.months[start]
		before := m.span()
		if !s.widen(m, keys) {
			strays = true
		} else if m.span() != before {
			_, err := s.tx.Exec(ctx, `update orderly.months set low = $3, high = $4 where table_name = $1 and month = $2`,
				s.table.name, start, m.Low, m.High)
			if err != nil {
				return err
			}
		}
	}
	if !strays {
		return nil
	}
	_, err := s.tx.Exec(ctx, s.table.sql(`
		insert into {strays}
		select {key}, _month
		from (select *, date_trunc('month', _day::timestamp)::date as _month from {stage}) staged
		left join (select month, low, high from orderly.months where table_name = $1) spans (_month, _low, _high) using (_month)
		where (_ordinal between _low and _high) is not true
		order by {key}
		on conflict do nothing`), s.table.name)
	return err
}

// fillOrdinals gives the rows dropped from fresh months their ordinals, by which
// their keys' holders are found when their file changes.
func (s *Stage) fillOrdinals(ctx context.Context) error {
	keys := newKeyReader(s.table.cfg)
	var tids []pgtype.TID
	var ordinals []int64
	rows, _ := s.tx.Query(ctx, s.table.sql(`select {key}, ctid from {flags} where _fate = 'dropped' and _ordinal is null`),
		pgx.QueryResultFormats{pgx.BinaryFormatCode})
	var tid pgtype.TID
	_, err := pgx.ForEachRow(rows, append(make([]any, len(keys)), &tid), func() error {
		var sum int64
		for i, f := range keys {
			sum += ordinal(f.kind, rows.RawValues()[i])
		}
		tids, ordinals = append(tids, tid), append(ordinals, sum)
		return nil
	})
	if err != nil || len(tids) == 0 {
		return err
	}
	_, err = s.tx.Exec(ctx, s.table.sql(`
		update {flags} f set _ordinal = o._value from unnest($1::tid[], $2::bigint[]) o (_row, _value) where f.ctid = o._row`), tids, ordinals)
	return err
}

// planProbes fills the probes table with each arriving key and every month
// that may hold it, and returns those months.
func (s *Stage) planProbes(ctx context.Context, undecided string, anyStrays bool) ([]calendar.Day, error) {
	// The spans' ends cut the ordinals into buckets. A binary search finds a
	// key's bucket, and each bucket lies in only a few spans.
	bounds := []int64{}
	for _, m := range s.months {
		if m.Low != nil {
			bounds = append(bounds, *m.Low, *m.High)
		}
	}
	slices.Sort(bounds)
	bounds = slices.Compact(bounds)
	var buckets, highs []int64
	var starts []calendar.Day
	for _, m := range s.months {
		keys := m.span()
		first, _ := slices.BinarySearch(bounds, keys.low)
		for i := first; i < len(bounds) && bounds[i] <= keys.high; i++ {
			buckets, starts, highs = append(buckets, int64(i+1)), append(starts, m.Start), append(highs, keys.high)
		}
	}

	probes := `
		select {key}, _month from arrivals
		join unnest($2::integer[], $3::date[], $4::bigint[]) spans (_bucket, _month, _high)
		  on _bucket = width_bucket(_ordinal, $1::bigint[]) and _ordinal <= _high`
	if anyStrays {
		probes += `
			union all
			select {key}, _month from arrivals k, lateral (select _month from {strays} where {same key as k} offset 0) listed`
	}
	hit, err := pg.Column[calendar.Day](ctx, s.tx, s.table.sql(`
		with arrivals as not materialized (
			select {key}, _ordinal from ({undecided}) s
			union all
			select {key}, _ordinal from {touched} where _ordinal is not null
		), planned as (insert into {probes} `+probes+` returning _month)
		select distinct _month from planned order by 1`, "{undecided}", undecided), bounds, buckets, starts, highs)
	return slices.DeleteFunc(hit, func(start calendar.Day) bool { return s.months[start] == nil }), err
}
