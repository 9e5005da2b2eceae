// Package rank is the step that knows who wins. It works out the difference
// that a batch makes, and writes nothing but temp tables.
//
// rule.go has the rule itself, which explain asks too. affected.go says whose winner
// may have changed, search.go finds the rows of those keys, contest.go puts them to the
// rule, and day.go turns the verdicts into moves.
package rank

import (
	"cmp"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/table"
)

// Offer is a row that one line of one file gives for a key.
type Offer struct {
	Version int64 // greater for a greater version of the key; null is the least
	Place   index.Place
	Dropped bool
	// Replaced says that the file does not own the row's day.
	Replaced bool

	outranked bool // by a replaced row from a greater export; see Sift
}

func (o Offer) out() bool { return o.Replaced || o.outranked }

// Verdict says whether an offer is visible, and if not why.
type Verdict uint8

// The verdicts.
const (
	Wins Verdict = iota
	WinsButDropped
	Dropped
	OlderVersion
	LesserPath
	EarlierLine
	Replaced
	Outranked
)

// IsVisible reports whether the table has the row.
func (v Verdict) IsVisible() bool { return v == Wins }

// String gives the reason as explain prints it.
func (v Verdict) String() string {
	return [...]string{
		Wins:           "wins",
		WinsButDropped: "wins, but drop_rows leaves it out",
		Dropped:        "drop_rows leaves it out",
		OlderVersion:   "lost to a newer version",
		LesserPath:     "lost to a greater path with the same version",
		EarlierLine:    "lost to a later line with the same version",
		Replaced:       "replaced by a greater path",
		Outranked:      "lost to a replaced row from a greater path",
	}[v]
}

// Reason is String, but allows that under `each` a hidden row may stand for an empty array.
func (v Verdict) Reason(each bool) string {
	if each && (v == WinsButDropped || v == Dropped) {
		return v.String() + ", or its array is empty"
	}
	return v.String()
}

// Rule is the winner rule. The greatest (version, path, line) leads its key.
// With one row per key it wins alone; with many, all the rows of its file or
// delivery do or, with `each`, those of its record. A dropped row competes like
// any other, but is never visible. A replaced row is out, as are those that Sift finds.
type Rule struct {
	Many  bool
	ByDay bool // some source has `replaces: days`
	Files index.Order
}

// RuleOf returns a table's rule.
func RuleOf(t table.Table, files index.Order) Rule {
	return Rule{Many: t.Many, ByDay: t.ByDay, Files: files}
}

// Compare orders offers from the least to the greatest.
func (r Rule) Compare(a, b Offer) int {
	return cmp.Or(cmp.Compare(a.Version, b.Version), r.Files.Compare(a.Place, b.Place))
}

// Sift marks the offers that a replaced one from a greater export of their source outranks. An
// order that moved to another day, and was then cancelled, must not return to its first.
func (r Rule) Sift(offers []Offer) {
	if !r.ByDay {
		return
	}
	type bar struct {
		mount   string
		export  int32
		version int64
	}
	barOf := func(offer Offer) bar {
		file := r.Files[offer.Place.File]
		return bar{file.Mount, file.Export, offer.Version}
	}
	covers := func(high, low bar) bool {
		return high.mount == low.mount && high.export >= low.export && high.version >= low.version
	}
	var bars []bar // of the replaced offers, those that no other covers
	for _, offer := range offers {
		if !offer.Replaced || r.Files[offer.Place.File].Replaces != config.ReplacesDays {
			continue
		}
		if b := barOf(offer); !slices.ContainsFunc(bars, func(other bar) bool { return covers(other, b) }) {
			bars = slices.DeleteFunc(bars, func(other bar) bool { return covers(b, other) })
			bars = append(bars, b)
		}
	}
	for i, offer := range offers {
		offers[i].outranked = !offer.Dropped && slices.ContainsFunc(bars, func(b bar) bool {
			own := barOf(offer)
			return covers(b, own) && b.export > own.export
		})
	}
}

// Leader returns the greatest of a key's sifted offers. It is out only if they all are.
func (r Rule) Leader(offers []Offer) Offer {
	leader := offers[0]
	for _, offer := range offers[1:] {
		beats := !offer.out() && r.Compare(offer, leader) > 0
		if leader.out() || beats {
			leader = offer
		}
	}
	return leader
}

// Supplies reports whether an offer is among those that win with the leader.
func (r Rule) Supplies(leader, offer Offer) bool {
	ofItsOrder := r.Many && r.together(offer.Place, leader.Place)
	return !offer.out() && (offer.Place == leader.Place || ofItsOrder)
}

// together reports whether, with many rows per key, two places give one order.
func (r Rule) together(a, b index.Place) bool {
	return a == b || !r.isRecord(a) && r.Files.SameExport(a, b)
}

// isRecord reports whether the rows of a place are an order by themselves, as under `each`.
func (r Rule) isRecord(place index.Place) bool { return r.Files[place.File].Each }

// orderAt returns a value that is the same for all the places that give one order.
func (r Rule) orderAt(place index.Place) index.Place {
	if r.isRecord(place) {
		return place
	}
	return index.Place{File: int64(r.Files[place.File].Export)}
}

// Judge sifts a key's offers, and appends the verdict on each.
func (r Rule) Judge(verdicts []Verdict, offers []Offer) []Verdict {
	r.Sift(offers)
	leader := r.Leader(offers)
	var newest map[index.Place]bool // an order of several rows has the greatest version among them
	for _, offer := range offers {
		if r.Many && offer.Version == leader.Version && !r.together(offer.Place, leader.Place) {
			if newest == nil {
				newest = map[index.Place]bool{}
			}
			newest[r.orderAt(offer.Place)] = true
		}
	}
	for _, offer := range offers {
		verdict := EarlierLine
		leads := offer == leader || offer.Place == leader.Place && r.isRecord(offer.Place)
		switch {
		case offer.Replaced:
			verdict = Replaced
		case offer.outranked:
			verdict = Outranked
		case offer.Dropped && leads:
			verdict = WinsButDropped
		case offer.Dropped:
			verdict = Dropped
		case r.Supplies(leader, offer):
			verdict = Wins
		case offer.Version < leader.Version && !newest[r.orderAt(offer.Place)]:
			verdict = OlderVersion
		case offer.Place.File != leader.Place.File:
			verdict = LesserPath
		}
		verdicts = append(verdicts, verdict)
	}
	return verdicts
}
