package mirror

import (
	"context"
	"errors"
	"fmt"
	"slices"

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

// Audit reads every object, and returns the days that differ. It passes over those that are
// not being published, changes nothing, and fails if the mirror is another's.
func (m *Mirror) Audit(ctx context.Context) (differences []Difference, err error) {
	var days []calendar.Day
	err = m.locked(ctx, func(lock pgx.Tx) error {
		_, _, s, err := m.look(ctx, lock)
		if err != nil {
			return err
		} else if s >= foreign {
			return m.refusal(s)
		}
		listed, err := m.listDays(ctx)
		if err != nil {
			return err
		}
		days, err = pg.Column[calendar.Day](ctx, lock, `
			select day from orderly.days where table_name = $1 and rows > 0 union select unnest($2::date[]) order by 1`, m.name, listed)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, day := range days {
		err := m.locked(ctx, func(lock pgx.Tx) error {
			if held, err := m.isHeld(ctx, lock, day); err != nil || held {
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

func (m *Mirror) compare(ctx context.Context, day calendar.Day) (Difference, error) {
	d := Difference{Day: day}
	wanted, err := m.hashesInTable(ctx, day)
	if err != nil {
		return d, err
	}
	found, err := m.hashesInObject(ctx, day)
	if errors.Is(err, pgparquet.ErrDamaged) { // it counts as one wrong row
		d.Missing, d.Extra = int64(len(wanted)), 1
		return d, nil
	}
	for _, hash := range wanted {
		at, isThere := slices.BinarySearch(found, hash)
		d.Extra += int64(at)
		if found = found[at:]; isThere {
			found = found[1:]
		} else {
			d.Missing++
		}
	}
	d.Extra += int64(len(found))
	return d, err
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
