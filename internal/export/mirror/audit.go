package mirror

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/export/pgparquet"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/tempfile"
)

// Difference counts the rows by which a day's object differs from the table. A wrong row is both missing and extra.
type Difference struct {
	Day            calendar.Day
	Missing, Extra int64
}

// Audit reads every object, and returns the days that differ from the table. It passes
// over the days that are not being published (see isProtected), changes nothing,
// and fails if the mirror is another's.
func (m *Mirror) Audit(ctx context.Context) (differences []Difference, err error) {
	var days []calendar.Day
	err = m.locked(ctx, func(lock pgx.Tx) (err error) {
		days, err = m.daysToAudit(ctx, lock)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, day := range days {
		err := m.locked(ctx, func(lock pgx.Tx) error {
			if protected, err := m.isProtected(ctx, lock, day); err != nil || protected {
				return err
			}
			difference, err := m.compare(ctx, day)
			if difference.Missing+difference.Extra > 0 {
				differences = append(differences, difference)
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("compare the mirror's %s: %w", day, err)
		}
	}
	return differences, nil
}

// daysToAudit returns the days that have rows in the table or an object in the mirror.
func (m *Mirror) daysToAudit(ctx context.Context, lock pgx.Tx) ([]calendar.Day, error) {
	found, err := m.inspect(ctx, lock)
	if err != nil {
		return nil, err
	}
	if found.standing.isAnothers() {
		return nil, m.refusal(found.standing)
	}
	listed, err := m.listDays(ctx)
	if err != nil {
		return nil, err
	}
	return pg.Column[calendar.Day](ctx, lock, `
		select day from orderly.days where table_name = $1 and rows > 0 union select unnest($2::date[]) order by 1`, m.name, listed)
}

func (m *Mirror) compare(ctx context.Context, day calendar.Day) (Difference, error) {
	wanted, err := m.hashesInTable(ctx, day)
	if err != nil {
		return Difference{}, err
	}
	found, err := m.hashesInObject(ctx, day)
	if errors.Is(err, pgparquet.ErrDamaged) { // a damaged object counts as one wrong row
		return Difference{Day: day, Missing: int64(len(wanted)), Extra: 1}, nil
	}
	if err != nil {
		return Difference{}, err
	}
	common := countCommon(wanted, found)
	return Difference{Day: day, Missing: int64(len(wanted) - common), Extra: int64(len(found) - common)}, nil
}

// countCommon counts the pairs of equal hashes in two sorted lists. No hash is in more than one pair.
func countCommon(a, b []uint64) (common int) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] < b[0]:
			a = a[1:]
		case a[0] > b[0]:
			b = b[1:]
		default:
			common++
			a, b = a[1:], b[1:]
		}
	}
	return common
}

func (m *Mirror) hashesInTable(ctx context.Context, day calendar.Day) ([]uint64, error) {
	file, err := m.export(ctx, day)
	if err != nil || file == nil {
		return nil, err
	}
	defer file.Close()
	return pgparquet.Hashes(file.File)
}

func (m *Mirror) hashesInObject(ctx context.Context, day calendar.Day) ([]uint64, error) {
	file, err := tempfile.New()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if found, err := m.outbox.Get(ctx, pathOf(day), file); err != nil || !found {
		return nil, err
	}
	return pgparquet.Hashes(file)
}
