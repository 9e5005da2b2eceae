package loader

import (
	"bytes"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/apply"
	"github.com/orderly/orderly/loader/internal/erase"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/respell"
	"github.com/orderly/orderly/loader/internal/restage"
	"github.com/orderly/orderly/loader/internal/schema"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
)

// Erased is what an erasure did.
type Erased struct {
	Change
	Lines map[int64][]int64 // on which each file had an erased row, by id
	Good  map[int64]int64   // how many of those no rule had dropped
	Count int64             // of the lines, but for those of former contents
}

// Spellings returns the distinct values of a stored column that are wanted, in binary form.
func (t *Table) Spellings(ctx context.Context, tx pgx.Tx, column config.Column, wanted func([]byte) bool) (values [][]byte, err error) {
	open, err := t.openToErase(ctx, tx)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	note := func(f table.Fields) {
		if wanted(f[0]) && !seen[string(f[0])] {
			seen[string(f[0])] = true
			values = append(values, bytes.Clone(f[0]))
		}
	}
	open = open.With(table.Parts{Name: table.Quote(column.Name)})
	if err = open.Query(ctx, "stored values", note); err == nil && open.Records {
		err = open.Query(ctx, "values in history", note)
	}
	return values, err
}

func (t *Table) openToErase(ctx context.Context, tx pgx.Tx) (table.Table, error) {
	open, err := table.Open(ctx, tx, t.cfg, t.rehearsal)
	if err == nil && (t.cfg != t.declared || len(open.Stored) < len(t.cfg.Columns)) { // as only a rehearsal finds
		err = config.Errorf("the columns of %s have changed since it was loaded: run `orderly sync` first", open.Name)
	}
	return open, err
}

// Erase leaves what is stored as if the files had been loaded under a rule that
// erases the values of a column, which are in binary form. The caller holds the table's lock.
func (t *Table) Erase(ctx context.Context, tx pgx.Tx, column config.Column, values [][]byte, newOrigin NewOrigin) (Erased, error) {
	open, err := t.openToErase(ctx, tx)
	if err != nil {
		return Erased{}, err
	}
	erasure, err := erase.Find(ctx, open, column, values)
	if err != nil {
		return Erased{}, err
	}
	change, err := t.restage(ctx, open, erasure, newOrigin)
	if err != nil {
		return Erased{}, err
	}
	strangers, err := erasure.Finish(ctx)
	for _, count := range strangers {
		change.Days.Add(Flows{count.Day: {Out: count.Rows}})
	}
	if err == nil && len(change.Days) > 0 {
		err = apply.Recount(ctx, open, calendar.Days(change.Days)) // some may have been put there by hand
	}
	return Erased{change, erasure.Lines, erasure.Good, erasure.Count}, err
}

// Respelled is what respelling a table's keys did.
type Respelled struct {
	Change
	respell.Outcome
	Digests map[int64]string // as in Upgraded, if any row has changed
}

// RespellKeys gives the stored text keys the spelling that they would get from
// their files now. The caller holds the table's lock, and has called Upgrade and
// Define. It goes on to Erase the values that have come to match the erasures.
func (t *Table) RespellKeys(ctx context.Context, tx pgx.Tx, erasures decode.Erasures, newOrigin NewOrigin) (r Respelled, err error) {
	layout, err := schema.Existing(ctx, t.named(tx))
	if err != nil || layout == nil || layout.Conflict(t.cfg) != "" { // a rebuild respells what it carries
		return r, err
	}
	open, err := table.Open(ctx, tx, layout.Settings(t.cfg), t.rehearsal)
	if err != nil {
		return r, err
	}
	work, err := respell.Find(ctx, open, erasures)
	if err != nil || work.Done() {
		return r, err
	}
	if r.Change, err = t.restage(ctx, open, work, newOrigin); err != nil {
		return r, err
	}
	r.Outcome = work.Outcome
	if err := work.Finish(ctx); err != nil || work.Rows == 0 {
		return r, err
	}
	r.Digests, err = rowsDigests(ctx, open)
	return r, err
}

// restaging is work that stages some days at a time, through package restage.
type restaging interface {
	Done() bool
	Stage(context.Context, restage.Output) error
}

// restage promotes all that the work stages, and forgets the digests of the rows that this removes.
func (t *Table) restage(ctx context.Context, open table.Table, work restaging, newOrigin NewOrigin) (Change, error) {
	change := apply.NoChange()
	for !work.Done() {
		output, err := stage.Begin(ctx, open)
		if err != nil {
			return change, err
		}
		if err := work.Stage(ctx, restage.Output{Output: output, NewOrigin: newOrigin}); err != nil {
			return change, err
		}
		if mayAddRows := len(output.ByMonth()) > 0; mayAddRows {
			if err := stage.MakeRoom(ctx, output, open.Tx); err != nil {
				return change, err
			}
		}
		promoted, err := (&Stage{of: t, output: output}).Promote(ctx, withdrawalOf(output), nil)
		if err != nil {
			return change, err
		}
		change.Add(promoted.Change)
		forget := func(day *index.Day) error { return index.ForgetFreeDigests(ctx, open, day) }
		if err := index.EachDay(ctx, open, calendar.Days(output.Only), forget); err != nil {
			return change, err
		}
	}
	return change, nil
}

// withdrawalOf has the files that are staged again give up what they contained.
func withdrawalOf(output *stage.Output) Withdrawal {
	withdrawal := Withdrawal{Files: map[int64][]calendar.Day{}}
	for id, file := range output.Files {
		if file.Former {
			withdrawal.Formers = append(withdrawal.Formers, id)
		} else {
			withdrawal.Files[id] = nil
		}
	}
	return withdrawal
}
