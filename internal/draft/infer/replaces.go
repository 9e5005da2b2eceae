package infer

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/orderly/orderly/internal/config"
)

const (
	// longestWindow is how many days an export may cover and yet be a window that has not filled.
	longestWindow = 92
	// shardPause is the `quiet` that is suggested for an export of several files without a marker.
	shardPause = 10 * time.Minute
)

var (
	snapshotWords = regexp.MustCompile(`(?i)(^|[^a-z])(all|full|snapshots?|dump|complete|gesamt)([^a-z]|$)`)
	changeWords   = regexp.MustCompile(`(?i)(^|[^a-z])(delta|changes|changed|updates|updated|incremental|new)([^a-z]|$)`)
	windowWords   = regexp.MustCompile(`(?i)(^|[^a-z])((last|past)[-_ ]?(\d+|week|month)|\d+[-_ ]?days?|rolling|window|recent|[wmqy]td)([^a-z]|$)`)
)

// feedStats adds up the steps between sampled exports. See step for what each counts.
type feedStats struct {
	// These count steps between any two exports that follow each other in the sample.
	steps     int
	slides    int // the later one starts on a later day
	repeating int // the later one repeats the earlier
	tapering  int // it does, and has few rows on its older days

	// These count only steps between neighbours in the source.
	next, nextRepeating int

	// These add up the fields of the same names: outside for every step, and the others for repeating ones.
	outside, compared, omitted, appeared, emptyDays int

	isUnread bool // exports that repeat each other were not read whole
	example  step // the last that repeats, preferably with an omission
}

func feedStatsOf(exports []*export, id identity) (f feedStats) {
	for i := 1; i < len(exports); i++ {
		earlier, later := exports[i-1], exports[i]
		if earlier.upload.shop != later.upload.shop {
			continue
		}
		s := stepBetween(earlier, later, id)
		areNeighbours := later.comesNextAfter(earlier)
		if !earlier.whole || !later.whole {
			if areNeighbours && s.repeats() && f.repeating == 0 {
				f.isUnread = true
				f.example = s
			}
			continue
		}
		f.steps++
		count(&f.slides, later.first > earlier.first)
		count(&f.next, areNeighbours)
		f.outside += s.outside
		if !s.repeats() {
			continue
		}
		f.repeating++
		f.isUnread = false
		count(&f.nextRepeating, areNeighbours)
		f.compared += s.compared
		f.appeared += s.appeared
		count(&f.tapering, later.tapers())
		f.omitted += s.omitted
		f.emptyDays += s.emptyDays
		if s.omitted > 0 || f.example.omitted == 0 {
			f.example = s
		}
	}
	return f
}

// isCumulative reports whether each export starts where the one before did, and repeats it.
func (f *feedStats) isCumulative() bool {
	allRepeat := f.steps > 0 && f.repeating == f.steps
	startStays := 3*f.slides <= f.steps && 4*f.outside <= f.compared
	return allRepeat && startStays
}

func (f *feedStats) pair() string { return f.example.earlier.name + " and " + f.example.later.name }

// settleReplaces looks at whether exports repeat each other, and what they leave out when they do.
func (p *plan) settleReplaces(s *survey, id identity) {
	exports := s.exports
	var shards *upload
	if p.table.Delivery == nil {
		exports, shards = joinShards(exports, id)
	}
	if p.table.HasDay() {
		p.settleFeed(exports, id)
	} else {
		p.settleSnapshots(exports, id)
	}
	if p.table.Replaces == "" {
		p.settleOverlap(s, id)
		return
	}
	if p.shopColumn != "" {
		p.table.ReplacesPer = []string{p.shopColumn}
	}
	if shards != nil && p.suggestedDelivery == nil {
		p.suggestedDelivery = &config.Delivery{Quiet: shardPause, Group: throughDate}
		p.decide("delivery", fmt.Sprintf("if the files of %s are the parts of one export, written within that time; else delete this line and `replaces`", shards.name))
	}
}

// settleFeed is for exports whose rows have days.
func (p *plan) settleFeed(exports []*export, id identity) {
	f := feedStatsOf(exports, id)
	switch {
	case f.isUnread:
		p.table.Replaces = config.ReplacesDays
		p.decide("replaces", fmt.Sprintf("if %s hold whole days; or table, if each holds every order; or delete this line. They overlap, and are too large to compare", f.pair()))
	case f.isCumulative():
		p.settleCumulative(f, exports[len(exports)-1], id)
	case f.repeating > 0:
		p.settleWindows(f)
	}
}

