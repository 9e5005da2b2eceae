package status

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/words"
)

const (
	// weeks is how many weeks a chart covers.
	weeks = 53

	// A day is small if it has under 1/smallShare of the rows that are usual for
	// its weekday, within weeksAround on either side. Where fewer than leastUsual
	// rows are usual, chance makes such days, and none counts as small.
	smallShare  = 5
	weeksAround = 4
	leastUsual  = 10

	// A weekday is a day off if it has rows in under 1/offShare of the weeks,
	// and there are at least leastWeeksOff weeks to go by.
	leastWeeksOff = 2
	offShare      = 4

	// Up to outlierDays small days that lie over outlierDistance days from all
	// the others are outliers. They may come of a mistyped date.
	outlierDays     = 3
	outlierDistance = 45
)

// Day is how many rows a day has.
type Day struct {
	Day  string `json:"day"`
	Rows int64  `json:"rows"`
}

func (s schema) days(ctx context.Context, table string) ([]Day, error) {
	return pg.Structs[Day](ctx, s.tx, `
		select to_char(day, 'YYYY-MM-DD'), rows from orderly.days where table_name = $1 and rows > 0 and day <> $2 order by day`,
		table, calendar.Undated.Time())
}

// Chart is a year of a table's days, from a Monday, and what is odd about them. It
// ends today, so that an export that has stopped shows as a gap. For a table with
// no rows in the last year, it is the last year that has some.
type Chart struct {
	Start, End    calendar.Day
	Began, Latest calendar.Day // the first and last days with rows, but for Outliers
	Odd           []OddDays    // the newest first
	Outliers      []Day        // the newest first

	rows  map[calendar.Day]int64
	isOff [7]bool // by weekday
}

// OddDays is a stretch of days without rows, or one day with far too few.
type OddDays struct {
	First, Last calendar.Day
	Days        int   // how many the stretch has, not counting days off
	Rows, Usual int64 // of a day with too few; zero for a stretch
}

func (o OddDays) String() string {
	switch {
	case o.Rows > 0:
		return fmt.Sprintf("%s: only %s, where about %d are usual", o.First, words.Count(o.Rows, "row"), o.Usual)
	case o.First == o.Last:
		return o.First.String() + ": no rows"
	}
	return fmt.Sprintf("%s to %s: no rows on %d days", o.First, o.Last, o.Days)
}

// NewChart returns the chart of a table's days with rows, which must be in order.
func NewChart(days []Day, today calendar.Day) Chart {
	c := Chart{Start: firstMonday(today), End: today, rows: make(map[calendar.Day]int64, len(days))}
	if len(days) == 0 {
		return c
	}
	dates := make([]calendar.Day, len(days))
	for i, day := range days {
		dates[i], _ = calendar.Parse(day.Day) // PostgreSQL spelled it, so it is valid
		c.rows[dates[i]] = day.Rows
	}
	usual := c.withoutOutliers(dates, today)
	c.Began, c.Latest = usual[0], usual[len(usual)-1]
	if c.Latest < c.Start || c.Latest > today {
		c.Start, c.End = firstMonday(c.Latest), c.Latest
	}
	for i, date := range slices.Backward(dates) {
		if date < c.Began || date > c.Latest {
			c.Outliers = append(c.Outliers, days[i])
		}
	}
	c.findDaysOff()
	c.findOddDays(today)
	return c
}

// withoutOutliers leaves out the days to come, unless there are no others, and then
// the few small days at either end that lie far from the rest.
func (c Chart) withoutOutliers(days []calendar.Day, today calendar.Day) []calendar.Day {
	if past, _ := slices.BinarySearch(days, today+1); past > 0 {
		days = days[:past]
	}
	fewRows := max(2, c.median(days)/2)
	for {
		trimmed := c.trimOneEnd(days, fewRows)
		if len(trimmed) == len(days) {
			return days
		}
		days = trimmed
	}
}

// trimOneEnd drops the shortest group of outliers that it finds at either end, if any.
func (c Chart) trimOneEnd(days []calendar.Day, fewRows int64) []calendar.Day {
	allSmall := func(some []calendar.Day) bool {
		return !slices.ContainsFunc(some, func(day calendar.Day) bool { return c.rows[day] > fewRows })
	}
	hasGapBefore := func(i int) bool { return days[i]-days[i-1] > outlierDistance }
	for n := 1; n <= outlierDays && 2*n < len(days); n++ {
		if hasGapBefore(n) && allSmall(days[:n]) {
			return days[n:]
		}
		rest := len(days) - n
		if hasGapBefore(rest) && allSmall(days[rest:]) {
			return days[:rest]
		}
	}
	return days
}

