package rank

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/offer"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
)

// Location is where a row's values are. The statements in rank.sql spell it by these numbers.
type Location uint8

// The locations.
const (
	Nowhere Location = iota
	Staged
	Table
	Superseded
	Out // superseded, and with _out set, since it has no bearing on its key's winner
)

func (l Location) String() string {
	return [...]string{Nowhere: "nowhere", Staged: "stage", Table: "table", Superseded: "superseded", Out: "out"}[l]
}

// supersededLocation returns the location of a stored row that the table is not to have.
func supersededLocation(t table.Table, replaced bool) Location {
	if t.Keyed && isOut(&t, replaced) {
		return Out
	}
	return Superseded
}

// Route is a way for rows to move.
type Route struct {
	From, To Location
	Month    calendar.Day // of a partition or a fresh month, for rows that are given by ctid; else table.NoDay
}

// Deletion deletes the rows of some days whose origins are in some files, except those that are to stay. So it also
// deletes rows that were put there by hand under those files' ids.
type Deletion struct {
	Days    map[calendar.Day]bool
	Files   map[int64]bool
	Staying *index.Set
}

func newDeletion(t table.Table, obsolete *index.Set) Deletion {
	s := Deletion{Days: map[calendar.Day]bool{}, Files: map[int64]bool{}, Staying: index.NewSet(t)}
	for _, day := range obsolete.Days() {
		s.Days[day] = true
	}
	for _, file := range obsolete.Files() {
		s.Files[file] = true
	}
	return s
}

// Difference is what a batch is to do to the table and the superseded rows. Whatever
// the moves leave in the stage goes into the table.
type Difference struct {
	Staged *stage.Output
	Days   *index.Days // as they will be

	// A row whose key was ranked has just been found, and moves by its ctid. Any other moves by its origin.
	Ranked   map[Route][]pgtype.TID
	Unranked map[Route]*index.Set
	// The deletions take the other rows that go for good.
	TableDeletion, SupersededDeletion Deletion

	Inserted  map[calendar.Day]int64 // how many rows the table gets from the stage, for every day that was looked at
	Unchanged int64                  // rows of the files that are in the table without being written for them
}

// ChangesTable reports whether any stored row enters or leaves the table.
func (d *Difference) ChangesTable() bool {
	routes := slices.Concat(slices.Collect(maps.Keys(d.Ranked)), slices.Collect(maps.Keys(d.Unranked)))
	return len(d.TableDeletion.Days) > 0 || slices.ContainsFunc(routes, func(r Route) bool { return r.From == Table || r.To == Table })
}

// Work works out the difference that the offers make.
func Work(ctx context.Context, offers *offer.Offers) (*Difference, error) {
	t := offers.Staged.Table
	if err := t.Exec(ctx, "hash joins"); err != nil { // until Apply has done with the temp tables
		return nil, err
	}
	c, err := pickWinners(ctx, offers)
	if err != nil {
		return nil, err
	}

	d := &differ{offers: offers, table: t, Difference: &Difference{
		Staged:             offers.Staged,
		Days:               offers.Days,
		Ranked:             c.moves,
		Unranked:           map[Route]*index.Set{},
		TableDeletion:      newDeletion(t, offers.ObsoleteVisible),
		SupersededDeletion: newDeletion(t, offers.ObsoleteSuperseded),
		Inserted:           map[calendar.Day]int64{},
	}}
	verdicts, files := c.verdicts, c.files // so that the rest of the contest can be freed
	for _, date := range offers.Days.Loaded() {
		if err := d.settleDay(ctx, date, verdicts[date], files); err != nil {
			return nil, err
		}
		delete(verdicts, date)
	}
	offers.Days.Release()
	return d.Difference, nil
}
