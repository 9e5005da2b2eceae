package status

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/calendar"
)

type rowsByDay map[string]int64

// trading has 100 rows on each weekday since New Year and 15 on the others, but for the changes.
func trading(changes rowsByDay) rowsByDay {
	rows := rowsByDay{}
	for day := calendar.Date(2026, 1, 1); day < calendar.Date(2026, 3, 10); day++ {
		if rows[day.String()] = 100; day.Time().Weekday()%6 == 0 {
			rows[day.String()] = 15
		}
	}
	maps.Copy(rows, changes)
	maps.DeleteFunc(rows, func(_ string, n int64) bool { return n == 0 })
	return rows
}

func weekdays(rows rowsByDay) rowsByDay {
	maps.DeleteFunc(rows, func(_ string, n int64) bool { return n == 15 })
	return rows
}

func TestChartShowsTheRealDaysAndNamesTheOddOnes(t *testing.T) {
	for name, c := range map[string]struct {
		rows             rowsByDay
		end, odd, strays string
	}{
		"never loaded":             {nil, "2026-03-10", "[]", ""},
		"quiet weekends":           {trading(nil), "2026-03-10", "[]", ""},
		"no weekends":              {weekdays(trading(rowsByDay{"2026-02-04": 0, "2026-02-20": 0, "2026-02-23": 0})), "2026-03-10", "[2026-02-20 to 2026-02-23: no rows on 2 days 2026-02-04: no rows]", ""},
		"today is not over":        {trading(rowsByDay{"2026-03-10": 1}), "2026-03-10", "[]", ""},
		"export stopped":           {rowsByDay{"2026-03-01": 5}, "2026-03-10", "[2026-03-02 to 2026-03-09: no rows on 8 days]", ""},
		"an old archive":           {rowsByDay{"2011-12-01": 5, "2011-12-03": 5}, "2011-12-03", "[2011-12-02: no rows]", ""},
		"only days to come":        {rowsByDay{"2026-05-01": 5}, "2026-05-01", "[]", ""},
		"a year too late":          {rowsByDay{"2026-03-09": 5, "2062-03-09": 5}, "2026-03-10", "[]", "2062-03-09 (5 rows)"},
		"a year too early":         {trading(rowsByDay{"2025-03-20": 1}), "2026-03-10", "[]", "2025-03-20 (1 row)"},
		"several mistyped years":   {trading(rowsByDay{"2016-03-01": 1, "2016-03-02": 2, "2025-02-01": 1}), "2026-03-10", "[]", "2025-02-01 (1 row), 2016-03-02 (2 rows), 2016-03-01 (1 row)"},
		"an archive with a typo":   {rowsByDay{"2011-12-01": 50, "2011-12-02": 50, "2021-12-01": 1}, "2011-12-02", "[]", "2021-12-01 (1 row)"},
		"a whole day before a gap": {trading(rowsByDay{"2025-10-01": 100}), "2026-03-10", "[2025-10-02 to 2025-12-31: no rows on 91 days]", ""},
		"missing and tiny days": {
			trading(rowsByDay{"2026-02-03": 0, "2026-02-04": 3, "2026-03-02": 0, "2026-03-03": 0}), "2026-03-10",
			"[2026-03-02 to 2026-03-03: no rows on 2 days 2026-02-04: only 3 rows, where about 100 are usual 2026-02-03: no rows]", "",
		},
		"a tiny day in the first week": {
			rowsByDay{"2026-03-07": 50, "2026-03-08": 1, "2026-03-09": 50}, "2026-03-10", "[2026-03-08: only 1 row, where about 50 are usual]", "",
		},
		"a small shop": {rowsByDay{"2026-03-07": 8, "2026-03-08": 1, "2026-03-09": 9}, "2026-03-10", "[]", ""},
	} {
		var days []Day
		for _, day := range slices.Sorted(maps.Keys(c.rows)) {
			days = append(days, Day{day, c.rows[day]})
		}
		chart := NewChart(days, calendar.Date(2026, 3, 10))
		if chart.End.String() != c.end || fmt.Sprint(chart.Odd) != c.odd || chart.Apart() != c.strays || chart.Start.Time().Weekday() != time.Monday {
			t.Errorf("%s: %s to %s; odd: %s; strays: %s", name, chart.Start, chart.End, chart.Odd, chart.Apart())
		}
	}
}
