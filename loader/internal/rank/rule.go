// Package rank is the step that knows who wins. It works out the difference
// that a batch makes, and writes nothing but temp tables.
//
// rule.go has the rule itself, which explain and verify ask too. rivals.go finds
// the rows of the keys that Offer touched, contest.go puts them to the rule, and
// fate.go and day.go turn the verdicts into moves.
package rank

import (
	"cmp"
	"slices"

	"github.com/orderly/orderly/loader/internal/stored"
)

// Offer is a row that one line of one file gives for a key.
type Offer struct {
	Version int64 // greater for a greater version of the key; null is the least
	Place   stored.Place
	Dropped bool
}

// Verdict says whether an offer is shown, and if not why.
type Verdict uint8

// The verdicts.
const (
	Wins Verdict = iota
	WinsButDropped
	Dropped
	OlderVersion
	LesserPath
	EarlierLine
)

// String gives the reason as explain prints it.
func (v Verdict) String() string {
	return [...]string{
		Wins:           "wins",
		WinsButDropped: "wins, but drop_rows leaves it out",
		Dropped:        "drop_rows leaves it out",
		OlderVersion:   "lost to a newer version",
		LesserPath:     "lost to a greater path with the same version",
		EarlierLine:    "lost to a later line with the same version",
	}[v]
}

// Rule is the winner rule. The greatest (version, path, line) leads its key.
// With one row per key it wins alone; with many, all the rows of its file do. A
// dropped row competes like any other, but is never shown.
type Rule struct {
	Many  bool
	Files stored.Order
}

// Compare orders offers from the least to the greatest.
func (r Rule) Compare(a, b Offer) int {
	return cmp.Or(cmp.Compare(a.Version, b.Version), r.Files.Compare(a.Place, b.Place))
}

// Leader returns the greatest of a key's offers.
func (r Rule) Leader(offers []Offer) Offer { return slices.MaxFunc(offers, r.Compare) }

// Supplies reports whether an offer is among those that win with the leader.
func (r Rule) Supplies(leader, offer Offer) bool {
	return offer.Place == leader.Place || r.Many && offer.Place.File == leader.Place.File
}

// Judge appends the verdict on each of a key's offers.
func (r Rule) Judge(verdicts []Verdict, offers []Offer) []Verdict {
	leader := r.Leader(offers)
	var newest map[int64]bool // an order of several rows has the greatest version among them
	for _, offer := range offers {
		if r.Many && offer.Version == leader.Version && offer.Place.File != leader.Place.File {
			if newest == nil {
				newest = map[int64]bool{}
			}
			newest[offer.Place.File] = true
		}
	}
	for _, offer := range offers {
		verdict := EarlierLine
		switch {
		case offer.Dropped && offer == leader:
			verdict = WinsButDropped
		case offer.Dropped:
			verdict = Dropped
		case r.Supplies(leader, offer):
			verdict = Wins
		case offer.Version < leader.Version && !newest[offer.Place.File]:
			verdict = OlderVersion
		case offer.Place.File != leader.Place.File:
			verdict = LesserPath
		}
		verdicts = append(verdicts, verdict)
	}
	return verdicts
}
