package ingest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/words"
	"github.com/orderly/orderly/loader"
)

// spoolFeed has the stored rows of the files that a rebuild carries. Each file keeps its id, its rank and its entry.
type spoolFeed struct {
	*run
	spool *loader.Spool
}

func (spoolFeed) rank(files []*file) {
	for _, f := range files {
		f.rank = f.File.Rank
	}
}

// identify has nothing to do, as the table is new.
func (spoolFeed) identify(context.Context, []*file) error { return nil }

func (s spoolFeed) read(ctx context.Context, stage *loader.Stage, f *file, as decode.File, visit func(*decode.Row) error) (decode.Report, error) {
	return decode.Report{}, s.spool.Read(ctx, stage, f.id(), as, visit)
}

// confirm fails if any file has stopped, as a rebuild must carry every stored row or none.
func (spoolFeed) confirm(ctx context.Context, stage *loader.Stage, files []*file) error {
	i := slices.IndexFunc(files, func(f *file) bool { return f.state > blocked && !f.bystander })
	if i < 0 {
		return nil
	}
	f := files[i]
	if f.state != rejected {
		return f.cause
	}
	if f.deadLetters == 0 {
		return cannotCarry(f, f.cause)
	}
	// The file's own rejection points to its dead letters, which will be rolled back. So only the first is quoted.
	deadLetters, err := stage.DeadLetters(ctx, f.id(), f.path(), 1)
	if err != nil {
		return err
	}
	return cannotCarry(f, f.rejection(deadLetters[0].Line, "%s", strings.Join(deadLetters[0].Details, "; ")))
}

func (spoolFeed) regrouped([]*file) map[int64]loader.Position { return nil }

func (spoolFeed) remembered([]*file) map[int64]string { return nil }

func (s spoolFeed) record(ctx context.Context, tx pgx.Tx, files []*file, promoted loader.Promotion) (*tally, error) {
	sum := tallyOf(promoted)
	for _, f := range files {
		left := f.tally.Left - f.tally.Dropped[erasedRule]
		if left > 0 && !f.File.Remembered && len(s.cfg.Key) == 0 {
			sum.warnings.about(contentName(f), fmt.Sprintf("`drop_rows` left out %s, which a table without a key does not store", words.Count(left, "carried row")))
		}
	}
	if err := s.book.RecordCarried(ctx, tx, collect(files, entryOf)); err != nil {
		return nil, err
	}
	return sum, s.book.CountOrigins(ctx, tx, promoted.Origins)
}

func (spoolFeed) blame(parts []*file, cause error) ([]batch, error) {
	return nil, cannotCarry(parts[0], parts[0].rejection(0, "the rows were refused: %s", pg.Message(cause)))
}

const notCarried = "the table is unchanged, as a stored row cannot be carried into the new settings"

// cannotCarry ends a rebuild. The cause must start with the file's path, which gives way to the name of the
// content.
func cannotCarry(f *file, cause error) error {
	return config.Errorf("%s: %s%s", notCarried, contentName(f), strings.TrimPrefix(cause.Error(), f.path()))
}
