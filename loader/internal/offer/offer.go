// Package offer is the step that records, under the table's lock, which files contain
// which rows. It writes nothing to the table, and knows nothing of keys or winners.
// For each day it first matches the staged hashes to stored rows (match.go), and then
// brings each row's best source up to date (day.go).
package offer

import (
	"context"
	"maps"
	"runtime/debug"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/evidence"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
)

// Withdrawal is what a batch does to the files that are stored. All are given by their ids.
type Withdrawal struct {
	// Files no longer contain the rows that they did. Each comes with the days that it fed, as far as they are known.
	Files map[int64][]calendar.Day
	// Regrouped are those of them that get their rows back unread, with where each is to rank.
	Regrouped map[int64]stage.Position
	// Remembered are those of them that become former contents.
	Remembered map[int64]bool
	// Formers are former contents that no longer have the rows that they did.
	Formers []int64
}

// Offers is what the files offer once a batch is in.
type Offers struct {
	Staged  *stage.Output
	Days    *index.Days // with the rows that are Added; Visible is still as it was
	Changes map[calendar.Day]Changes

	// The former origins of the Rewritten rows, in the table and among the superseded rows.
	ObsoleteVisible, ObsoleteSuperseded *index.Set
	// Written has the rows that are Added or Rewritten. The stage has no others left.
	Written *index.Set

	Files             index.Files // all that contain or contained rows of the batch's days
	Withdrawal        Withdrawal
	Withdrawn, Joined index.ByDay // the memberships that end, and those that begin

	Witness *evidence.Witness
}

// recorder is Record's state.
type recorder struct {
	*Offers
	table   table.Table
	order   index.Order
	owners  index.Owners
	digests *index.DigestWriter
	scopes  map[string]uint16

	before, after index.Files     // the batch's own files, as they ranked and as they will
	formers       index.ByDay     // the memberships that former contents get
	daysOfFormers []calendar.Day  // on which memberships of former contents have ended
	hasCopies     bool            // some staged rows only repeat others
	partial       map[string]bool // the deliveries that have parts which are not in the batch
}

// largeDay is a number of rows for which the memory of one pass is freed before the next.
const largeDay = 1 << 20

// Record withdraws what some files contained, and records what the staged ones do. It
// returns table.ErrStartOver if a row that Stage left out turns out to be needed.
func Record(ctx context.Context, staged *stage.Output, withdrawal Withdrawal) (*Offers, error) {
	r := newRecorder(staged, withdrawal)
	if err := r.withdraw(ctx); err != nil {
		return nil, err
	}
	snapshots, err := r.findSnapshots(ctx)
	if err != nil {
		return nil, err
	}
	filesOn := r.filesByDay(snapshots.handedOver)
	days := calendar.Days(filesOn)
	if err := r.rankFiles(ctx, days, snapshots); err != nil {
		return nil, err
	}
	r.introduce(snapshots)

	if err := r.Days.Load(ctx, days); err != nil {
		return nil, err
	}
	for _, date := range days {
		if err := r.recordDay(ctx, date, filesOn[date]); err != nil {
			return nil, err
		}
	}
	if err := r.write(ctx); err != nil {
		return nil, err
	}
	if err := r.noteLosingSnapshots(ctx); err != nil {
		return nil, err
	}
	if err := staged.Fresh.TakeOver(); err != nil || !r.hasCopies {
		return r.Offers, err
	}
	return r.Offers, staged.KeepOnly(ctx, r.Written)
}

func newRecorder(staged *stage.Output, withdrawal Withdrawal) *recorder {
	t := staged.Table
	return &recorder{
		Offers: &Offers{
			Staged:             staged,
			Days:               index.NewDays(t),
			Changes:            map[calendar.Day]Changes{},
			ObsoleteVisible:    index.NewSet(t),
			ObsoleteSuperseded: index.NewSet(t),
			Written:            index.NewSet(t),
			Withdrawal:         withdrawal,
			Joined:             index.ByDay{},
			Witness:            evidence.NewWitness(),
		},
		table:   t,
		digests: index.NewDigestWriter(t),
		scopes:  scopesOf(t.Config),
		formers: index.ByDay{},
	}
}

// rankFiles ranks all the files that bear on the days, and lets each snapshot claim the table.
func (r *recorder) rankFiles(ctx context.Context, days []calendar.Day, s snapshots) (err error) {
	if r.Files, err = index.FilesOn(ctx, r.table, days); err != nil {
		return err
	}
	maps.Copy(r.Files, s.all)
	maps.Copy(r.Files, r.before)
	maps.Copy(r.Files, r.after) // last, as a regrouped file is in both
	r.order = r.Files.Order()
	r.owners = index.NewOwners(r.order)
	for id := range s.all {
		r.owners.Claim(id, table.NoDay)
	}
	return nil
}

// write stores the new digests and memberships. The days' rows wait for Apply, which knows which are visible.
func (r *recorder) write(ctx context.Context) error {
	if err := r.digests.Flush(ctx); err != nil {
		return err
	}
	if err := r.Joined.Write(ctx, r.table); err != nil {
		return err
	}
	return r.formers.WriteFormers(ctx, r.table)
}

// filesByDay has every day that the batch bears on, with the staged files that have rows there, from the least up.
func (r *recorder) filesByDay(handedOver []calendar.Day) map[calendar.Day][]*stage.File {
	filesOn := map[calendar.Day][]*stage.File{}
	days := slices.Concat(handedOver, r.daysOfFormers, calendar.Days(r.Withdrawn))
	for _, fed := range r.Withdrawal.Files {
		days = append(days, fed...)
	}
	for _, day := range days {
		filesOn[day] = nil
	}
	for _, ranked := range r.Staged.Ranking().Sorted() {
		file := r.Staged.Files[ranked.ID]
		for day := range file.Days {
			filesOn[day] = append(filesOn[day], file)
		}
	}
	return filesOn
}

func (r *recorder) recordDay(ctx context.Context, date calendar.Day, files []*stage.File) error {
	var sent int
	for _, file := range files {
		sent += int(file.Days[date].Sent)
	}
	freeMemory := func() {
		if r.Days.Size(date)+sent > largeDay {
			r.Days.Release()
			debug.FreeOSMemory()
		}
	}
	freeMemory()
	matched, err := r.match(ctx, date, files, sent)
	if err != nil {
		return err
	}
	freeMemory()
	return r.update(ctx, date, matched)
}
