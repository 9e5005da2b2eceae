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

// rhythm is how often a source's exports have come. It is zero while that is not known.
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

// pace is when a source's last export came, and when they should.
type pace struct {
	now    time.Time  // by the database's clock
	last   *time.Time // nil if no file has loaded
	due    *config.FilesDue
	rhythm rhythm // which counts only without that
}

func (s source) pace(now time.Time) pace {
	return pace{now: now, last: s.LastFile, due: s.FilesDue, rhythm: rhythmOf(s.ExportDays, s.Timezone)}
}

func (s source) overdue(now time.Time) []Finding {
	if s.isRemainder() {
		return nil
	}
	var from string
	if s.Mount != "" {
		from = " from " + s.called()
	}
	p := s.pace(now)
	found := Finding{Reason: Overdue, Source: s.SourceName(), Remedy: "See that the export still runs, and writes where `source` and `match` look."}
	switch {
	case p.due == nil && p.breaksRhythm():
		found.Text = fmt.Sprintf("no export has come%s for %s, and the longest gap before was %s", from, span(now.Sub(p.rhythm.last)), span(p.rhythm.within/2))
		found.Remedy += " If that is as it should be, set `files_due`, which may be `never`."
	case p.due == nil || p.due.Spelled == config.Never:
		return nil
	case p.last == nil:
		found.Text = "no file has loaded" + from + " yet"
	case p.missesDeadline():
		found.Text = "no new or changed file has loaded" + from + " for " + span(now.Sub(*p.last))
	default:
		return nil
	}
	return []Finding{found}
}

func (p pace) breaksRhythm() bool {
	return p.rhythm.within > 0 && p.now.Sub(p.rhythm.last) > p.rhythm.within
}

func (p pace) missesDeadline() bool {
	deadline := p.last.Add(p.due.Within)
	if p.due.Within == 0 { // the last file met the first deadline after it
		deadline = p.due.Deadlines.Next(p.due.Deadlines.Next(*p.last))
	}
	return !deadline.IsZero() && !p.now.Before(deadline)
}

func (p pace) lastFile() string {
	if p.last == nil {
		return "never"
	}
	return fmt.Sprintf("%s ago (%s)", span(p.now.Sub(*p.last)), Stamp(*p.last))
}

func (p pace) String() string {
	switch {
	case p.due != nil:
		return p.lastFile() + "; `files_due` is " + p.due.Spelled
	case p.rhythm.within > 0:
		return p.lastFile() + "; by its rhythm, one is due within " + span(p.rhythm.within)
	}
	return p.lastFile() + "; `files_due` is not set, and no rhythm shows yet"
}

// LastFile says when a new export last loaded and, unless each of Sources says so, when one is due.
func (h Health) LastFile() string {
	if h.Sources != nil {
		return h.pace.lastFile()
	}
	return h.pace.String()
}
