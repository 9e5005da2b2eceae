package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader"
)

// What one file may write into dead_letters. A file that loads gets more, as
// there the dead letters are all that tells of the rows left out.
const (
	lettersIfRejected = 1000
	lettersIfLoaded   = 100_000
	letterBytes       = 32 << 20
)

// judge rejects a file that has too many bad rows, and drafts its dead letters.
func (r *run) judge(ctx context.Context, tx pgx.Tx, stage *loader.Stage, t *task) error {
	if raised := t.tally.Raised; raised != nil {
		t.reject(raised.Line, "rule %s raised an error: %s", raised.Rule, raised.Message)
		return nil
	}
	if t.tally.Bad == 0 {
		return nil
	}
	tolerated := r.cfg.MaxBadRows.Allows(t.tally.Bad, t.tally.Read)
	limit := lettersIfRejected
	if tolerated {
		limit = lettersIfLoaded
	}
	letters, err := stage.Letters(ctx, t.id(), limit)
	if err != nil {
		return err
	}
	if letters, err = r.withRecords(ctx, t, letters); err != nil {
		t.fail(err)
		return ctx.Err()
	}
	t.letters = len(letters)
	if !tolerated {
		t.reject(letters[0].Line, "%s (%s, and max_bad_rows is %s; %s)",
			strings.Join(letters[0].Details, "; "), count(t.tally.Bad, "bad row"), r.cfg.MaxBadRows, t.whereLettersAre())
	}
	return r.book.Draft(ctx, tx, t.id(), letters)
}

func (t *task) whereLettersAre() string {
	if int64(t.letters) < t.tally.Bad {
		return fmt.Sprintf("orderly.dead_letters was cut to the first %d", t.letters)
	}
	return "see orderly.dead_letters"
}

// withRecords reads the file again for the letters that lack their record: the
// text of every row is too much to keep in case a check fails it. Letters
// beyond letterBytes are cut.
func (r *run) withRecords(ctx context.Context, t *task, letters []decode.Letter) ([]decode.Letter, error) {
	if !slices.ContainsFunc(letters, func(letter decode.Letter) bool { return letter.Record == nil }) {
		return letters, nil
	}
	enough := errors.New("enough")
	var n, bytes int
	_, err := r.read(ctx, t, func(row *decode.Row) error {
		if row.Line != letters[n].Line {
			return nil
		}
		letters[n].Record = slices.Clone(row.Record())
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
