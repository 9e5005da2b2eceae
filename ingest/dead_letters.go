package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/quality"
	"github.com/orderly/orderly/internal/words"
)

// deadLetterBytes bounds the records in one file's dead letters.
const deadLetterBytes = 32 << 20

// judgeBadRows rejects a file or delivery that has too many bad rows, and drafts its dead letters.
func (r reader) judgeBadRows(ctx context.Context, parts []*file) error {
	_, all := rowCountsOf(parts)
	read := filter(parts, (*file).loading)
	for _, f := range read {
		if err := r.judgeFile(ctx, f, all); err != nil {
			return err
		}
	}
	anyStopped := slices.ContainsFunc(parts, func(f *file) bool { return f.state != planned })
	if len(read) == 0 || anyStopped || r.cfg.MaxBadRows.Allows(all.bad, all.read) {
		return nil
	}
	// The bad rows are all in parts that were not read again.
	f := read[0]
	f.stop(f.rejection(0, "it leaves its delivery with %s among %d, and max_bad_rows is %s", words.Count(all.bad, "bad row"), all.read, r.cfg.MaxBadRows))
	return nil
}

// judgeFile drafts the dead letters of one file, and rejects it if a rule raised an error or its export has
// too many bad rows. all has the counts of that export.
func (r reader) judgeFile(ctx context.Context, f *file, all rowCounts) error {
	if raised := f.tally.Raised; raised != nil {
		if r.private() {
			raised.Message = raised.Code
		}
		f.stop(f.rejection(raised.Line, "rule %s raised an error: %s", raised.Rule, r.cfg.Conceal(raised.Message)))
		return nil
	}
	if f.tally.Bad == 0 {
		return nil
	}
	tolerated := r.cfg.MaxBadRows.Allows(all.bad, all.read)
	limit := quality.MaxDeadLettersIfRejected
	if tolerated {
		limit = quality.MaxDeadLettersIfLoaded
	}
	deadLetters, err := r.stage.DeadLetters(ctx, f.id(), f.path(), limit)
	if err != nil {
		return err
	}
	if deadLetters, err = r.withRecords(ctx, f, deadLetters); err != nil {
		f.stop(err)
		return ctx.Err()
	}
	f.deadLetters = 0
	for _, deadLetter := range deadLetters {
		f.deadLetters += deadLetter.Rows
	}
	if !tolerated {
		f.stop(r.tooManyBadRows(f, all, deadLetters[0]))
	}
	locateDeadLetters(deadLetters, f.report.Sections)
	return r.book.DraftDeadLetters(ctx, r.tx, f.id(), deadLetters)
}

// tooManyBadRows returns the file's rejection, which quotes its first dead letter.
func (r reader) tooManyBadRows(f *file, all rowCounts, first quality.DeadLetter) error {
	bad := words.Count(all.bad, "bad row")
	if all.bad > f.tally.Bad {
		bad += " in its delivery"
	}
	if f.unfinished {
		bad = "at least " + bad
	}
	return f.rejection(first.Line, "%s (%s, and max_bad_rows is %s; %s)", strings.Join(first.Details, "; "), bad, r.cfg.MaxBadRows, whereDeadLettersAre(f))
}

// locateDeadLetters adds the sheet or archive member to the details, since a dead letter's line counts on through them all.
func locateDeadLetters(deadLetters []quality.DeadLetter, sections decode.Sections) {
	for _, deadLetter := range deadLetters {
		section, line := sections.Locate(deadLetter.Line)
		if section == "" {
			continue
		}
		for i, detail := range deadLetter.Details {
			deadLetter.Details[i] = fmt.Sprintf("%s, line %d: %s", section, line, detail)
		}
	}
}

func whereDeadLettersAre(f *file) string {
	if int64(f.deadLetters) < f.tally.Bad {
		return fmt.Sprintf("orderly.dead_letters was cut to the first %d", f.deadLetters)
	}
	return "see orderly.dead_letters"
}

// withRecords reads the file again for the dead letters that lack their record. The first reading cannot keep
// the text of every row in case a check fails it. The dead letters beyond deadLetterBytes are left out.
func (r reader) withRecords(ctx context.Context, f *file, deadLetters []quality.DeadLetter) ([]quality.DeadLetter, error) {
	if !slices.ContainsFunc(deadLetters, func(deadLetter quality.DeadLetter) bool { return deadLetter.Record == nil && !deadLetter.Secret }) {
		return deadLetters, nil
	}
	enough := errors.New("enough")
	var n, bytes int
	_, err := r.read(ctx, f, decode.File{}, func(row *decode.Row) error {
		if row.Line != deadLetters[n].Line {
			return nil
		}
		if !deadLetters[n].Secret {
			deadLetters[n].Record = slices.Clone(row.Record())
		}
		bytes += len(deadLetters[n].Record)
		n++
		if n == len(deadLetters) || bytes > deadLetterBytes {
			deadLetters = deadLetters[:n]
			return enough
		}
		return nil
	})
	if errors.Is(err, enough) {
		err = nil
	}
	return deadLetters, err
}
