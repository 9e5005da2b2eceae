// Package stored is the record of what the files offer.
//
// Each distinct row is stored once: in the table if it wins, and among the kept
// rows if not. The stored rows of a day are numbered. For each there is a digest,
// by which it is known when it comes again, and a Row that says where it is. For
// each file and day there is a Holding: the numbers of its rows, and their lines.
//
// All of that is packed, as it mostly runs in step with the lines of some file.
// The packed forms and the digest are stored, so they must never change.
package stored

import "github.com/orderly/orderly/loader/internal/table"

// Place is a line of a file. The zero value is none.
type Place struct{ File, Line int64 }

// Where says which relation has a row's values.
type Where uint8

// The relations. Only within a batch is a row Staged.
const (
	Nowhere Where = iota // the number is free
	Shown
	Kept
	Staged
)

var whereNames = [...]string{Nowhere: "nowhere", Shown: "table", Kept: "kept", Staged: "stage"}

// String is how statements spell it.
func (w Where) String() string { return whereNames[w] }

// WhereOf reads what String gave.
func WhereOf(name []byte) Where {
	for w, spelled := range whereNames {
		if spelled == string(name) {
			return Where(w)
		}
	}
	return Nowhere
}

// Row is what is known of one stored row. Identical rows within a file or a
// delivery are so many stored rows, of which each takes the lowest that it can.
type Row struct {
	// Label is the _file_id and _line of a row that is Shown. The line may have
	// changed since, or have several rows, so those may have the same label.
	Label Place
	// Top is the greatest place that holds the row. With none, it is about to go.
	Top Place
	// Siblings counts, with many rows per key, the rows that the winning file has
	// for the key, this one included. It is zero if that is not known.
	Siblings uint16
	Where    Where
	Dropped  bool // a drop rule hides it
	Passed   bool // no present rule has anything to say of it
	Replaced bool // the owner of its day does not hold it

	Notes
}

// Notes are what the steps of one batch tell each other about a row.
type Notes struct {
	// From Offer:
	Refresh bool  // a file that is written again in full holds it
	Reheld  bool  // the file in its label was loaded again, and still holds it
	Offers  int32 // how many of the batch's files hold it
	Offerer int32 // the one of those that was written last, as its place in Offers.Offerers

	// From Rank, if its key was ranked:
	Ranked    bool
	KeyShows  bool      // some row of its key is to be shown
	WinsAmong uint16    // what Siblings is to be, if it wins
	Winner    Place     // where the row wins, if it does
	TID       table.TID // of the stored copy
}

// Held reports whether any file holds the row.
func (r *Row) Held() bool { return r.Top != Place{} }
