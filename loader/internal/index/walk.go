package index

import (
	"context"

	"github.com/orderly/orderly/loader/internal/table"
)

// Walk is a read of the rows that the table and the superseded rows have on one day.
type Walk struct {
	// Columns is the SQL of Found.Values. SupersededColumns is that for the superseded rows, if it differs.
	Columns, SupersededColumns string
	// Where, unless it is empty, chooses some rows. Its Args are $2 and up.
	Where string
	Args  []any

	Visit func(Found)
	// Pause, unless it is nil, is called after every some thousand rows, and may use the transaction.
	Pause func() error
}

// Found is a row that a Walk has read.
type Found struct {
	Number  int32 // NoNumber if it should not be there
	Visible bool
	Origin  Place
	Values  table.Fields // valid only during Visit
}

// Over reads the rows of the day, and finds the number of each by its origin.
func (w Walk) Over(ctx context.Context, t table.Table, day *Day) error {
	var finder Finder
	finder.Reset(day)
	visit := func(f table.Fields) {
		found := Found{Visible: f.Bool(0), Origin: Place{f.Int8(1), f.Int8(2)}, Values: f[4:]}
		found.Number = finder.Number(found.Origin, f.Bool(3))
		if found.Number != NoNumber && !day.Rows[found.Number].IsIn(found.Visible) {
			found.Number = NoNumber
		}
		w.Visit(found)
	}
	t = t.With(table.Parts{Select: w.Columns, SupersededSelect: w.SupersededColumns, Query: w.Where})
	args := append([]any{day.Date}, w.Args...)
	if w.Pause == nil {
		return t.Query(ctx, "rows of a day", visit, args...)
	}
	return t.Stream(ctx, "rows of a day", visit, func(bool) error { return w.Pause() }, args...)
}
