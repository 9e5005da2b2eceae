package stage

import (
	"encoding/json"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
)

// recordBytes bounds the text of a file's unreadable rows that is staged. The
// caller reads the file again for any more that it wants.
const recordBytes = 1 << 20

// row is a decoded row that no longer needs its decoder.
type row struct {
	line    int64
	element int32 // as in decode.Row
	day     calendar.Day
	hasDay  bool
	data    []byte
	problem *problem // nil if it could be read
	decode.Recognition
}

// problem is what the flags table has of an unreadable row.
type problem struct {
	kind           string
	faults, record []byte // jsonb
	whole          []byte // as in decode.Row
}

// The kinds of problem, as the statements spell them.
const (
	blank      = "blank" // required columns are empty, and that is all
	unreadable = "unreadable"
	ragged     = "ragged"

	// These are no faults, but go to the flags table too, so that no rule sees the row.
	erased  = "erased"
	retired = "retired"
	empty   = "empty" // it stands for a record without elements
)

// fault is a column's problem.
type fault struct {
	Column, Message string
	Field           string `json:",omitempty"`
}

// rowMaker makes the rows of one file.
type rowMaker struct {
	stagedBytes int   // of the records of unreadable rows
	lastLine    int64 // of the last record that was staged, which the other rows of that line share
}

// fill makes r from a decoded row, whose data it shares.
func (m *rowMaker) fill(r *row, decoded *decode.Row) error {
	r.line = decoded.Line
	r.element = int32(decoded.Element)
	r.day, r.hasDay = decoded.Day, decoded.HasDay
	r.data = decoded.Data
	r.Recognition = decoded.Recognition
	r.problem = nil
	switch {
	case decoded.Erased:
		r.problem = &problem{kind: erased}
	case decoded.Empty:
		r.problem = &problem{kind: empty}
	case decoded.Retired:
		r.problem = &problem{kind: retired, whole: decoded.Whole}
	}
	if len(decoded.Faults) == 0 {
		return nil
	}
	r.problem = &problem{kind: blank}
	faults := make([]fault, len(decoded.Faults))
	for i, f := range decoded.Faults {
		faults[i] = fault{f.Column, pg.Storable(f.Message), f.Field}
		if !f.Blank {
			r.problem.kind = unreadable
		}
	}
	if decoded.Ragged {
		r.problem.kind = ragged
	}
	if m.stagedBytes < recordBytes && decoded.Line != m.lastLine {
		r.problem.record = jsonb(decoded.Record())
		m.lastLine = decoded.Line
		m.stagedBytes += len(r.problem.record)
	}
	text, err := json.Marshal(faults)
	r.problem.faults = jsonb(text)
	return err
}

func jsonb(text []byte) []byte {
	const version = 1
	if text == nil {
		return nil
	}
	return append([]byte{version}, text...)
}
