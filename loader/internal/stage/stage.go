// Package stage is the step that turns a batch's files into checked temp
// output, which no reader can see.
//
// Every good row leaves a RowHash: its digest and line. Its values are sent too,
// unless it is thought to be stored already.
package stage

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/fileorder"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/partition"
	"github.com/orderly/orderly/loader/internal/table"
)

// Output is the temp output of one batch.
type Output struct {
	Table table.Table
	Files map[int64]*File // by id, less those discarded
	// Only, unless it is nil, has the days to which the files are confined. They keep their rows on others.
	Only map[calendar.Day]bool
	// FromStore says that the rows come from the table and the superseded rows, and not from files.
	FromStore bool

	Months   partition.Set // the table's, as last seen
	Fresh    *Fresh
	Settling partition.Settling

	batch      context.Context // which outlasts that of a file's decoder
	connection sync.Mutex      // is held to use the transaction while files are decoded, and guards what follows
	broken     error           // the error that has ended the transaction, if any
	functions  []string        // the temp functions that computeEach has created
}

// Position is where a file ranks.
type Position struct {
	Delivery string // the one that it is a part of, if any
	Rank     fileorder.Rank
}

// File is what was learnt of a file while it was copied.
type File struct {
	*index.File
	Origin  int64     // the _file_id of the rows that it sent, which is its own id unless they were stored before
	Cleared bool      // as in Source
	Written time.Time // likewise

	Rows, Unreadable int64
	Sum              index.Sum    // of the rows that could be read, before any rule
	FirstRowDay      calendar.Day // tells whether the file has its newest rows first
	Days             map[calendar.Day]*FileDay

	splitsRecords            bool         // with `each`, some record has rows on several days
	refused, dropped, warned table.Bitmap // what the rules said, by RowHash.id
}

// FileDay is a file's rows on one day.
type FileDay struct {
	Rows int64              // the rows that could be read; after Check, the good ones
	Sent int64              // the rows whose values are staged
	Keys partition.KeyRange // of the rows that were sent

	pieces   [][]byte // of its hashes; nil for each that is in the temp table
	lastLine int64    // of the last hash
}

// NewFileDay returns a day without rows.
func NewFileDay() *FileDay { return &FileDay{Keys: partition.NoKeys} }

// Begin opens empty temp output.
func Begin(ctx context.Context, t table.Table) (*Output, error) {
	if err := t.Exec(ctx, "begin batch"); err != nil {
		return nil, fmt.Errorf("create the temp output: %w", err)
	}
	if err := partition.Keep(ctx, t); err != nil {
		return nil, err
	}
	if err := t.PinFormats(ctx); err != nil {
		return nil, err
	}
	attached, err := partition.Attached(ctx, t)
	o := &Output{Table: t, Files: map[int64]*File{}, Months: attached, batch: ctx}
	o.Fresh = &Fresh{output: o, Months: partition.Set{}}
	return o, err
}

// Use lends the batch's connection to a goroutine that decodes a file. Once that has failed, so does Copy.
func (o *Output) Use(use func(table.Table) error) error {
	o.connection.Lock()
	defer o.connection.Unlock()
	if o.broken == nil {
		o.broken = use(o.Table)
	}
	return o.broken
}

// Query is Use for one statement. The statement runs to its end even if the decoder is stopped, as when the batch
// is cut short before its file. To cancel it would end the connection.
func (o *Output) Query(name string, parts table.Parts, visit func(table.Fields), args ...any) error {
	return o.Use(func(t table.Table) error { return t.With(parts).Query(o.batch, name, visit, args...) })
}

// Relations returns the relations that have the rows that were sent: first the stage, and then the fresh months.
func (o *Output) Relations() []string {
	relations := []string{o.Table.Stage}
	for _, m := range calendar.InOrder(o.Fresh.Months) {
		relations = append(relations, m.Relation)
	}
	return relations
}

// Ranking returns the batch's files in the form in which they are ranked.
func (o *Output) Ranking() index.Files {
	files := make(index.Files, len(o.Files))
	for id, file := range o.Files {
		files[id] = file.File
	}
	return files
}

// ByMonth sums up the days on which the files have good rows.
func (o *Output) ByMonth() map[calendar.Day]*FileDay {
	sums := map[calendar.Day]*FileDay{}
	monthOf := map[calendar.Day]*FileDay{} // the same sums by day, since working out a day's month is slow
	for _, file := range o.Files {
		for day, rows := range file.Days {
			if rows.Rows == 0 {
				continue
			}
			if monthOf[day] == nil {
				if sums[day.Month()] == nil {
					sums[day.Month()] = NewFileDay()
				}
				monthOf[day] = sums[day.Month()]
			}
			sum := monthOf[day]
			sum.Rows += rows.Rows
			sum.Sent += rows.Sent
			sum.Keys = sum.Keys.Union(rows.Keys)
		}
	}
	return sums
}

// KeepOnly deletes the staged rows that are not in the set.
func (o *Output) KeepOnly(ctx context.Context, rows *index.Set) error {
	for _, relation := range o.Relations() {
		if err := o.On(relation).Exec(ctx, "keep only the set", rows.Args()...); err != nil {
			return err
		}
	}
	return nil
}

// On readies a statement on one of the Relations.
func (o *Output) On(relation string) table.Table {
	return o.Table.With(table.Parts{Rows: relation, HasDropped: relation == o.Table.Stage})
}

// Discard takes files out of the batch.
func Discard(ctx context.Context, o *Output, ids []int64) error {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return o.Files[id] == nil })
	if len(ids) == 0 {
		return nil
	}
	for _, id := range ids {
		delete(o.Files, id)
	}
	if err := o.Fresh.TakeOver(); err != nil {
		return err
	}
	for _, relation := range append(o.Relations(), o.Table.Flags, o.Table.Hashes) {
		if err := o.Table.On(relation).Exec(ctx, "discard files", ids); err != nil {
			return err
		}
	}
	return nil
}
