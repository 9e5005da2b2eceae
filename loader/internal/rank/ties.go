package rank

import (
	"slices"

	"github.com/orderly/orderly/loader/internal/evidence"
	"github.com/orderly/orderly/loader/internal/index"
)

// order is the rows that one line, or with many rows per key one file or record, has for a key.
type order struct {
	place     index.Place
	content   int64 // the sum of the hashes of its rows
	version   int64 // the greatest
	versioned bool
	visible   bool // some row is not dropped
}

func (o *order) add(r *candidate) {
	o.content += r.content
	o.version = max(o.version, r.Version)
	o.versioned = o.versioned || !r.unversioned
	o.visible = o.visible || !r.Dropped
}

// noteContests tells the witness of the orders of one key that differ from the winner, and did not lose by being
// older. group has no row that is out.
func (c *contest) noteContests(rule Rule, group []*candidate, leader Offer) {
	winner := order{place: leader.Place}
	for _, r := range group {
		if rule.Supplies(leader, r.Offer) {
			winner.add(r)
		}
	}
	c.losers = c.losersOf(c.losers[:0], rule, group, leader)
	for _, loser := range c.losers {
		differs := loser.content != winner.content && (loser.visible || winner.visible)
		isWinner := rule.Many && rule.together(loser.place, leader.Place)
		switch {
		case !differs || isWinner:
		case loser.version == leader.Version:
			c.Witness.NoteContest(winner.place, loser.place, evidence.Place)
		case !loser.versioned && !isAbove(loser.place, winner.place):
			c.Witness.NoteContest(winner.place, loser.place, evidence.NullVersion)
		}
	}
}

// isAbove reports whether a line comes before another in the same file.
func isAbove(a, b index.Place) bool { return a.File == b.File && a.Line < b.Line }

// losersOf appends the orders that the batch offers, and the one that was visible.
func (c *contest) losersOf(orders []order, rule Rule, group []*candidate, leader Offer) []order {
	var visible order
	for _, r := range group {
		if r.offeredBy != 0 {
			place := r.Place
			if place.File != r.offeredBy {
				place = index.Place{File: r.offeredBy}
			}
			at := -1
			if rule.Many {
				at = slices.IndexFunc(orders, func(o order) bool { return rule.together(o.place, place) })
			}
			if at < 0 {
				at = len(orders)
				orders = append(orders, order{place: place})
			}
			orders[at].add(r)
		}
		if r.visibleBy.File == 0 {
			continue
		}
		visible.add(r)
		if !rule.Supplies(leader, r.Offer) {
			visible.place = r.Place
		} else if visible.place.File == 0 {
			visible.place = r.visibleBy
		}
	}
	// If the visible order's file was loaded again, what it has now is among the offered orders already.
	_, reloaded := c.Withdrawal.Files[visible.place.File]
	if visible.place.File != 0 && !reloaded {
		orders = append(orders, visible)
	}
	return orders
}

// noteMeetings tells the witness which snapshots have a key, given all its candidates.
func (c *contest) noteMeetings(candidates []candidate) {
	var files []int64
	for i := range candidates {
		if r := &candidates[i]; r.competes() {
			files = append(files, r.Place.File)
		}
		if candidates[i].location == Table {
			files = append(files, evidence.Visible)
		}
	}
	slices.Sort(files)
	files = slices.Compact(files)
	for _, file := range files {
		for _, other := range files {
			c.Witness.Meet(file, other)
		}
	}
}
