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

// letterBytes bounds the records in one file's dead letters.
const letterBytes = 32 << 20

// judge rejects a file or delivery that has too many bad rows, and drafts its dead letters.
func (r reader) judge(ctx context.Context, parts []*file) error {
	_, all := sizes(parts)
	read := filter(parts, (*file).loading)
	for _, f := range read {
		if err := r.judgeFile(ctx, f, all); err != nil {
			return err
		}
	}
	if len(read) > 0 && !r.cfg.MaxBadRows.Allows(all.bad, all.read) && !slices.ContainsFunc(parts, func(f *file) bool { return f.state != planned }) {
		read[0].stop(read[0].rejection(0, "it leaves its delivery with %s among %d, and max_bad_rows is %s", words.Count(all.bad, "bad row"), all.read, r.cfg.MaxBadRows))
	}
	return nil
}

func (r reader) judgeFile(ctx context.Context, f *file, all size) error {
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
	limit := quality.LettersIfRejected
	if tolerated {
		limit = quality.LettersIfLoaded
	}
	letters, err := r.stage.Letters(ctx, f.id(), f.path(), limit)
	if err != nil {
		return err
	}
	if letters, err = r.withRecords(ctx, f, letters); err != nil {
		f.stop(err)
		return ctx.Err()
	}
	f.letters = 0
	for _, letter := range letters {
		f.letters += letter.Rows
	}
	if !tolerated {
		bad := words.Count(all.bad, "bad row")
		if all.bad > f.tally.Bad {
			bad += " in its delivery"
		}
		if f.unfinished {
			bad = "at least " + bad
		}
		f.stop(f.rejection(letters[0].Line, "%s (%s, and max_bad_rows is %s; %s)",
			strings.Join(letters[0].Details, "; "), bad, r.cfg.MaxBadRows, whereLettersAre(f)))
	}
	placeLetters(letters, f.report.Sections)
	return r.book.Draft(ctx, r.tx, f.id(), letters)
}

// placeLetters names the sheet or member, since a letter's line counts on through them.
func placeLetters(letters []quality.Letter, sections decode.Sections) {
	for _, letter := range letters {
		section, line := sections.Locate(letter.Line)
		for i := 0; section != "" && i < len(letter.Details); i++ {
			letter.Details[i] = fmt.Sprintf("%s, line %d: %s", section, line, letter.Details[i])
		}
	}
}

func whereLettersAre(f *file) string {
	if int64(f.letters) < f.tally.Bad {
		return fmt.Sprintf("orderly.dead_letters was cut to the first %d", f.letters)
	}
	return "see orderly.dead_letters"
}

// withRecords reads the file again for the letters that lack their record: the
// text of every row is too much to keep in case a check fails it. Letters
// beyond letterBytes are cut.
func (r reader) withRecords(ctx context.Context, f *file, letters []quality.Letter) ([]quality.Letter, error) {
	if !slices.ContainsFunc(letters, func(letter quality.Letter) bool { return letter.Record == nil && !letter.Secret }) {
		return letters, nil
	}
	enough := errors.New("enough")
	var n, bytes int
	_, err := r.read(ctx, f, decode.File{}, func(row *decode.Row) error {
		if row.Line != letters[n].Line {
			return nil
		}
		if !letters[n].Secret {
			letters[n].Record = slices.Clone(row.Record())
		}
		bytes += len(letters[n].Record)
		if n++; n == len(letters) || bytes > letterBytes {
			letters = letters[:n]
			return enough
		}
		return nil
	})
	if errors.Is(err, enough) {
		err = nil
	}
	return letters, err
}
