package extract

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/export/pgparquet"
)

// clockChange is as far as clocks go back at the end of summer time.
const clockChange = 2 * time.Hour

// window is an SQL condition on the cursor.
type window string

// windowAfter returns what to read after an extract that left this state.
func (s *snapshot) windowAfter(last state) window {
	bounds := []string{"true"}
	if last.LastValue != nil && last.OpenSince != nil {
		// Taking in what is open now keeps the next window within this one, so
		// that all of the overlap has been exported.
		from := earliest(s.onCursor(*last.LastValue), s.lowestCursor(*last.OpenSince), s.lowestCursor(s.horizon.oldest))
		bounds = append(bounds, s.cursor+" >= "+literal(from.Add(-s.table.Extract.Lookback)))
	}
	if lag := s.table.Extract.Lag; lag > 0 {
		bounds = append(bounds, s.cursor+" <= "+literal(s.onCursor(s.horizon.now.Add(-lag))))
	}
	// Nothing says when a row without a cursor value changed, so it is always read.
	return window("(" + strings.Join(bounds, " and ") + " or " + s.cursor + " is null)")
}

// onCursor returns an instant as the cursor column would store it. For a timestamp
// without time zone, that is the table's local time, given as if it were UTC.
func (s *snapshot) onCursor(t time.Time) time.Time {
	if !s.wallClock {
		return t
	}
	_, offset := t.In(s.table.Timezone).Zone()
	return t.Add(time.Duration(offset) * time.Second)
}

// lowestCursor is the lowest cursor value that a transaction begun at t or later
// can write. A wall clock may be about to go back, or be that of the source's
// time zone rather than the table's.
func (s *snapshot) lowestCursor(t time.Time) time.Time {
	if !s.wallClock {
		return t
	}
	afterClocksGoBack := s.onCursor(t.Add(clockChange)).Add(-clockChange)
	inSourceZone := t.Add(time.Duration(s.horizon.utcOffset) * time.Second)
	return earliest(s.onCursor(t), afterClocksGoBack, inSourceZone)
}

func earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }

// literal spells a time for SQL, without a type, so that it takes the cursor's.
// The snapshot's time zone is UTC.
func literal(t time.Time) string { return t.UTC().Format("'2006-01-02 15:04:05.999999'") }

// rowsIn returns the FROM clause of the rows to export.
func (s *snapshot) rowsIn(w window) string {
	if len(s.key) == 0 {
		return fmt.Sprintf("from %s where %s", s.relation, w)
	}
	// A file supplies all of an order's rows, so one changed row brings the others.
	return fmt.Sprintf(`from (
		select %[1]s from %[2]s where (%[3]s) in (select %[3]s from %[2]s where %[4]s)
		union all
		select %[1]s from %[2]s where %[4]s and num_nulls(%[3]s) > 0) whole_orders`,
		strings.Join(s.fields, ", "), s.relation, strings.Join(s.key, ", "), w)
}

// greatest returns the greatest cursor value in the window, or nil if it has none.
func (s *snapshot) greatest(ctx context.Context, w window) (*time.Time, error) {
	var t *time.Time
	query := fmt.Sprintf(`select max(%[1]s) from %[2]s where %[3]s and %[1]s between '0002-01-01' and '9999-01-01'`, s.cursor, s.relation, w)
	if err := s.tx.QueryRow(ctx, query, pgx.QueryExecModeDescribeExec).Scan(&t); err != nil {
		return nil, err
	}
	if t == nil || !s.wallClock {
		return t, nil
	}
	// A timestamp without time zone is a local time in the table's zone.
	return new(time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), s.table.Timezone)), nil
}

// digest sums up the rows that the window exports, in whatever order.
func (s *snapshot) digest(ctx context.Context, w window) (digest string, err error) {
	query := fmt.Sprintf(`select concat(count(*), ' ', sum(hashtextextended(row(%s)::text collate "C", 0))) %s`, pgparquet.SelectList(s.columns), s.rowsIn(w))
	err = s.tx.QueryRow(ctx, query, pgx.QueryExecModeDescribeExec).Scan(&digest)
	return digest, err
}
