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
	pitch     = 18
	topMargin = 18
)

// heatMap draws a chart with a column for each week.
type heatMap struct {
	status.Chart
	Cells       []cell
	Months      []label
	Most        int64
	Gaps, Small int
	Named       []status.OddDays
	Unnamed     int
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
	m := heatMap{Chart: chart, Most: chart.Peak(chart.Start, chart.End), Named: chart.Odd[:min(len(chart.Odd), maxOdd)]}
	m.Unnamed = len(chart.Odd) - len(m.Named)
	marks := map[calendar.Day]string{}
	for _, odd := range chart.Odd {
		if odd.Rows > 0 {
			marks[odd.First] = "small"
			m.Small++
			continue
		}
		for day := odd.First; day <= odd.Last; day++ {
			if !chart.IsOff(day) {
				marks[day] = "gap"
			}
		}
		m.Gaps += odd.Days
	}
	for day := m.Start; day <= m.End; day++ {
		week, weekday, rows := int(day-m.Start)/7, int(day-m.Start)%7, chart.RowsOn(day)
		m.Cells = append(m.Cells, cell{
			X: 1 + week*pitch, Y: topMargin + weekday*pitch,
			Class: cmp.Or(marks[day], fmt.Sprint("shade", status.Level(rows, m.Most, shades))),
			Title: fmt.Sprintf("%s: %s", day, humanize.Comma(rows)),
		})
		if weekday == 0 && day-day.Month() < 7 {
			m.Months = append(m.Months, label{X: 1 + week*pitch, Text: day.Time().Format("Jan")})
		}
	}
	return m
}
