// Package pgparquet streams the rows of a PostgreSQL query into a zstd Parquet
// file. Its memory use does not depend on the number of rows.
package pgparquet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/tempfile"
)

// Column is one column of a file.
type Column struct {
	Name string // in the file
	SQL  string // the expression that gives its values
	Type Type
}

// SelectList spells the columns as Export reads them.
func SelectList(columns []Column) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = "(" + c.SQL + ")::" + c.Type.wire
	}
	return strings.Join(list, ", ")
}

// File is a finished Parquet file, made by package tempfile.
type File struct {
	*os.File
	Rows int64
}

// create returns a new temporary file once fill has written it. If fill fails, the file is closed.
func create(fill func(*File) error) (*File, error) {
	temp, err := tempfile.New()
	if err != nil {
		return nil, err
	}
	file := &File{File: temp}
	if err := fill(file); err != nil {
		return nil, errors.Join(err, temp.Close())
	}
	return file, nil
}

// Export runs `select <columns> <rest>` and returns the rows as a file, which
// the caller must close.
func Export(ctx context.Context, tx pgx.Tx, columns []Column, rest string) (*File, error) {
	return create(func(file *File) error { return file.fill(ctx, tx, columns, rest) })
}

func (f *File) fill(ctx context.Context, tx pgx.Tx, columns []Column, rest string) error {
	// No two exports have the same text, so there is no point in caching it.
	query := fmt.Sprintf("select %s %s", SelectList(columns), rest)
	rows, _ := tx.Query(ctx, query, pgx.QueryExecModeDescribeExec, pgx.QueryResultFormats{pgx.BinaryFormatCode}) // the rows carry any error
	defer rows.Close()
	w := newWriter(f, columns)
	for rows.Next() {
		if err := w.write(rows.RawValues()); err != nil {
			return err
		}
		f.Rows++
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return w.out.Close()
}
