package erasure

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/decode"
)

// DeadLetter locates a dead letter of a retired day.
type DeadLetter struct {
	Path, ETag string
	Line       int64
	ByFix      bool // only its fix puts it on such a day
}

// DeadLettersBefore returns the dead letters that have a row of an earlier day than the one given.
func (b Book) DeadLettersBefore(ctx context.Context, tx pgx.Tx, day calendar.Day, computer func(path string) decode.Compute) (found []DeadLetter, err error) {
	err = b.eachWithDeadLetters(ctx, tx, func(l deadLetters) error {
		file := decode.File{Path: l.Path, RetiredBefore: &day, Compute: computer(l.Path)}
		asSent, err := decode.ErasedDeadLetters(b.cfg, file, l.records)
		if err != nil {
			return err
		}
		file.Repairs = l.fixes
		asFixed, err := decode.ErasedDeadLetters(b.cfg, file, l.records)
		for line := range asFixed {
			_, isSentSo := asSent[line]
			found = append(found, DeadLetter{Path: l.Path, ETag: l.ETag, Line: line, ByFix: !isSentSo})
		}
		return err
	})
	return found, err
}