// settleCumulative tells snapshots from the month so far, or a window that has not filled. All look alike at first.
func (p *plan) settleCumulative(f feedStats, latest *export, id identity) {
	isLong := latest.last-latest.first > longestWindow
	startsYear := latest.first.Time().YearDay() <= 7 && latest.last.Time().Year() == latest.first.Time().Year()
	// `replaces: days` is right for all of them, unless a day loses its only order.
	hasThinDay := f.emptyDays > 0
	for day, orders := range ordersByDay(latest, id) {
		hasThinDay = hasThinDay || day != latest.last && len(orders) == 1
	}
	switch {
	case p.isNamed(windowWords):
		p.settleWindows(f)
	case p.isNamed(snapshotWords) || isLong && !startsYear:
		p.table.Replaces = config.ReplacesTable
		p.doubt("%s are taken for full snapshots, so an order that the latest lacks leaves the table", f.pair())
	case f.steps == 1 && f.omitted == 0 && len(p.table.Key) > 0: // two files are too few to tell, and the key keeps their rows from doubling
	case hasThinDay || f.outside > 0:
		p.table.Replaces = config.ReplacesTable
		p.decide("replaces", fmt.Sprintf("if exports such as %s always hold every order; or days, if they will move on to later days", f.pair()))
	default:
		p.table.Replaces = config.ReplacesDays
		p.doubt("%s start on the same day, and each replaces the days that it has; if exports always hold every order, set `replaces: table`", f.pair())
	}
}

// settleWindows is for exports that repeat each other's days, as a window of the last 30 days does.
func (p *plan) settleWindows(f feedStats) {
	hasKey := len(p.table.Key) > 0
	calledSnapshots := p.isNamed(snapshotWords) && !p.isNamed(windowWords)
	// An export that goes by the time of change has few old orders, and those come and go.
	comeAndGo := hasKey && 2*f.appeared > f.omitted
	areChanges := f.appeared > 0 && most(f.tapering, f.repeating)
	leaveNothingOut := f.omitted == 0 && !calledSnapshots
	if hasKey && (areChanges || leaveNothingOut) {
		return
	}
	p.table.Replaces = config.ReplacesDays
	otherwise := "delete this line, and orders that an export leaves out stay"
	if !hasKey {
		otherwise = "set `key` in its place"
	}
	haveWholeDays := f.outside == 0 && f.nextRepeating == f.next && !comeAndGo
	omitFew := f.omitted == 1 || 4*f.omitted <= f.compared
	switch {
	case calledSnapshots:
		p.table.Replaces = config.ReplacesTable
		p.decide("replaces", fmt.Sprintf("if %s each hold every order, although they start on different days; or days, if they are windows", f.pair()))
	case f.emptyDays > 0:
		p.decide("replaces", fmt.Sprintf("if a day that has no order in %s may keep its earlier ones; or table, if each export holds every order", f.example.later.name))
	case haveWholeDays && omitFew:
		p.doubt("%s are taken to hold whole days, so an order that the later one lacks on such a day leaves the table", f.pair())
	default:
		p.decide("replaces", fmt.Sprintf("if every export holds whole days, which %s leave in doubt; else %s", f.pair(), otherwise))
	}
}

// settleOverlap is for exports that do not replace each other.
func (p *plan) settleOverlap(s *survey, id identity) {
	if len(p.table.Key) > 0 {
		isOneFile := len(p.names) == 1 && p.table.Delivery == nil
		if isOneFile && p.isNamed(windowWords) && !throughDate.MatchString(p.names[0]) {
			p.table.Accumulates = true
			p.doubt("%s is taken for a window that is overwritten, so orders that leave it stay in the table; check `on_overwrite`", p.names[0])
		}
		p.doubt("%s that a later export leaves out stays in the table; if that should remove it, set `replaces`", p.aRow())
		return
	}
	var shared recurrence
	s.eachRecurrence(id, func(again recurrence) { shared = again })
	switch {
	case shared.later != nil:
		p.decide("key", fmt.Sprintf("%s and %s share rows: name the columns that identify one; or keep [] and set `accept: [overlap]`, if every row counts",
			shared.earlier.name, shared.later.name))
	case p.hints["key"] == "":
		p.doubt("no column is sure to identify a row, so no `key` is set and every row of every file loads")
	}
}

// isNamed reports whether the source or every export has such words in its name.
func (p *plan) isNamed(words *regexp.Regexp) bool {
	lacks := func(name string) bool { return !words.MatchString(name) }
	return words.MatchString(lastFolder(p.table.Source)) || !slices.ContainsFunc(p.names, lacks)
}
