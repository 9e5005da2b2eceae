package main

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"time"
)

const (
	exportDays   = 30
	changedEvery = 50 // each night, one order in so many has changed since the export before
	mostLines    = 5
	meanLines    = (1 + mostLines) / 2
)

// firstExportDay makes a window span two months, as those of most nights do.
var firstExportDay = firstDay.AddDate(0, 0, 15)

// rolling is an export that repeats the last 30 days each night. Nights and
// days count from 0, so that each night's window starts on the day of its number.
type rolling struct {
	key        keyType
	rowsPerDay int
	manyRows   bool // an order is several lines, which share its version
	keyless    bool // the table declares no key
	onePath    bool // each night overwrites the one before
	ages       bool // a day of `undo_within` passes after each night

	columns  string // as in job
	erasures int    // so many customers are erased after the first night, from number 1 up
}

// dateOfNight is the day after the last of its window.
func dateOfNight(night int) time.Time { return firstExportDay.AddDate(0, 0, night+exportDays) }

// export is the file of one night.
func (r rolling) export(night int) dataset {
	stem := "export"
	if !r.onePath {
		stem += "-" + dateOfNight(night).Format(time.DateOnly)
	}
	return dataset{fmt.Sprintf("night %d of %+v", night, r), r.key, []file{{stem, r.rows(night, night)}}}
}

// tableAfter is the rows that the exports up to that night must leave.
func (r rolling) tableAfter(night int) dataset {
	if r.onePath {
		return r.export(night)
	}
	notErased := filtered(r.rows(0, night), func(o order) bool { return o.customer > int64(r.erasures) })
	return dataset{fmt.Sprintf("nights 0 to %d of %+v", night, r), r.key, []file{{"table", notErased}}}
}

// rows has the orders from one day to the end of a night's window, each as it was last exported.
func (r rolling) rows(fromDay, night int) iter.Seq[order] {
	perDay := r.rowsPerDay
	if r.manyRows {
		perDay = (perDay + meanLines - 1) / meanLines
	}
	return func(yield func(order) bool) {
		for d := fromDay; d < night+exportDays; d++ {
			// These are the first and the last export so far that have this day.
			firstNight := max(0, d-exportDays+1)
			lastNight := min(d, night)
			for o := range newOrders(d*perDay, perDay, firstExportDay.AddDate(0, 0, d), 1) {
				o, lines := r.revise(o, firstNight, lastNight)
				for line := range lines {
					if !yield(o.line(line)) {
						return
					}
				}
			}
		}
	}
}

// revise makes the changes that an order undergoes between two nights, and says how many lines it then has.
func (r rolling) revise(o order, firstNight, lastNight int) (revised order, lines int) {
	random := rand.NewPCG(seed+1, uint64(o.number))
	lines = 1 + int(random.Uint64()%mostLines)
	for range lastNight - firstNight {
		if random.Uint64()%changedEvery == 0 {
			gained := int(random.Uint64()%3) - 1
			o = o.amended()
			lines = min(max(lines+gained, 1), mostLines)
		}
	}
	if !r.manyRows {
		return o, 1
	}
	return o, lines
}
