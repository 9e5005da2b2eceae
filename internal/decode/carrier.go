package decode

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// Read is like the function Read, for the stored rows of a file, which is not opened.
// rows streams those in line order, and may be called twice. A value that does
// not fit gives a *Rejection. A row that is to stay hidden comes as Erased.
// added are the table's added columns by now, which start with those that it had.
func (c *Carrying) Read(ctx context.Context, file File, added []string, rows func(func(*StoredRow) error) error, visit func(*Row) error) error {
	had := c.Table.Added()
	table := c.Table.WithAdded(append(had, added[len(had):]...))
	k := &carrier{Carrying: c, decoder: newDecoder(table, file, nil), visit: visit}
	if err := k.begin(); err != nil {
		return err
	}
	if err := k.settle(rows); err != nil {
		return err
	}
	var count int
	err := rows(func(stored *StoredRow) error {
		if count++; count%cancelInterval == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		return k.carry(stored)
	})
	if err != nil {
		return err
	}
	return k.flush(k.pass)
}

// carrier is the state of carrying one file.
type carrier struct {
	*Carrying
	*decoder
	visit func(*Row) error

	casts                []*value.Cast // by column; nil if it is not stored
	fields               []int         // by column, its place in a StoredRow
	wholeRow, erasedRows recipe
	waiting              []StoredRow // without their fields, for the rows that have yet to be passed on
}

// recipe is supplies for one file, by column.
type recipe struct {
	valueSources []valueSource
	settled      map[int]*value.Cell // as Row.fixed: the fixes, and the columns with `sql` that are not to be computed
}

func (k *carrier) begin() error {
	k.casts, k.fields = make([]*value.Cast, len(k.columns)), make([]int, len(k.columns))
	for field, was := range k.Columns {
		i := k.index(was.Name)
		k.casts[i], k.fields[i] = value.NewCast(k.table, k.columns[i].Column, was.Type), field
	}
	whole, erased := maps.Clone(k.whole[k.table.Mount]), maps.Clone(k.erased[k.table.Mount])
	for i := range k.columns {
		c := &k.columns[i]
		c.encoder.GuardKey(c.inKey && !k.keepsKey) // the same key makes no more orders one than it has
		plain := *c.Column
		if plain.FillDown = false; c.FillDown { // the stored rows are filled, and lack the lines that were left out
			c.Column = &plain
		}
		if c.FromPath == nil {
			continue
		}
		switch {
		case k.readFromPath(c):
		case k.casts[i] != nil && !slices.Contains(k.table.ReplacesPer, c.Name):
			whole[c.Name], erased[c.Name] = fromStore, fromStore
		default:
			return &Rejection{Path: k.file.Path, Column: c.Name, Reason: fmt.Sprintf("the path does not match `from_path` %s", c.FromPath)}
		}
	}
	k.wholeRow, k.erasedRows = k.recipeOf(whole), k.recipeOf(erased)
	return nil
}

func (k *carrier) recipeOf(s valueSources) recipe {
	r := recipe{settled: map[int]*value.Cell{}}
	for i, c := range k.columns {
		if r.valueSources = append(r.valueSources, s[c.Name]); c.SQL != "" && s[c.Name] != fromSQL {
			r.settled[i] = &nullCell
		}
	}
	return r
}

// settle looks ahead for the decimal mark or the order of dates, in texts that become numbers or dates.
func (k *carrier) settle(rows func(func(*StoredRow) error) error) error {
	var open []int
	for i, cast := range k.casts {
		if k.wholeRow.valueSources[i] == fromStore && cast.FromText() && !k.columns[i].encoder.Settled() {
			open = append(open, i)
		}
	}
	if len(open) == 0 {
		return nil
	}
	enough := errors.New("enough")
	err := rows(func(stored *StoredRow) error {
		open = slices.DeleteFunc(open, func(i int) bool {
			c := &k.columns[i]
			if cell := k.casts[i].Cell(stored.Fields[k.fields[i]]); !k.isNull(c, cell) {
				c.encoder.Observe(cell)
			}
			return c.encoder.Settled()
		})
		if len(open) == 0 {
			return enough
		}
		return nil
	})
	if errors.Is(err, enough) {
		return nil
	}
	for _, i := range open {
		k.columns[i].encoder.Conclude()
	}
	return err
}

