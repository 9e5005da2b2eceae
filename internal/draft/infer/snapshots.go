package infer

import (
	"fmt"
	"slices"

	"github.com/orderly/orderly/internal/config"
)

// Exports without a day replace either the whole table or nothing.

// turnover is what became of an export's rows in the next.
type turnover struct {
	earlier, later *export

	before, unchanged, omitted int
	slides                     bool // only the oldest rows were left out, as by a window
}

func turnoverBetween(earlier, later *export, id identity) turnover {
	was, now := groupsOf(earlier.rows, id), groupsOf(later.rows, id)
	t := turnover{earlier: earlier, later: later, before: len(was)}
	oldest := oldestVersion(later)
	stale := 0
	for key, g := range was {
		isGone := now[key] == nil
		count(&t.omitted, isGone)
		count(&stale, isGone && g.isOlderThan(oldest))
		count(&t.unchanged, !isGone && g.equals(now[key], byContent))
	}
	// Without versions, a window shows by its rows: they leave at one end of the file, and new ones come at the other.
	isKept := func(row *sampledRow) bool { return now[id(row)] != nil }
	isGone := func(row *sampledRow) bool { return !isKept(row) }
	isNew := func(row *sampledRow) bool { return was[id(row)] == nil }
	losesTop := !precedes(earlier.rows, isKept, isGone) && isNew(later.rows[len(later.rows)-1])
	losesBottom := !precedes(earlier.rows, isGone, isKept) && isNew(later.rows[0])
	losesOldest := stale == t.omitted || losesTop || losesBottom
	t.slides = t.omitted > 0 && losesOldest
	return t
}

// precedes reports whether a row of one kind lies above a row of the other.
func precedes(rows []*sampledRow, one, other func(*sampledRow) bool) bool {
	first := slices.IndexFunc(rows, one)
	return first >= 0 && slices.ContainsFunc(rows[first:], other)
}

// repeats reports whether the later export has most of the earlier's rows, or several although they did not change.
func (t turnover) repeats() bool {
	return most(t.before-t.omitted, t.before) || t.unchanged > fewRows
}

func (t turnover) pair() string { return t.earlier.name + " and " + t.later.name }

// turnovers compares the exports that are neighbours in the source.
func turnovers(exports []*export, id identity) (all []turnover) {
	for i := 1; i < len(exports); i++ {
		earlier, later := exports[i-1], exports[i]
		if earlier.upload.shop == later.upload.shop && later.comesNextAfter(earlier) {
			all = append(all, turnoverBetween(earlier, later, id))
		}
	}
	return all
}

// settleSnapshots sets `replaces: table` if each export repeats the one before.
func (p *plan) settleSnapshots(exports []*export, id identity) {
	all := turnovers(exports, id)
	if len(all) == 0 {
		return
	}
	var repeating, unread, sliding, omitting, shrinking, kept, unchanged int
	for _, t := range all {
		count(&repeating, t.repeats())
		count(&unread, !t.earlier.whole || !t.later.whole)
		count(&sliding, t.slides)
		count(&omitting, t.omitted > 0)
		count(&shrinking, t.omitted > 1 && 4*t.omitted > t.before)
		kept += t.before - t.omitted
		unchanged += t.unchanged
	}
	hasKey := len(p.table.Key) > 0
	pair := all[len(all)-1].pair()
	calledWindows := p.isNamed(windowWords) || p.isNamed(changeWords)
	calledSnapshots := p.isNamed(snapshotWords) && !calledWindows
	allRepeat := repeating == len(all)
	mayBeWindows := sliding > 0 && sliding == omitting || shrinking > 0
	mayBeDailyFigures := most(kept-unchanged, kept)
	// Orders without a day may be those of the month so far.
	haveEverything := p.isReference && !mayBeWindows && !mayBeDailyFigures
	seemComplete := calledSnapshots || haveEverything
	keyIsEnough := hasKey && !p.isReference && omitting == 0
	otherwise := "delete this line, and rows that an export leaves out stay"
	if !hasKey {
		otherwise = "set `key` in its place"
	}
	switch {
	case calledWindows || !allRepeat && !calledSnapshots: // they are no snapshots
	case allRepeat && unread == 0 && seemComplete:
		p.table.Replaces = config.ReplacesTable
		p.doubt("%s are taken for full snapshots, so %s that the latest lacks leaves the table", pair, p.aRow())
	case keyIsEnough && !calledSnapshots: // nothing was left out, so nothing needs replacing
	case unread > 0:
		p.table.Replaces = config.ReplacesTable
		p.decide("replaces", fmt.Sprintf("if %s each hold every row; else %s. They are too large to compare", pair, otherwise))
	default:
		p.table.Replaces = config.ReplacesTable
		p.decide("replaces", fmt.Sprintf("if each export holds every row, which %s leave in doubt; else %s", pair, otherwise))
	}
}