// findDaysOff finds the weekdays on which the export has no rows as a rule. A weekly export has six.
func (c *Chart) findDaysOff() {
	var all, withRows [7]int // how many days there are, by weekday
	for day := max(c.Start, c.Began); day <= c.Latest; day++ {
		weekday := day.Time().Weekday()
		all[weekday]++
		if c.rows[day] > 0 {
			withRows[weekday]++
		}
	}
	// Unless some weekday mostly has rows, the empty days are gaps and no weekly pattern.
	hasPattern := false
	for weekday := range all {
		if 2*withRows[weekday] > all[weekday] {
			hasPattern = true
		}
	}
	for weekday := range all {
		rarelyHasRows := offShare*withRows[weekday] < all[weekday]
		c.isOff[weekday] = hasPattern && all[weekday] >= leastWeeksOff && rarelyHasRows
	}
}

// IsOff reports whether a day is expected to have no rows.
func (c Chart) IsOff(day calendar.Day) bool { return c.isOff[day.Time().Weekday()] }

// findOddDays goes back from yesterday, since today is not over.
func (c *Chart) findOddDays(today calendar.Day) {
	for day := min(c.End, today-1); day >= max(c.Start, c.Began); day-- {
		if c.IsOff(day) {
			continue
		}
		rows := c.rows[day]
		if rows == 0 {
			c.addEmptyDay(day)
			continue
		}
		if usual := c.usualOn(day); usual >= leastUsual && rows*smallShare < usual {
			c.Odd = append(c.Odd, OddDays{First: day, Last: day, Days: 1, Rows: rows, Usual: usual})
		}
	}
}

// addEmptyDay adds a day to the stretch without rows that follows it, or starts
// a new stretch. Empty days off in between do not break a stretch.
func (c *Chart) addEmptyDay(day calendar.Day) {
	next := day + 1
	for c.IsOff(next) && c.rows[next] == 0 {
		next++
	}
	if len(c.Odd) > 0 {
		following := &c.Odd[len(c.Odd)-1]
		if following.Rows == 0 && following.First == next {
			following.First = day
			following.Days++
			return
		}
	}
	c.Odd = append(c.Odd, OddDays{First: day, Last: day, Days: 1})
}

// usualOn returns the median of the rows on the same weekday in the weeks around a
// day. While the table has too few weeks for that, it takes every day around.
func (c Chart) usualOn(day calendar.Day) int64 {
	around := func(step calendar.Day) (days []calendar.Day) {
		for other := day - 7*weeksAround; other <= day+7*weeksAround; other += step {
			if other != day && c.rows[other] > 0 {
				days = append(days, other)
			}
		}
		return days
	}
	if weekdays := around(7); len(weekdays) >= 2 {
		return c.median(weekdays)
	}
	return c.median(around(1))
}

func (c Chart) median(days []calendar.Day) int64 {
	if len(days) == 0 {
		return 0
	}
	rows := make([]int64, len(days))
	for i, day := range days {
		rows[i] = c.rows[day]
	}
	slices.Sort(rows)
	return rows[len(rows)/2]
}

// firstMonday returns the first day of the chart that ends at last.
func firstMonday(last calendar.Day) calendar.Day {
	sinceMonday := (int(last.Time().Weekday()) + 6) % 7
	return last - calendar.Day(sinceMonday+7*(weeks-1))
}

// Loaded reports whether any day has rows.
func (c Chart) Loaded() bool { return len(c.rows) > 0 }

// RowsOn returns how many rows the day has.
func (c Chart) RowsOn(day calendar.Day) int64 { return c.rows[day] }

// Peak returns the most rows on any day from first to last.
func (c Chart) Peak(first, last calendar.Day) (peak int64) {
	for day := first; day <= last; day++ {
		peak = max(peak, c.rows[day])
	}
	return peak
}

// Apart names a few of the outliers.
func (c Chart) Apart() string {
	var names []string
	for _, day := range c.Outliers {
		names = append(names, fmt.Sprintf("%s (%s)", day.Day, words.Count(day.Rows, "row")))
	}
	return NameAFew(names, int64(len(names)))
}

// Sparkline draws a bar for each day from first to last, and a dot for a day
// without rows.
func (c Chart) Sparkline(first, last calendar.Day) string {
	bars := []rune("·▁▂▃▄▅▆▇█")
	peak := c.Peak(first, last)
	var line strings.Builder
	for day := first; day <= last; day++ {
		line.WriteRune(bars[Level(c.rows[day], peak, len(bars)-1)])
	}
	return line.String()
}

// Level puts a number of rows on a scale from 0 to top, which it reaches at peak.
// It rounds up, so that only a day without rows is at 0.
func Level(rows, peak int64, top int) int {
	if rows == 0 {
		return 0
	}
	return int((rows*int64(top) + peak - 1) / peak)
}
