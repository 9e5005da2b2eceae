package evidence

import (
	"context"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/table"
)

// Values has how many values that are not null some columns had on some days.
type Values struct {
	table   table.Table
	columns []string
	days    []calendar.Day
	counts  []int64
}

// CountValues counts the values that the columns have on the days. It passes over columns that the table does not
// have.
func CountValues(ctx context.Context, t table.Table, columns []string, days []calendar.Day) (*Values, error) {
	v := &Values{days: days}
	var parts table.Parts
	for _, c := range t.Stored {
		if slices.Contains(columns, c.Name) {
			v.columns = append(v.columns, c.Name)
			parts.Typed = append(parts.Typed, table.Typed{Name: table.Quote(c.Name)})
		}
	}
	v.table = t.With(parts)
	var err error
	v.counts, err = v.count(ctx)
	return v, err
}

func (v *Values) count(ctx context.Context) (counts []int64, err error) {
	if len(v.columns) > 0 {
		err = v.table.Row(ctx, "count values", v.days).Scan(&counts)
	}
	return counts, err
}

// Fewer counts again, and returns the columns that now have fewer values.
func (v *Values) Fewer(ctx context.Context) (columns []string, err error) {
	now, err := v.count(ctx)
	for i, count := range now {
		if count < v.counts[i] {
			columns = append(columns, v.columns[i])
		}
	}
	return columns, err
}

// HasUniqueColumn reports whether some column tells apart all the visible rows that the files contain on the days.
func HasUniqueColumn(ctx context.Context, t table.Table, files []int64, days []calendar.Day) (has bool, err error) {
	rows := index.NewSet(t)
	err = index.EachDay(ctx, t, days, func(day *index.Day) error {
		memberships, err := index.Memberships(ctx, t, day.Date, files)
		for _, m := range memberships {
			for number := range m.Rows(len(day.Rows)) {
				rows.Add(day, &day.Rows[number])
			}
		}
		return err
	})
	if err != nil {
		return false, err
	}
	var parts table.Parts
	for _, c := range t.Stored {
		parts.Typed = append(parts.Typed, table.Typed{Name: table.Quote(c.Name)})
	}
	err = t.With(parts).Row(ctx, "has a column of unique values", rows.Args(days)...).Scan(&has)
	return has, err
}
