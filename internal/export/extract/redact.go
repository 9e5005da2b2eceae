package extract

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/export/pgparquet"
	"github.com/orderly/orderly/internal/pg/sqltext"
	"github.com/orderly/orderly/internal/tempfile"
)

// A file in the source outlasts any erasure, and is open to whoever can read the
// bucket. So the exported file is first read as a load would read it. It is then
// written again without the erased rows and the columns with `store: false`.

// Privacy is what is needed to read the exported file as a load would.
type Privacy struct {
	Erasures decode.Erasures
	// Computer returns what computes a table's `sql` columns. It takes the settings,
	// since the file is read with one more such column than the user declared.
	Computer func(*config.Table) decode.Compute
}

// precomputed returns the stored columns that are computed from unstored ones.
// The file has their values in place of those inputs.
func precomputed(table *config.Table) []config.Column {
	return slices.DeleteFunc(slices.Clone(table.Columns), func(c config.Column) bool { return !decode.NeedsUnstored(table, c) })
}

// refuseLeaks fails if the load could not do without a column that is not stored.
func refuseLeaks(table *config.Table) error {
	const cause = "extract writes no value of a column with `store: false`"
	for _, rule := range slices.Concat(table.DropRows, table.Checks) {
		for _, c := range config.Mentioned(table.Unstored, rule.SQL) {
			if decode.NeedsUnstored(table, c) {
				return rule.At.Errorf("%s, and %s reads %s: compute a stored column from that, and have the rule read this", cause, rule.Name, c.Name)
			}
		}
	}
	return nil
}

// redact returns the exported file as it may be stored under path. That is the
// same file if the table has nothing private.
func redact(ctx context.Context, table *config.Table, privacy Privacy, found *reading, path string) (*pgparquet.File, error) {
	if !decode.Private(table, privacy.Erasures) {
		return found.file, nil
	}
	spool, err := tempfile.New()
	if err != nil {
		return nil, err
	}
	defer spool.Close()
	r := &redaction{table: withPrecomputed(table), precomputes: len(precomputed(table)) > 0, spool: spool}
	file := decode.File{Path: path, Erasures: privacy.Erasures, Compute: privacy.Computer(r.table), Orders: &decode.ErasedOrders{}}
	// If one row of an order is erased, so are those before it. That takes another reading.
	for again := true; again; again = decode.MustReread([]*decode.ErasedOrders{file.Orders}) {
		if err := r.read(ctx, file, found.file); err != nil {
			return nil, err
		}
	}
	return r.rewrite(found.file, found.public)
}

// withPrecomputed returns the table with one more computed column, named
// decode.PrecomputedField. Its value is a JSON object of the precomputed columns.
func withPrecomputed(table *config.Table) *config.Table {
	var objects []string
	for _, c := range precomputed(table) {
		objects = append(objects, fmt.Sprintf("jsonb_build_object(%s, %s)", sqltext.Literal(c.Name), pgx.Identifier{c.Name}.Sanitize()))
	}
	if objects == nil {
		return table
	}
	with := *table
	with.Columns = append(slices.Clip(table.Columns), config.Column{
		Name:  decode.PrecomputedField,
		Type:  config.Type{Kind: config.Text},
		SQL:   "(" + strings.Join(objects, " || ") + ")::text",
		Place: len(table.Fields()),
	})
	return &with
}

// redaction is what a reading of the exported file has found.
type redaction struct {
	table       *config.Table
	precomputes bool // the table's last column is decode.PrecomputedField

	erased map[int64]bool // by line
	spool  *os.File       // a line for each row, with its decode.PrecomputedField or empty
}

// read fills erased and spool from the start.
func (r *redaction) read(ctx context.Context, file decode.File, from *pgparquet.File) error {
	info, err := from.Stat()
	if err != nil {
		return err
	}
	file.Size = info.Size()
	file.Open = func(offset, length int64) (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(from, offset, length)), nil
	}
	isInUnstored := func(fault decode.Fault) bool {
		return slices.ContainsFunc(r.table.Unstored, func(c config.Column) bool { return c.Name == fault.Column })
	}
	r.erased = map[int64]bool{}
	values := bufio.NewWriter(io.NewOffsetWriter(r.spool, 0))
	lastColumn := len(r.table.Columns) - 1
	_, err = decode.Read(ctx, r.table, file, func(row *decode.Row) error {
		if row.Erased {
			r.erased[row.Line] = true
		}
		if !r.precomputes {
			return nil
		}
		if !slices.ContainsFunc(row.Faults, isInUnstored) {
			_, _ = values.Write(row.Field(lastColumn)) // the next write reports any error
		}
		return values.WriteByte('\n')
	})
	if err != nil {
		return err
	}
	return values.Flush()
}

// rewrite copies the rows that are not erased, with only these columns and the precomputed values.
func (r *redaction) rewrite(from *pgparquet.File, columns []pgparquet.Column) (*pgparquet.File, error) {
	if r.precomputes {
		columns = append(slices.Clip(columns), pgparquet.Column{Name: decode.PrecomputedField, Type: pgparquet.JSON})
	}
	values := bufio.NewReader(r.spool)
	var line int64
	return pgparquet.Rewrite(from, columns, func() (stays bool, added []byte, err error) {
		line++
		if r.precomputes {
			added, err = values.ReadBytes('\n')
		}
		added = bytes.TrimSpace(added)
		if len(added) == 0 {
			added = nil // which is written as null
		}
		return !r.erased[line], added, err
	})
}
