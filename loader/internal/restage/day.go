// Package restage changes stored rows, and reads no file to do so.
//
// It stages again what the files contain on a day, as a load would have if they had
// the changed rows: a hash for every row, and the values of those that change.
// Offer, Rank and Apply then do as they always do. The caller holds the table's lock.
package restage

import (
	"context"
	"iter"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/table"
)

// Search chooses stored rows by SQL. Its Args are $2 and up.
type Search struct {
	Where string
	Flag  string // a condition for Row.Flagged
	Args  []any
}

// Row is a row of the table or a superseded one, or what is to take its place.
type Row struct {
	Values  table.Fields
	Dropped bool
	Flagged bool
}

// Remains returns what is left of an erased or retired row, which is enough for it to go on competing for its key.
func (r *Row) Remains(source *config.Table) *Row {
	remains := &Row{Values: make(table.Fields, len(r.Values)), Dropped: true}
	for i, c := range source.Columns {
		if decode.SurvivesErasure(source, c.Name) {
			remains.Values[i] = r.Values[i]
		}
	}
	return remains
}

// Day is a day's stored rows, and the files and former contents that contain them.
type Day struct {
	*index.Day
	Memberships []index.Membership
	// Found has, by number, the rows that were searched for and, with `each`, the rest of their records.
	Found map[int32][]*Row

	table table.Table
}

// Load fetches a day's memberships, and the rows that the search chooses.
func Load(ctx context.Context, t table.Table, day *index.Day, search Search) (d *Day, err error) {
	d = &Day{Day: day, Found: map[int32][]*Row{}, table: t}
	if d.Memberships, err = index.Memberships(ctx, t, day.Date, nil); err != nil {
		return nil, err
	}
	formers, err := index.FormerMemberships(ctx, t, day.Date)
	if err != nil {
		return nil, err
	}
	d.Memberships = append(d.Memberships, formers...)
	width := len(t.Config.Columns)
	walk := index.Walk{Columns: t.Casts + ", (" + search.Flag + ") is true", Where: search.Where, Args: search.Args}
	var wanted map[int32]bool // nil for all
	walk.Visit = func(f index.Found) {
		if f.Number != index.NoNumber && (wanted == nil || wanted[f.Number]) {
			row := &Row{Values: f.Values[:width].Clone(), Dropped: day.Rows[f.Number].Dropped, Flagged: f.Values.Bool(width)}
			d.Found[f.Number] = append(d.Found[f.Number], row)
		}
	}
	if err := walk.Over(ctx, t, day); err != nil || !t.Each || len(d.Found) == 0 {
		return d, err
	}

	// With `each`, a record changes as a whole. So read again, for all the elements of those that were found.
	wanted = d.onFoundLines()
	clear(d.Found)
	walk.Where = ""
	return d, walk.Over(ctx, t, day)
}

// onFoundLines returns the numbers of the stored rows that share a line with one that was found, and of those.
func (d *Day) onFoundLines() map[int32]bool {
	all := map[int32]bool{}
	for _, m := range d.Memberships {
		for _, numbers := range d.lines(m) {
			if !d.anyFound(numbers) {
				continue
			}
			for _, number := range numbers {
				all[number] = true
			}
		}
	}
	return all
}

// Of returns a day in which no row has been searched for, with only these memberships.
func Of(t table.Table, day *index.Day, memberships []index.Membership) *Day {
	return &Day{Day: day, Memberships: memberships, table: t}
}

// Narrow leaves only the lines on which some row was found.
func (d *Day) Narrow() {
	var narrowed []index.Membership
	for _, m := range d.Memberships {
		members := index.NewMembers()
		hasRows := false
		for line, numbers := range d.lines(m) {
			if !d.anyFound(numbers) {
				continue
			}
			for _, number := range numbers {
				members.Add(number, line)
			}
			hasRows = true
		}
		if hasRows {
			narrowed = append(narrowed, members.Of(m.File))
		}
	}
	d.Memberships = narrowed
}

// lines yields each line of a file with its stored rows, which with `each` may be two.
func (d *Day) lines(m index.Membership) iter.Seq2[int64, []int32] {
	return func(yield func(int64, []int32) bool) {
		var line int64
		var numbers []int32
		for number, place := range m.Rows(len(d.Rows)) {
			if place.Line != line && len(numbers) > 0 {
				if !yield(line, numbers) {
					return
				}
				numbers = numbers[:0]
			}
			line = place.Line
			numbers = append(numbers, number)
		}
		if len(numbers) > 0 {
			yield(line, numbers)
		}
	}
}

func (d *Day) anyFound(numbers []int32) bool {
	return slices.ContainsFunc(numbers, func(number int32) bool { return d.Found[number] != nil })
}
