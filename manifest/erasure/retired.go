package erasure

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/decode"
)

// Letter is a dead letter of a retired day.
type Letter struct {
	Path, ETag string
	Line       int64
	ByFix      bool // only its fix says so
}

// LettersBefore returns those that have a row of a day before one.
func (b Book) LettersBefore(ctx context.Context, tx pgx.Tx, day calendar.Day, computer func(path string) decode.Compute) (found []Letter, err error) {
	err = b.eachLettered(ctx, tx, func(l letters) error {
		file := decode.File{Path: l.Path, RetiredBefore: &day, Compute: computer(l.Path)}
		asSent, err := decode.ErasedLetters(b.cfg, file, l.records)
		if err != nil {
			return err
		}
		file.Repairs = l.fixes
		asFixed, err := decode.ErasedLetters(b.cfg, file, l.records)
		for line := range asFixed {
			_, isSentSo := asSent[line]
			found = append(found, Letter{l.Path, l.ETag, line, !isSentSo})
		}
		return err
	})
	return found, err
}
