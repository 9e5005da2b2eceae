package rank

import (
	"iter"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/index"
)

// candidate is a row, staged or stored, whose key is ranked. Those of one key are its versions, the winner among
// them.
type candidate struct {
	key         int64 // the same for the candidates of one key
	content     int64 // a hash of its values, but for the version
	unversioned bool

	location   Location
	day, month calendar.Day // month is as in Route
	tid        pgtype.TID
	origin     index.Place

	// From the index:
	number               int32 // of its stored row, or index.NoNumber
	orphaned, remembered bool
	// Offer has the row's best source or, if that is another, the one by which it wins.
	Offer
	lesser    index.Place // a source that is replaced, of a row that is not, if that matters
	visibleBy index.Place // its best source before the batch, if the table had it
	offeredBy int64       // the batch's file that was written last, of those that contain it

	wins     bool
	siblings uint16
}

func (r *candidate) competes() bool { return r.number != index.NoNumber && !r.orphaned }

// byKey yields all the candidates of each key.
func byKey(candidates []candidate) iter.Seq[[]candidate] {
	return func(yield func([]candidate) bool) {
		for start, end := 0, 0; start < len(candidates); start = end {
			for end < len(candidates) && candidates[end].key == candidates[start].key {
				end++
			}
			if !yield(candidates[start:end]) {
				return
			}
		}
	}
}

// competitors yields the candidates of each key that compete, and their offers, followed by those of their lesser sources.
func competitors(candidates []candidate) iter.Seq2[[]*candidate, []Offer] {
	return func(yield func([]*candidate, []Offer) bool) {
		var group []*candidate
		var offers []Offer
		for sameKey := range byKey(candidates) {
			group, offers = group[:0], offers[:0]
			for i := range sameKey {
				if r := &sameKey[i]; r.competes() {
					group = append(group, r)
					offers = append(offers, r.Offer)
				}
			}
			for _, r := range group {
				if r.lesser != (index.Place{}) {
					offers = append(offers, Offer{Version: r.Version, Place: r.lesser, Replaced: true})
				}
			}
			if len(group) > 0 && !yield(group, offers) {
				return
			}
		}
	}
}
