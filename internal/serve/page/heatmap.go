package page

import (
	"cmp"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/health/status"
)

const (
	shades = 4
	// maxOdd is how many missing or small days, or stretches of them, are named.
	maxOdd = 12

	// The geometry, which the viewBox in page.html must fit.
	pitch     = 18 // from one cell to the next
	topMargin = 18
)

// heatMap draws a chart with a column for each week. page.html reads its fields by name.
type heatMap struct {
	status.Chart
	Cells   []cell
	Months  []label
	Most    int64            // rows on the largest day
	Gaps    int              // how many days have no rows, but should
	Small   int              // how many have far too few
	Named   []status.OddDays // those of both kinds that are listed under the chart
	Unnamed int              // how many more there are
}

type cell struct {
	X, Y         int
	Class, Title string
}

type label struct {
	X    int
	Text string
}

func newHeatMap(chart status.Chart) heatMap {
	m := heatMap{Chart: chart, Most: chart.Peak(chart.Start, chart.End)}
	m.Named = chart.Odd[:min(len(chart.Odd), maxOdd)]
	m.Unnamed = len(chart.Odd) - len(m.Named)
	for _, odd := range chart.Odd {
		if odd.Rows > 0 {
			m.Small++
		} else {
			m.Gaps += odd.Days
		}
	}
	classes := oddClasses(chart)
	for day := m.Start; day <= m.End; day++ {
		week := int(day-m.Start) / 7
		weekday := int(day-m.Start) % 7
		x := 1 + week*pitch
		rows := chart.RowsOn(day)
		shade := fmt.Sprint("shade", status.Level(rows, m.Most, shades))
		m.Cells = append(m.Cells, cell{
			X:     x,
			Y:     topMargin + weekday*pitch,
			Class: cmp.Or(classes[day], shade),
			Title: fmt.Sprintf("%s: %s", day, humanize.Comma(rows)),
		})
		isFirstMondayOfMonth := weekday == 0 && day-day.Month() < 7
		if isFirstMondayOfMonth {
			m.Months = append(m.Months, label{X: x, Text: day.Time().Format("Jan")})
		}
	}
	return m
}

// oddClasses returns the CSS class of each day that has no rows or far too few.
func oddClasses(chart status.Chart) map[calendar.Day]string {
	classes := map[calendar.Day]string{}
	for _, odd := range chart.Odd {
		if odd.Rows > 0 {
			classes[odd.First] = "small"
			continue
		}
		for day := odd.First; day <= odd.Last; day++ {
			if !chart.IsOff(day) {
				classes[day] = "gap"
			}
		}
	}
	return classes
}
