// Package edits notices what is done to a table behind orderly's back.
//
// A trigger on the table and on each month notes every write that is not orderly's own. A
// run then compares that month with the index, and flags the stored rows that differ. No
// such row is taken on trust again: the next file that contains it has it written anew.
package edits

import (
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/table"
)

// Scrutiny says how much of what a comparison finds counts as an edit.
type Scrutiny uint8

// From the least to the most.
const (
	// Known looks only at the rows that differed before.
	Known Scrutiny = iota
	// Presence also finds the rows that are missing. One with other values is excused, as its
	// digest may be from before a column was widened, or a trigger may have changed it on its way in.
	Presence
	// Values also finds the rows that have other values, unless they were excused before.
	Values
	// Written is for a month that is known to have been written to, so that earlier excuses end too.
	Written
)

// Judge returns the state of a stored row, given what was found of it.
func (s Scrutiny) Judge(was index.Edit, f Found) index.Edit {
	staysExcused := was == index.Excused && s < Written
	becomesExcused := was == index.Untouched && s == Presence
	isExcused := staysExcused || becomesExcused
	switch {
	case !f.Missing && !f.Changed:
		return index.Untouched
	case s == Known:
		return was
	case f.Missing && was == index.GivenUp:
		return index.GivenUp
	case !f.Missing && isExcused:
		return index.Excused
	}
	return index.Edited
}

// Suspicions has the scrutiny that each of some days needs.
type Suspicions map[calendar.Day]Scrutiny

// Raise has a day get at least that scrutiny.
func (s Suspicions) Raise(day calendar.Day, to Scrutiny) { s[day] = max(s[day], to) }

// RaiseMonth has each day of a month get at least that scrutiny.
func (s Suspicions) RaiseMonth(start calendar.Day, to Scrutiny) {
	for _, day := range start.DaysOfMonth() {
		s.Raise(day, to)
	}
}

// OfUnseen is the scrutiny for a month that may have changed while nothing watched it.
func OfUnseen(t table.Table) Scrutiny {
	if t.AltersRows {
		return Presence
	}
	return Values
}

// Suspect returns the days that may not be as orderly left them. It reads no row, and changes nothing.
func Suspect(ctx context.Context, t table.Table) (Suspicions, error) {
	suspicions := Suspicions{}
	err := t.Query(ctx, "months to compare", func(f table.Fields) {
		if isNoted := f.Bool(1); isNoted {
			suspicions.RaiseMonth(f.Day(0), Written)
		} else {
			suspicions.RaiseMonth(f.Day(0), OfUnseen(t))
		}
	}, t.Name)
	return suspicions, err
}

// Watch gives the table and its months their triggers, where they lack them.
func Watch(ctx context.Context, t table.Table) error {
	relations, err := table.Column[string](ctx, t, "not watched", t.Name)
	if err != nil {
		return err
	}
	for _, relation := range relations {
		if err := t.On(relation).Exec(ctx, "watch"); err != nil {
			return err
		}
	}
	return t.Exec(ctx, "record columns", t.Name)
}
