package page

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/status"
)

const (
	weeks  = 53
	shades = 4

	// The geometry, which the viewBox in page.html must fit.
	pitch      = 18
	leftMargin = 32
	topMargin  = 18
)

// heatMap is a year of days, with a column for each week.
type heatMap struct {
	First, Last calendar.Day
	Cells       []cell
	Months      []label
	Peak        int64
	Gaps        int
}

type cell struct {
	X, Y         int
	Class, Title string
}

type label struct {
	X    int
	Text string
}

// newHeatMap ends at today, so that an export that has stopped shows as a gap.
// A table with no rows in the last year shows the last year that has some.
func newHeatMap(report status.Report, now time.Time) heatMap {
	today := calendar.Of(now, report.Zone)
	began, latest, loaded := report.Extent(today)
	m := heatMap{Last: today}
	if loaded && (latest > today || latest < firstMonday(today)) {
		m.Last = latest
	}
	m.First = firstMonday(m.Last)
	m.Peak = report.Peak(m.First, m.Last)
	for day := m.First; day <= m.Last; day++ {
		week, weekday := int(day-m.First)/7, int(day-m.First)%7
		rows := report.RowsOn(day)
		c := cell{
			X: leftMargin + week*pitch, Y: topMargin + weekday*pitch,
			Class: fmt.Sprint("shade", status.Level(rows, m.Peak, shades)),
			Title: fmt.Sprintf("%s: %s", day, humanize.Comma(rows)),
		}
		if loaded && rows == 0 && began < day && day < today { // today is not over
			c.Class = "gap"
			m.Gaps++
		}
		if weekday == 0 && day-day.Month() < 7 && week < weeks-1 {
			m.Months = append(m.Months, label{X: c.X, Text: day.Time().Format("Jan")})
		}
		m.Cells = append(m.Cells, c)
	}
	return m
}

// firstMonday returns the first day of the map that ends at last.
func firstMonday(last calendar.Day) calendar.Day {
	sinceMonday := (int(last.Time().Weekday()) + 6) % 7
	return last - calendar.Day(sinceMonday+7*(weeks-1))
}
