package evidence

import "math"

// Succession is a snapshot, given by one of its files, and what came before it.
type Succession struct {
	Newer int64
	// Older is a file of the snapshot below it, until the two turn out to have a row or a key in common.
	Older int64
	// Former is the same for the snapshot that had the table, if Newer overwrites that or Older is staged too.
	Former int64
}

// Visible stands, in place of a file, for the rows that were visible before the batch.
const Visible int64 = math.MinInt64

type side struct {
	*Succession
	newer bool
}

// Follow has the witness look for something that a snapshot has in common with the
// older one, and with the former owner of the table. Either may be left out.
func (w *Witness) Follow(newer, older []int64, former int64) {
	s := &Succession{Newer: newer[0], Former: former}
	for _, file := range newer {
		w.sides[file] = side{s, true}
	}
	for _, file := range older {
		w.sides[file] = side{s, false}
		s.Older = file
	}
	w.Successions = append(w.Successions, s)
	w.open++
}

// Seeking reports whether Meet is still worth calling.
func (w *Witness) Seeking() bool { return w.open > 0 }

// Meet notes that a file has a row or a key in common with another, which may be Visible.
func (w *Witness) Meet(file, other int64) {
	a, b := w.sides[file], w.sides[other]
	switch {
	case a.Succession == nil:
		return
	case other == Visible && a.newer && a.Former != 0:
		a.Former = 0
	case a.Succession == b.Succession && a.newer != b.newer && a.Older != 0:
		a.Older = 0
	default:
		return
	}
	if a.Older == 0 && a.Former == 0 {
		w.open--
	}
}
