// Package audit compares a table, and all that is stored beside it, with its files.
//
// The files have been through Stage, Offer and Rank as if each were ingested again, which
// takes no stored row on trust and says what the table should have. In place of Apply, this
// reads every stored row, and compares its digest with that.
package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/edits"
	"github.com/orderly/orderly/loader/internal/offer"
	"github.com/orderly/orderly/loader/internal/summary"
	"github.com/orderly/orderly/loader/internal/table"
)

// Difference is a day on which a table is not what the files say.
type Difference struct {
	Day            calendar.Day
	Missing, Extra int64   // rows
	Files          []int64 // that have, or had, the rows that differ
	Table          string  // the table, one of its summaries, orderly.days or orderly.holdings
	Lost           int64   `db:"-"` // of the rows that are missing, those which no file that was read has
}

func (d *Difference) add(missing, extra int32, file int64) {
	if missing+extra == 0 {
		return
	}
	d.Missing += int64(missing)
	d.Extra += int64(extra)
	if !slices.Contains(d.Files, file) {
		d.Files = append(d.Files, file)
	}
}

// Compare returns the differences between the table and offers that have been ranked. Where the table
// differs on a day, what follows from it does too, and is not listed as well.
func Compare(ctx context.Context, offers *offer.Offers) (differences []Difference, err error) {
	t := offers.Staged.Table
	counted, err := t.RecordedRows(ctx)
	if err != nil {
		return nil, err
	}
	dates, err := table.Column[calendar.Day](ctx, t, "days to audit", t.Name)
	if err != nil {
		return nil, err
	}
	if err := offers.Days.Load(ctx, dates); err != nil {
		return nil, err
	}
	suspicions, err := edits.Suspect(ctx, t)
	if err != nil {
		return nil, err
	}

	var withRows []calendar.Day
	wrong := map[calendar.Day]bool{}
	for _, date := range slices.DeleteFunc(offers.Days.Loaded(), t.IsRetired) {
		day, err := compareDay(ctx, offers, date, max(suspicions[date], edits.Presence))
		if err != nil {
			return nil, fmt.Errorf("compare %s: %w", date, err)
		}
		if day.expected > 0 {
			withRows = append(withRows, date)
		}
		wrong[date] = day.table.Files != nil
		differences = append(differences, day.differences(counted[date])...)
	}

	for _, s := range t.Config.Summaries {
		onTable := summary.For(t, s, s.Name, t.Table)
		found, err := table.Structs[Difference](ctx, onTable, "compare summary", withRows, s.Name.String(), t.RetiredBefore)
		if err != nil {
			return nil, fmt.Errorf("compare %s: %w", s.Name, err)
		}
		differences = append(differences, slices.DeleteFunc(found, func(d Difference) bool { return wrong[d.Day] })...)
	}
	return differences, nil
}
