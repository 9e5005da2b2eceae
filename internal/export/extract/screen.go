package extract

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/export/pgparquet"
	"github.com/orderly/orderly/internal/pg/sqltext"
	"github.com/orderly/orderly/internal/tempfile"
)

// A file in the source outlasts any erasure, and is open to whoever can read the bucket. So what was
// exported is first read as a load would read it, and is then written again without what may not be kept.

// Privacy is what reading it needs.
type Privacy struct {
	Erasures decode.Erasures
	// Computer is for the table's settings with a column added.
	Computer func(*config.Table) decode.Compute
}

// precomputed returns the stored columns whose values the file has in place of their inputs.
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
	if columns := precomputed(table); len(columns) > 0 && table.Read.Each != "" {
		return columns[0].At.Errorf("%s, and with `each` it cannot compute %s ahead: compute that in a view, and extract from there", cause, columns[0].Name)
	}
	return nil
}

// screen returns the export as it may be kept under path. That is the same file if the table has nothing private.
func screen(ctx context.Context, table *config.Table, privacy Privacy, found *reading, path string) (*pgparquet.File, error) {
	if !decode.Private(table, privacy.Erasures) {
		return found.file, nil
	}
	spool, err := tempfile.New()
	if err != nil {
		return nil, err
	}
	defer spool.Close()
	s := &screening{table: withPrecomputed(table), precomputes: len(precomputed(table)) > 0}
	file := decode.File{Path: path, Erasures: privacy.Erasures, Compute: privacy.Computer(s.table), Orders: &decode.Orders{}}
	for again := true; again; again = decode.Settle([]*decode.Orders{file.Orders}) {
		s.erased, s.values = map[int64]bool{}, bufio.NewWriter(io.NewOffsetWriter(spool, 0))
		if err := s.read(ctx, file, found.file); err != nil {
			return nil, err
		}
	}

	columns, values := found.public, bufio.NewReader(spool)
	if s.precomputes {
		columns = append(slices.Clip(columns), pgparquet.Column{Name: decode.PrecomputedField, Type: pgparquet.JSON})
	}
	var line int64
	return pgparquet.Rewrite(found.file, columns, func() (stays bool, added []byte, err error) {
		if line++; s.precomputes {
			added, err = values.ReadBytes('\n')
		}
		if added = bytes.TrimSpace(added); len(added) == 0 {
			added = nil
		}
		return !s.erased[line], added, err
	})
}

// withPrecomputed returns the table with one more column, which gives decode.PrecomputedField.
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
		Name: decode.PrecomputedField, Type: config.Type{Kind: config.Text}, SQL: "(" + strings.Join(objects, " || ") + ")::text", Place: len(table.Fields()),
	})
	return &with
}

// screening is one reading of an export.
type screening struct {
	table       *config.Table
	precomputes bool

	erased map[int64]bool // by line
	values *bufio.Writer  // a line for each row, with its decode.PrecomputedField
}

func (s *screening) read(ctx context.Context, file decode.File, from *pgparquet.File) error {
	info, err := from.Stat()
	if err != nil {
		return err
	}
	file.Size = info.Size()
	file.Open = func(offset, length int64) (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(from, offset, length)), nil
	}
	isUnstored := func(fault decode.Fault) bool {
		return slices.ContainsFunc(s.table.Unstored, func(c config.Column) bool { return c.Name == fault.Column })
	}
	_, err = decode.Read(ctx, s.table, file, func(row *decode.Row) error {
		if row.Erased {
			s.erased[row.Line] = true
		}
		if !s.precomputes {
			return nil
		}
		if !slices.ContainsFunc(row.Faults, isUnstored) {
			_, _ = s.values.Write(row.Field(len(s.table.Columns) - 1)) // the next write reports any error
		}
		return s.values.WriteByte('\n')
	})
	if err != nil {
		return err
	}
	return s.values.Flush()
}
