package stage

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/quality"
	"github.com/orderly/orderly/loader/internal/table"
)

// Judging a flagged row costs ten times as much as staging it. So when very many
// are flagged they are counted first, and a file that is sure to be rejected is
// cut off after the bad rows that its dead letters need.

const manyFlags = 100_000

var errManyFlags = errors.New("very many rows are flagged")

// flag fills and judges the flags table. It returns how many bad rows it has
// cut off, by file.
func flag(ctx context.Context, o *Output) (cut map[int64]int64, err error) {
	err = pgx.BeginFunc(ctx, o.Table.Tx, func(pgx.Tx) error { return copyToFlags(ctx, o, new(int64(manyFlags))) })
	if errors.Is(err, errManyFlags) {
		if cut, err = cutHopeless(ctx, o); err == nil {
			err = copyToFlags(ctx, o, nil)
		}
	}
	if err != nil {
		return nil, err
	}
	return cut, o.Table.Exec(ctx, "judge flagged rows")
}

// copyToFlags copies the rows that any rule singles out. Unless limit is nil, it fails with errManyFlags once so
// many rows are flagged.
func copyToFlags(ctx context.Context, o *Output, limit *int64) error {
	spend := func(rows int64) error {
		if limit == nil {
			return nil
		}
		*limit -= rows
		if *limit <= 0 {
			return errManyFlags
		}
		return nil
	}
	for _, file := range o.Files {
		if err := spend(file.Unreadable); err != nil {
			return err
		}
	}
	if cfg := o.Table.Config; len(cfg.DropRows)+len(cfg.Checks) == 0 {
		return nil
	}
	for _, relation := range o.Relations() {
		rows, err := o.Table.On(relation).Count(ctx, "flag rows", limit)
		if err == nil {
			err = spend(rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cutHopeless deletes the later rows of each file that is sure to be rejected. It returns how many bad rows went,
// by file.
func cutHopeless(ctx context.Context, o *Output) (map[int64]int64, error) {
	if err := o.Fresh.TakeOver(); err != nil {
		return nil, err
	}
	t := o.Table.With(table.Parts{Relations: o.Relations()})
	counts, err := table.Structs[struct{ File, Bad, Line, Left int64 }](ctx, t, "count bad rows", quality.MaxDeadLettersIfRejected)
	if err != nil {
		return nil, err
	}
	cut := map[int64]int64{}
	var files, lines []int64
	for _, c := range counts {
		// A share is of the whole delivery, whose other parts may make up for this one.
		limit := t.Config.MaxBadRows
		file := o.Files[c.File]
		judgedAlone := limit.Percent == 0 || file.Delivery == ""
		if judgedAlone && !limit.Allows(c.Bad, file.Rows) {
			cut[c.File] = c.Bad - c.Left
			files, lines = append(files, c.File), append(lines, c.Line)
		}
	}
	if len(cut) == 0 {
		return cut, nil
	}
	for _, relation := range append(o.Relations(), t.Flags) {
		if err := t.On(relation).Exec(ctx, "cut files off", files, lines); err != nil {
			return nil, err
		}
	}
	return cut, nil
}
