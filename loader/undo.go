package loader

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/restage"
	"github.com/orderly/orderly/loader/internal/stage"
)

// Undoing is what an undo does to the stored contents, by their ids.
type Undoing struct {
	Withdrawn []int64            // contents that counted, and no longer do
	Forgotten []int64            // former contents that are no longer remembered
	Restored  map[int64]Position // former contents that count again, with where each is to rank
}

// Undo offers former contents again in the place of others. It reads no file, and returns the days that it has been to.
// The caller holds the table's lock.
func (t *Table) Undo(ctx context.Context, tx pgx.Tx, u Undoing, newOrigin NewOrigin) (change Change, days []calendar.Day, err error) {
	// As a rule, each row of a former content is still stored, and the first try sends no values. But where
	// duplicates each count, another file may have taken one, and the second try then sends them all.
	for _, whole := range []bool{false, true} {
		err = pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) (err error) {
			change, days, err = t.undo(ctx, tx, u, newOrigin, whole)
			return err
		})
		if !errors.Is(err, ErrStartOver) {
			break
		}
	}
	return change, days, err
}

func (t *Table) undo(ctx context.Context, tx pgx.Tx, u Undoing, newOrigin NewOrigin, whole bool) (Change, []calendar.Day, error) {
	s, err := t.Stage(ctx, tx)
	if err != nil {
		return Change{}, nil, err
	}
	open := s.output.Table
	restored := slices.Collect(maps.Keys(u.Restored))
	days, err := index.DaysOfFormers(ctx, open, restored)
	if err != nil {
		return Change{}, nil, err
	}
	output := restage.Output{Output: s.output, NewOrigin: newOrigin, Reranks: true}
	if err := index.EachDay(ctx, open, days, func(day *index.Day) error { return offerAgain(ctx, output, day, u.Restored, whole) }); err != nil {
		return Change{}, nil, err
	}
	if err := stage.MakeRoom(ctx, s.output, tx); err != nil {
		return Change{}, nil, err
	}
	s.output.Only = nil // the restored contents are staged whole, and the withdrawn ones go on every day
	withdrawal := Withdrawal{Files: map[int64][]calendar.Day{}, Formers: append(restored, u.Forgotten...)}
	for _, id := range u.Withdrawn {
		withdrawal.Files[id] = nil
	}
	promoted, err := s.Promote(ctx, withdrawal, nil)
	return promoted.Change, days, err
}

// offerAgain stages what the restored contents have on a day. With whole, it sends the values too.
func offerAgain(ctx context.Context, output restage.Output, stored *index.Day, restored map[int64]Position, whole bool) error {
	t := output.Table
	formers, err := index.FormerMemberships(ctx, t, stored.Date)
	if err != nil {
		return err
	}
	formers = slices.DeleteFunc(formers, func(m index.Membership) bool { return restored[m.ID] == Position{} })
	for _, m := range formers {
		m.Former = false
		m.Delivery = restored[m.ID].Delivery
		m.Rank = restored[m.ID].Rank
		m.Per = index.PerOf(t.Config, m.Path)
	}
	day := restage.Of(t, stored, formers)
	if whole {
		if day, err = restage.Load(ctx, t, stored, restage.Search{Flag: "false"}); err != nil {
			return err
		}
		day.Memberships = formers
	}
	asCopy := func(_ *index.File, _ int64, row *restage.Row) *restage.Row { return new(*row) } // a copy counts as changed, and is sent
	return day.Stage(ctx, output, asCopy)
}

// Forget lets go of former contents, and of the rows that only they have. The caller holds the table's lock.
func (t *Table) Forget(ctx context.Context, tx pgx.Tx, formers []int64) (Change, error) {
	s, err := t.Stage(ctx, tx)
	if err != nil {
		return Change{}, err
	}
	promoted, err := s.Promote(ctx, Withdrawal{Formers: formers}, nil)
	return promoted.Change, err
}
