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
	// weeks is how many a chart covers.
	weeks = 53

	// A day is small with under a fifth of what its weekday has in the four weeks on either side.
	smallShare  = 5
	weeksAround = 4
	leastUsual  = 10 // below this, chance makes such days

	// A weekday is a day off if it has rows in under a quarter of at least so many weeks.
	leastWeeksOff = 2
	offShare      = 4

	// So few days, this far from all the others, may come of a mistyped date.
	strayDays     = 3
	strayDistance = 45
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
	Began, Latest calendar.Day // the first and last days with rows, but for Strays
	Odd           []OddDays    // the newest first
	Strays        []Day        // the newest first

	rows  map[calendar.Day]int64
	isOff [7]bool // by weekday
}

// OddDays is a stretch of days without rows, or one day with far too few.
type OddDays struct {
	First, Last calendar.Day
	Days        int // in the stretch, but for days off
	Rows, Usual int64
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

// NewChart takes the days in order.
func NewChart(days []Day, today calendar.Day) Chart {
	c := Chart{End: today, rows: make(map[calendar.Day]int64, len(days))}
	all := make([]calendar.Day, len(days))
	for i, day := range days {
		all[i], _ = calendar.Parse(day.Day) // the query spelled it
		c.rows[all[i]] = day.Rows
	}
	if len(all) > 0 {
		usual := c.withoutStrays(all, today)
		c.Began, c.Latest = usual[0], usual[len(usual)-1]
		if c.Latest > today || c.Latest < firstMonday(today) {
			c.End = c.Latest
		}
	}
	for i, day := range slices.Backward(all) {
		if day < c.Began || day > c.Latest {
			c.Strays = append(c.Strays, days[i])
		}
	}
	c.Start = firstMonday(c.End)
	c.findDaysOff()
	for day := min(c.End, today-1); c.Loaded() && day >= max(c.Start, c.Began); day-- { // today is not over
		c.note(day)
	}
	return c
}

// withoutStrays leaves out the days to come, unless there are no others, and then
// the few small days at either end that lie far from the rest.
func (c Chart) withoutStrays(days []calendar.Day, today calendar.Day) []calendar.Day {
	if past, _ := slices.BinarySearch(days, today+1); past > 0 {
		days = days[:past]
	}
	few := max(2, c.median(days)/2)
	strays := func(some []calendar.Day, distance calendar.Day) bool {
		return distance > strayDistance && !slices.ContainsFunc(some, func(day calendar.Day) bool { return c.rows[day] > few })
	}
	for n := 1; n <= strayDays && 2*n < len(days); n++ {
		switch rest := len(days) - n; {
		case strays(days[:n], days[n]-days[n-1]):
			days, n = days[n:], 0
		case strays(days[rest:], days[rest]-days[rest-1]):
			days, n = days[:rest], 0
		}
	}
	return days
}

// findDaysOff finds the weekdays on which the export has no rows as a rule. A weekly export has six.
func (c *Chart) findDaysOff() {
	var weeks, withRows [7]int
	for day := max(c.Start, c.Began); c.Loaded() && day <= c.Latest; day++ {
		weekday := day.Time().Weekday()
		weeks[weekday]++
		if c.rows[day] > 0 {
			withRows[weekday]++
		}
	}
	isRegular := false // else the table has gaps, and no week
	for weekday := range c.isOff {
		isRegular = isRegular || 2*withRows[weekday] > weeks[weekday]
	}
	for weekday := range c.isOff {
		c.isOff[weekday] = isRegular && weeks[weekday] >= leastWeeksOff && offShare*withRows[weekday] < weeks[weekday]
	}
}

// IsOff reports whether a day is expected to have no rows.
func (c Chart) IsOff(day calendar.Day) bool { return c.isOff[day.Time().Weekday()] }

// note takes in the days from the last to the first.
func (c *Chart) note(day calendar.Day) {
	rows, last := c.rows[day], len(c.Odd)-1
	next := day + 1
	for c.IsOff(next) && c.rows[next] == 0 {
		next++
	}
	switch {
	case c.IsOff(day):
	case rows == 0 && last >= 0 && c.Odd[last].Rows == 0 && c.Odd[last].First == next:
		c.Odd[last].First = day
		c.Odd[last].Days++
	case rows == 0:
		c.Odd = append(c.Odd, OddDays{First: day, Last: day, Days: 1})
	default:
		if usual := c.usualOn(day); usual >= leastUsual && rows*smallShare < usual {
			c.Odd = append(c.Odd, OddDays{First: day, Last: day, Days: 1, Rows: rows, Usual: usual})
		}
	}
}

// usualOn goes by all the days around while the table has too few weeks.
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

// Apart names a few of the strays.
func (c Chart) Apart() string {
	var names []string
	for _, day := range c.Strays {
		names = append(names, fmt.Sprintf("%s (%s)", day.Day, words.Count(day.Rows, "row")))
	}
	return Some(names, int64(len(names)))
}

// Sparkline draws a bar for each day from first to last, and a dot for a day
// without rows.
func (c Chart) Sparkline(first, last calendar.Day) string {
	marks := []rune("·▁▂▃▄▅▆▇█")
	peak := c.Peak(first, last)
	var line strings.Builder
	for day := first; day <= last; day++ {
		line.WriteRune(marks[Level(c.rows[day], peak, len(marks)-1)])
	}
	return line.String()
}

// Level puts rows on a scale that reaches top at peak. Only no rows give zero.
func Level(rows, peak int64, top int) int {
	if rows == 0 {
		return 0
	}
	return int((rows*int64(top) + peak - 1) / peak)
}
