package decode

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// Read is like the function Read, but makes a file's rows from its stored ones, and does not open the file.
// rows streams the stored rows in line order, and may be called twice. A value that does not fit its new
// column gives a *Rejection. A row that is to stay hidden is passed on as Erased.
// added are the table's added columns by now, which start with those that c.Table has.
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
		count++
		if count%cancelInterval == 0 && ctx.Err() != nil {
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
	waiting              []StoredRow // the flags of the rows that have yet to be passed on, in order
}

// recipe says, by column, where the rows of one file get their values.
type recipe struct {
	valueSources []valueSource
	settled      map[int]*value.Cell // as Row.fixed: the fixes, and the columns with `sql` that are not to be computed
}

// begin prepares the casts and the recipes for the file.
func (k *carrier) begin() error {
	k.casts = make([]*value.Cast, len(k.columns))
	k.fields = make([]int, len(k.columns))
	for field, was := range k.Columns {
		i := k.index(was.Name)
		k.casts[i] = value.NewCast(k.table, k.columns[i].Column, was.Type)
		k.fields[i] = field
	}
	whole := maps.Clone(k.whole[k.table.Mount])
	erased := maps.Clone(k.erased[k.table.Mount])
	for i := range k.columns {
		c := &k.columns[i]
		// An unchanged key cannot merge orders that are apart now, so it needs no guard.
		c.encoder.GuardKey(c.inKey && !k.keepsKey)
		if c.FillDown { // the stored rows are already filled, and lack the lines that were left out
			unfilled := *c.Column
			unfilled.FillDown = false
			c.Column = &unfilled
		}
		if c.FromPath == nil || k.readFromPath(c) {
			continue
		}
		if k.casts[i] == nil || slices.Contains(k.table.ReplacesPer, c.Name) {
			return &Rejection{Path: k.file.Path, Column: c.Name, Reason: c.pathMismatch()}
		}
		whole[c.Name] = fromStore
		erased[c.Name] = fromStore
	}
	k.wholeRow = k.recipeOf(whole)
	k.erasedRows = k.recipeOf(erased)
	return nil
}

func (k *carrier) recipeOf(s valueSources) recipe {
	r := recipe{settled: map[int]*value.Cell{}}
	for i, c := range k.columns {
		r.valueSources = append(r.valueSources, s[c.Name])
		if c.SQL != "" && s[c.Name] != fromSQL {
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
	err := rows(func(stored *StoredRow) error {
		open = slices.DeleteFunc(open, func(i int) bool {
			c := &k.columns[i]
			if cell := k.casts[i].Cell(stored.Fields[k.fields[i]]); !k.isNull(c, cell) {
				c.encoder.Observe(cell)
			}
			return c.encoder.Settled()
		})
		if len(open) == 0 {
			return errSettled
		}
		return nil
	})
	if errors.Is(err, errSettled) {
		return nil
	}
	for _, i := range open {
		k.columns[i].encoder.Conclude()
	}
	return err
}

// carry makes a row from a stored one, and passes it on or queues it for its computed columns.
func (k *carrier) carry(stored *StoredRow) error {
	recipe := k.wholeRow
	if stored.Erased {
		recipe = k.erasedRows
	}
	if fix := k.file.Repairs[stored.Line].Fix; isObject(fix) {
		recipe = k.withFix(recipe, fix)
	}
	row := &k.row
	row.Line = stored.Line
	row.Data = row.Data[:0]
	row.Faults = row.Faults[:0]
	row.Erased = false
	row.Empty = stored.Empty
	row.noElement = stored.Empty
	row.fixed = recipe.settled
	k.appendValues(stored, recipe)
	k.waiting = append(k.waiting, StoredRow{Dropped: stored.Dropped, Erased: stored.Erased})
	switch {
	case k.computer == nil:
		return k.finish(row, k.pass)
	case k.computer.enqueue(row):
		return k.flush(k.pass)
	}
	return nil
}

// appendValues gives the row at hand a field for each column.
func (k *carrier) appendValues(stored *StoredRow, r recipe) {
	row := &k.row
	for i, from := range r.valueSources {
		c := &k.columns[i]
		row.starts[i] = len(row.Data)
		switch {
		case from == fromFix:
			k.appendFix(c, r.settled[i])
		case from == fromStore:
			k.appendCell(c, k.casts[i].Cell(stored.Fields[k.fields[i]]), k.casts[i])
		case from == fromPath:
			k.appendCell(c, &c.fromPath, nil)
		case from == fromNowhere && c.Required && i < len(k.table.Columns):
			k.appendFault(Fault{Column: c.Name, Message: "is required, but was not stored, nor was all that it is computed from", Blank: !c.isKey})
		default:
			row.Data = append(row.Data, nullField...)
		}
	}
}

// withFix returns the recipe for a line that has a repair. A stored value already includes its fix, and stays.
func (k *carrier) withFix(r recipe, fix []byte) recipe {
	r = recipe{slices.Clone(r.valueSources), maps.Clone(r.settled)}
	for name, member := range record.Members(fix) {
		cell := emptyAsNull(member)
		for i, c := range k.columns {
			isStoredAndComputed := c.SQL != "" && k.casts[i] != nil
			switch {
			case r.valueSources[i] == fromStore:
			case name == c.Name:
				r.valueSources[i] = fromFix
				r.settled[i] = &cell
			case k.each != nil && isStoredAndComputed && strings.HasSuffix(name, "."+c.Name):
				// The fix is for one element, and a stored row does not say which it was. So all keep their stored values.
				r.valueSources[i] = fromStore
				r.settled[i] = &nullCell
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

// appendCell encodes a cell that a cast has made. cast is nil for a cell from the file's path.
func (k *carrier) appendCell(c *column, cell *value.Cell, cast *value.Cast) {
	if cell.Kind == value.Null || c.SQL == "" && k.isNull(c, cell) { // `nulls` does not apply to a computed value
		k.appendNull(c)
		return
	}
	data, err := c.encoder.Append(k.row.Data, cell)
	if err == nil && cast != nil {
		err = cast.Loses(cell, data[len(k.row.Data)+lengthSize:])
	}
	k.accept(c, cell, data, err)
}

// pass gives visit a finished row, or rejects the file for it. Rows must come in the order in which they were carried.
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
	staysHidden := was.Erased || was.Dropped && k.keepsDrops
	if staysHidden && !row.Retired {
		row.Erased = true
		row.Faults = row.Faults[:0]
	}
	return k.visit(row)
}
