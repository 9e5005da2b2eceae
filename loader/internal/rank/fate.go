package rank

import "github.com/orderly/orderly/loader/internal/stored"

// Labels says what the _file_id and _line of a row that stays in the table must name.
type Labels uint8

// From the laxest to the strictest.
const (
	AnyHolder      Labels = iota // a file that holds the row
	DistinctLabels               // that, and no two rows of a day have the same label
)

// policy is how a batch treats the rows that stay in the table.
type policy struct {
	winning bool // every label is to name the winning place
	keyless bool // every row wins unless it is replaced
}

// circumstances are what is known of a row besides its record.
type circumstances struct {
	copy     stored.Place // a staged copy of it, if there is one
	replaced bool         // the file in its label was loaded again or removed
}

// fate is what becomes of one stored row.
type fate struct {
	to      stored.Where
	label   stored.Place // if it is to be shown
	written bool         // it is inserted there, from its staged copy if it has one
}

// winnerOf returns the place by which a row wins, if it does. A row whose key
// was not ranked stays on its side, as a new row that meets no rival wins.
func winnerOf(row *stored.Row, replaced bool, p policy) (place stored.Place, wins bool) {
	switch {
	case !row.Held() || row.Dropped || row.Replaced:
		return place, false
	case row.Ranked:
		return row.Winner, row.Winner != place
	case row.Where == stored.Shown && row.Offers == 0 && !replaced && !p.winning:
		return row.Label, true
	}
	return row.Top, row.Where != stored.Kept || p.keyless
}

func fateOf(row *stored.Row, c circumstances, p policy) fate {
	winner, wins := winnerOf(row, c.replaced, p)
	switch {
	case !row.Held():
		return fate{to: stored.Nowhere}
	case !wins:
		return fate{to: stored.Kept, written: row.Where != stored.Kept || row.Refresh}
	case row.Where != stored.Shown || row.Refresh:
		if c.copy != (stored.Place{}) && !p.winning {
			winner = c.copy // so that it can go in as it stands
		}
		return fate{to: stored.Shown, label: winner, written: true}
	case p.winning || c.replaced && !row.Reheld:
		return fate{to: stored.Shown, label: winner}
	}
	return fate{to: stored.Shown, label: row.Label}
}