func (k *carrier) carry(stored *StoredRow) error {
	row, recipe := &k.row, k.wholeRow
	if stored.Erased {
		recipe = k.erasedRows
	}
	if fix := k.file.Repairs[stored.Line].Fix; len(fix) > 0 && fix[0] == '{' && value.CheckJSON(fix) == nil {
		recipe = k.withFix(recipe, fix)
	}
	row.Line, row.Data, row.Faults, row.fixed = stored.Line, row.Data[:0], row.Faults[:0], recipe.settled
	row.Erased, row.Empty, row.noElement = false, stored.Empty, stored.Empty
	for i, valueSource := range recipe.valueSources {
		c := &k.columns[i]
		switch row.starts[i] = len(row.Data); {
		case valueSource == fromFix:
			k.appendFix(c, recipe.settled[i])
		case valueSource == fromStore:
			k.appendCell(c, k.casts[i].Cell(stored.Fields[k.fields[i]]), k.casts[i])
		case valueSource == fromPath:
			k.appendCell(c, &c.fromPath, nil)
		case valueSource == fromNowhere && c.Required && i < len(k.table.Columns):
			k.appendFault(Fault{Column: c.Name, Message: "is required, but was not stored, nor was all that it is computed from", Blank: !c.isKey})
		default:
			row.Data = append(row.Data, nullField...)
		}
	}
	k.waiting = append(k.waiting, StoredRow{Dropped: stored.Dropped, Erased: stored.Erased})
	switch {
	case k.computer == nil:
		return k.finish(row, k.pass)
	case k.computer.enqueue(row):
		return k.flush(k.pass)
	}
	return nil
}

// withFix returns the recipe for a line that has a repair. The stored values have theirs in them.
func (k *carrier) withFix(r recipe, fix []byte) recipe {
	r = recipe{slices.Clone(r.valueSources), maps.Clone(r.settled)}
	for name, cell := range record.Members(fix) {
		if cell.IsText() && len(cell.Bytes) == 0 {
			cell = value.Cell{}
		}
		for i, c := range k.columns {
			switch {
			case r.valueSources[i] == fromStore:
			case name == c.Name:
				r.valueSources[i], r.settled[i] = fromFix, &cell
			case k.each != nil && c.SQL != "" && k.casts[i] != nil && strings.HasSuffix(name, "."+c.Name): // of which element, is not stored
				r.valueSources[i], r.settled[i] = fromStore, &nullCell
			}
		}
	}
	return r
}

func (k *carrier) appendFix(c *column, cell *value.Cell) {
	if k.isNull(c, cell) {
		k.appendNull(c)
		return
	}
	data, err := k.encodeOnCopy(c, cell, true)
	k.accept(c, cell, data, err)
}

// appendCell takes a cell of the path, or else of a cast.
func (k *carrier) appendCell(c *column, cell *value.Cell, cast *value.Cast) {
	if cell.Kind == value.Null || c.SQL == "" && k.isNull(c, cell) { // `nulls` has no say in what was computed
		k.appendNull(c)
		return
	}
	data, err := c.encoder.Append(k.row.Data, cell)
	if err == nil && cast != nil {
		err = cast.Loses(cell, data[len(k.row.Data)+lengthSize:])
	}
	k.accept(c, cell, data, err)
}

// pass takes the rows in the order in which they were carried.
func (k *carrier) pass(row *Row) error {
	was := k.waiting[0]
	k.waiting = k.waiting[1:]
	for i := range row.Faults {
		row.Faults[i].Field = "" // an element's position is not stored
	}
	if was.Erased {
		for i := range k.staged {
			if !k.columns[i].remains {
				row.replace(i, []byte(nullField))
			}
		}
	} else if i := slices.IndexFunc(row.Faults, func(fault Fault) bool { return !fault.Blank }); i >= 0 {
		return &Rejection{Path: k.file.Path, Line: row.Line, Column: row.Faults[i].Column, Reason: storable(row.Faults[i].Message)}
	}
	if !row.Retired && (was.Erased || was.Dropped && k.keepsDrops) {
		row.Erased, row.Faults = true, row.Faults[:0]
	}
	return k.visit(row)
}
