// Package evidence notes what a batch does that may put its content in doubt.
// Offer and Rank tell it of the rows that they have at hand anyway. It judges nothing: package ingest decides what to hold.
package evidence

import (
	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/index"
)

// Evidence is what was seen of one batch. Files are given by their ids.
type Evidence struct {
	// Withdrawn has what became of the rows that each reloaded or removed file had, by day.
	Withdrawn map[int64]map[calendar.Day]Orders
	// Shares has the same for the table under `replaces`, on the days that the batch touched.
	Shares []*Share
	// RowsBefore has all the rows that were visible on those days.
	RowsBefore map[calendar.Day]int64
	// LosingSnapshots has the staged snapshots that do not get the table, each with a file of the one that has it.
	// It is about whole files, and has nothing to do with a table's superseded rows.
	LosingSnapshots map[int64]int64
	// Cuts are the earliest days of files that lose their first orders, under `replaces: days`.
	Cuts []Cut
	// Overlaps has the files that repeat rows of others, in a table where each counts.
	Overlaps map[int64]Overlap
	// Contests has the pairs of files between whose differing rows something other than a version decided.
	Contests map[Contest]Sample
	// Successions has each new snapshot that takes the table, or that is the only one below it.
	Successions []*Succession
	// Nulled has the watched columns that the table has fewer values in than before.
	Nulled []string
}

// Orders says what became of some rows. A row counts as the part that it is of
// its order, and without a key as a whole one.
type Orders struct {
	Rows     int64
	Weight   float64 // of all those rows
	Outgoing float64 // of those whose order leaves the table, versions that had lost included
	Lost     float64 // of those among them that were visible
}

// Plus adds two counts.
func (o Orders) Plus(more Orders) Orders {
	return Orders{o.Rows + more.Rows, o.Weight + more.Weight, o.Outgoing + more.Outgoing, o.Lost + more.Lost}
}

// Had returns how many orders there were, taking those that stay to have as many versions as those that leave.
func (o Orders) Had() float64 {
	if o.Lost == 0 {
		return o.Weight
	}
	return o.Weight * o.Lost / o.Outgoing
}

// Share is the part of a table whose files replace each other.
type Share struct {
	Files []int64 // the staged ones
	Days  map[calendar.Day]Orders
}

// Cut is a file's earliest day.
type Cut struct {
	File   int64
	Day    calendar.Day
	Orders float64 // how many leave
}

// Overlap is how many of a file's rows other files have too.
type Overlap struct {
	Rows int64
	With int64 // one of those files
}

// Contest is a pair of files, which may be one and the same.
type Contest struct {
	Winner, Loser int64
	By            Cause
}

// Cause is what decided a contest.
type Cause uint8

// The causes.
const (
	Place       Cause = iota // the versions are equal, so the rank and the line did
	NullVersion              // the loser has none
	Replacement              // the winner owns the day or the table
)

// Sample counts the orders of a contest, and has the lines of one. A line is zero if it is not known.
type Sample struct {
	Orders                int64
	WinnerLine, LoserLine int64
}

// Witness gathers the evidence of one batch.
type Witness struct {
	Evidence

	Starts []Start // of the staged files and deliveries, under `replaces: days`
	// SeeksReplaced says that Meet is to be told of rows that were replaced before the batch, too.
	SeeksReplaced bool

	sides  map[int64]side // which side of its Succession each file is on
	open   int            // how many Successions still lack something in common
	shares map[string]*Share
}

// NewWitness returns a witness that has seen nothing.
func NewWitness() *Witness {
	return &Witness{
		Evidence: Evidence{
			Withdrawn:       map[int64]map[calendar.Day]Orders{},
			RowsBefore:      map[calendar.Day]int64{},
			LosingSnapshots: map[int64]int64{},
			Overlaps:        map[int64]Overlap{},
			Contests:        map[Contest]Sample{},
		},
		sides:  map[int64]side{},
		shares: map[string]*Share{},
	}
}

// NoteContest counts one order of a contest.
func (w *Witness) NoteContest(winner, loser index.Place, by Cause) {
	contest := Contest{winner.File, loser.File, by}
	sample, seen := w.Contests[contest]
	if !seen {
		sample = Sample{WinnerLine: winner.Line, LoserLine: loser.Line}
	}
	sample.Orders++
	w.Contests[contest] = sample
}

// NoteOverlap counts rows that a file shares with another.
func (w *Witness) NoteOverlap(file, with, rows int64) {
	w.Overlaps[file] = Overlap{Rows: w.Overlaps[file].Rows + rows, With: with}
}
