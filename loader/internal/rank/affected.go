package rank

import (
	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/offer"
	"github.com/orderly/orderly/loader/internal/table"
)

// affected has the rows whose keys have to be ranked again. The rest of a repeated export is
// not among them. Nor is most of the stage: a staged row wins unless a stored one has its key.
type affected struct {
	staged, visible, superseded *index.Set
	inFresh                     bool // some of the staged ones may be in a fresh month
}

func findAffected(offers *offer.Offers) affected {
	t := offers.Staged.Table
	a := affected{staged: index.NewSet(t), visible: index.NewSet(t), superseded: index.NewSet(t)}
	for date, changes := range calendar.InOrder(offers.Changes) {
		day := offers.Days.Get(date)
		for number, change := range changes.All() {
			if int(number) >= len(day.Rows) {
				break
			}
			row := &day.Rows[number]
			mayChange := mayChangeWinner(&t, row, change)
			switch {
			case change.IsStaged():
				if mayChange || change.Has(offer.KeyRepeat) || row.Dropped {
					a.staged.Add(day, row)
				}
				a.inFresh = a.inFresh || mayChange
			case mayChange:
				if row.Visible > 0 {
					a.visible.Add(day, row)
				}
				if row.Superseded() > 0 {
					a.superseded.Add(day, row)
				}
			}
		}
	}
	return a
}

// mayChangeWinner reports whether a change to a row may give its key another winner.
func mayChangeWinner(t *table.Table, row *index.Row, change offer.Change) bool {
	switch {
	case isOut(t, row.Replaced) && !change.Has(offer.Flipped):
		return false
	case change.Has(offer.Reranked):
		return true
	case t.Many && change.Has(offer.InPart): // a part can make its delivery lead an order whose other rows it lacks
		return true
	case t.Many && change.Has(offer.OtherSiblings):
		return true
	case change.Has(offer.Added):
		return false
	case change.Has(offer.Demoted | offer.Flipped):
		return true
	case row.Superseded() > 0 && change.Has(offer.Joined):
		return true
	case row.Superseded() > 0 && change.Has(offer.Left): // a lesser file can matter; see findLesserSources
		return t.Many && t.ByDay && !row.Replaced
	}
	return false
}

// isOut reports whether a row has no bearing on its key's winner, given whether it is replaced.
// Under `replaces: days` even a replaced row has; see Rule.Sift.
func isOut(t *table.Table, replaced bool) bool { return replaced && !t.ByDay }
