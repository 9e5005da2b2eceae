package status

import (
	"fmt"
	"time"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
)

// A rhythm is learnt once exports have come on so many days, over so long a time.
const (
	leastExportDays = 5
	leastSpanDays   = 14
)

// rhythm is how often a table's exports have come. It is zero while that is not known.
type rhythm struct {
	last   time.Time
	within time.Duration // of which the next is due
}

// rhythmOf takes the time of the last export on each day that had any, in order.
func rhythmOf(days []time.Time, zone *time.Location) (r rhythm) {
	if len(days) < leastExportDays {
		return r
	}
	last := days[len(days)-1]
	if calendar.Of(last, zone)-calendar.Of(days[0], zone) < leastSpanDays {
		return r
	}
	var longest time.Duration
	for i := 1; i < len(days); i++ {
		longest = max(longest, days[i].Sub(days[i-1]))
	}
	return rhythm{last, 2 * longest}
}

func (h Health) overdue() []Finding {
	const remedy = "See that the export still runs, and writes where `source` and `match` look."
	due, last := h.filesDue, h.LastFileAt
	switch {
	case due == nil && h.rhythm.within > 0 && h.now.Sub(h.rhythm.last) > h.rhythm.within:
		return []Finding{{
			Reason: Overdue, Text: fmt.Sprintf("no export has come for %s, and the longest gap before was %s", h.since(h.rhythm.last), span(h.rhythm.within/2)),
			Remedy: remedy + " If that is as it should be, set `files_due`, which may be `never`.",
		}}
	case due == nil || due.Spelled == config.Never:
		return nil
	case last == nil:
		return []Finding{{Reason: Overdue, Text: "no file has loaded yet", Remedy: remedy}}
	}
	deadline := last.Add(due.Within)
	if due.Within == 0 { // the last file met the first deadline after it
		deadline = due.Deadlines.Next(due.Deadlines.Next(*last))
	}
	if deadline.IsZero() || h.now.Before(deadline) {
		return nil
	}
	return []Finding{{Reason: Overdue, Text: "no new or changed file has loaded for " + h.since(*last), Remedy: remedy}}
}

// LastFile says when a new export last loaded, and when one is due.
func (h Health) LastFile() string {
	text := "never"
	if h.LastFileAt != nil {
		text = fmt.Sprintf("%s ago (%s)", h.since(*h.LastFileAt), Stamp(*h.LastFileAt))
	}
	switch {
	case h.filesDue != nil:
		return text + "; `files_due` is " + h.filesDue.Spelled
	case h.rhythm.within > 0:
		return text + "; by its rhythm, one is due within " + span(h.rhythm.within)
	}
	return text + "; `files_due` is not set, and no rhythm shows yet"
}
