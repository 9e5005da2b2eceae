package status

import (
	"fmt"
	"time"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
)

// A rhythm is known once exports have come on leastExportDays, spread over at least leastSpreadDays.
const (
	leastExportDays = 5
	leastSpreadDays = 14
)

// rhythm is how often a source's exports have come. It is zero while that is not known.
type rhythm struct {
	last   time.Time     // when the last export came
	within time.Duration // how soon after that the next is due: twice the longest gap so far
}

// rhythmOf works out the rhythm from the time of the last export on each day that had any, in order.
func rhythmOf(days []time.Time, zone *time.Location) (r rhythm) {
	if len(days) < leastExportDays {
		return r
	}
	last := days[len(days)-1]
	if calendar.Of(last, zone)-calendar.Of(days[0], zone) < leastSpreadDays {
		return r
	}
	var longest time.Duration
	for i := 1; i < len(days); i++ {
		longest = max(longest, days[i].Sub(days[i-1]))
	}
	return rhythm{last, 2 * longest}
}

// pace is when a source's last export came, and when the next is due.
type pace struct {
	now    time.Time  // by the database's clock
	last   *time.Time // nil if no file has loaded
	due    *config.FilesDue
	rhythm rhythm // it counts only if due is nil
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
		from = " from " + s.phrase()
	}
	p := s.pace(now)
	found := Finding{Reason: Overdue, Source: s.SourceName(), Remedy: "See that the export still runs, and writes where `source` and `match` look."}
	switch {
	case p.due == nil && p.breaksRhythm():
		found.Text = fmt.Sprintf("no export has come%s for %s, and the longest gap before was %s", from, spellDuration(now.Sub(p.rhythm.last)), spellDuration(p.rhythm.within/2))
		found.Remedy += " If that is as it should be, set `files_due`, which may be `never`."
	case p.due == nil || p.due.Spelled == config.Never:
		return nil
	case p.last == nil:
		found.Text = "no file has loaded" + from + " yet"
	case p.missesDeadline():
		found.Text = "no new or changed file has loaded" + from + " for " + spellDuration(now.Sub(*p.last))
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
	if p.due.Within == 0 {
		// `files_due` is a schedule. The last file met the first deadline after it, so the second counts.
		met := p.due.Deadlines.Next(*p.last)
		deadline = p.due.Deadlines.Next(met)
	}
	return !deadline.IsZero() && !p.now.Before(deadline)
}

func (p pace) lastFile() string {
	if p.last == nil {
		return "never"
	}
	return fmt.Sprintf("%s ago (%s)", spellDuration(p.now.Sub(*p.last)), Stamp(*p.last))
}

func (p pace) String() string {
	switch {
	case p.due != nil:
		return p.lastFile() + "; `files_due` is " + p.due.Spelled
	case p.rhythm.within > 0:
		return p.lastFile() + "; by its rhythm, one is due within " + spellDuration(p.rhythm.within)
	}
	return p.lastFile() + "; `files_due` is not set, and no rhythm shows yet"
}

// LastFile says when a new export last loaded, and when one is due. For a table
// with several `sources` it leaves the second to each Source.
func (h Health) LastFile() string {
	if h.Sources != nil {
		return h.pace.lastFile()
	}
	return h.pace.String()
}
