package decode

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/hold"
)

// Some lines of a file are not read as rows: those above the header, after the
// footer, within quotes, or in a sheet or member that is not loaded. One that
// would make a good row is a suspect. At the end of the file, a suspect that
// also looks like the rows that were read raises a doubt.

// omission says why a line is not read as a row.
type omission uint8

const (
	aboveHeader omission = iota
	afterFooter
	withinQuotes
	inOtherSheet
	inOtherMember
)

type suspect struct {
	omission omission
	place    sightings
	cause    int64 // the line of the header, the footer or the opening quote
	look     look
}

const (
	maxSuspects  = 1000 // no two of which have the same look
	unloadedRows = 1000 // how many are looked at in a sheet or member that is not loaded
)

// suspect notes a line that is left out, if it would make a good row.
func (d *decoder) suspect(why omission, section string, cause int64, rec *record.Record) {
	if len(d.suspects) == maxSuspects || startsWithLabel(rec) || !d.readsAsRow(rec) {
		return
	}
	s := suspect{omission: why, cause: cause, look: d.lookOf(rec, d.trial.binding)}
	if slices.ContainsFunc(d.suspects, func(earlier suspect) bool { return earlier.look == s.look }) {
		return
	}
	s.place.add(section, rec.Line)
	d.suspects = append(d.suspects, s)
}

// inspect samples each of the first records that are read, and searches any that spans lines.
func (d *decoder) inspect(rec *record.Record, b *binding) {
	if d.sample.rows < sampleRows && !rec.Ragged {
		d.addToSample(rec, b)
	}
	if rec.SpansLines {
		d.searchQuotes(rec)
	}
}

func (d *decoder) searchAbove(reader *record.Reader) {
	for _, rec := range reader.Above {
		d.suspect(aboveHeader, d.section, reader.Header.Line, rec)
	}
}

// searchQuotes looks into a record of several lines. The end of a real note
// makes a row with the fields after it, so the last line counts only if the
// first is a row too.
func (d *decoder) searchQuotes(rec *record.Record) {
	startsAsRow := false
	for part, line := range rec.Unquoted() {
		switch {
		case part == record.FirstLine:
			startsAsRow = line != nil && d.readsAsRow(line)
		case line == nil:
		case part == record.InnerLine || startsAsRow:
			d.suspect(withinQuotes, d.section, rec.Line, line)
		}
	}
}

// errSampled ends the reading of a sheet or member that is not loaded.
var errSampled = errors.New("seen enough")

// searchUnloaded looks into a sheet or member that is not loaded.
func (d *decoder) searchUnloaded(kind record.Unloaded, reader *record.Reader) error {
	why := inOtherSheet
	if kind == record.OtherMember {
		why = inOtherMember
	}
	for range unloadedRows {
		rec, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if !rec.Ragged {
			d.suspect(why, reader.Section, 0, rec)
		}
	}
	return errSampled
}

// leftOutDoubt is about the first suspect that looks like the file's rows. It is nil without one.
func (d *decoder) leftOutDoubt() *hold.Doubt {
	i := slices.IndexFunc(d.suspects, func(s suspect) bool { return d.sample.resembles(s.look) })
	if i < 0 {
		return nil
	}
	s := d.suspects[i]
	doubt := &hold.Doubt{Kind: hold.LeftOut}
	switch s.omission {
	case aboveHeader:
		doubt.Evidence = fmt.Sprintf("%s reads as a row, but lies above the header on line %d", s.place, s.cause)
		doubt.Answer = "if such lines are no rows, match them with `skip_matching` under `read`"
	case afterFooter:
		doubt.Evidence = fmt.Sprintf("%s reads as a row, but the footer on line %d ended the data", s.place, s.cause)
		doubt.Answer = "to load such lines, put `skip_matching` in place of `footer` under `read`, and if they are no rows, match them with `skip_matching`"
	case withinQuotes:
		doubt.Evidence = fmt.Sprintf("%s reads as a row, but is swallowed by a quote in the row of line %d", s.place, s.cause)
		doubt.Answer = "if quotes are ordinary text in these files, set `quote: none` under `read`"
	case inOtherSheet:
		doubt.Evidence = fmt.Sprintf("%s reads as a row, but only the first visible sheet is loaded", s.place)
		doubt.Answer = "set `sheet: \"*\"` under `read` to load every sheet, or name in `sheet` those to load"
	case inOtherMember:
		doubt.Evidence = fmt.Sprintf("%s reads as a row, but that member is left out for its extension", s.place)
		doubt.Answer = "set `member: \"**\"` under `read` to load every member, or a narrower glob for those to load"
	}
	return doubt
}
