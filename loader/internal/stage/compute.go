package stage

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/digest"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/table"
)

// A computed column may be the day or the key, and is part of the digest, so it
// is needed before a row can be staged. The decoder sends its inputs here, and
// they go to the database and back as arrays.

var elementTypes = map[config.Kind]uint32{
	config.Text: pgtype.TextOID, config.Boolean: pgtype.BoolOID, config.Integer: pgtype.Int4OID, config.Bigint: pgtype.Int8OID,
	config.Numeric: pgtype.NumericOID, config.Double: pgtype.Float8OID, config.Date: pgtype.DateOID, config.Timestamp: pgtype.TimestampOID,
	config.Timestamptz: pgtype.TimestamptzOID, config.UUID: pgtype.UUIDOID, config.JSONB: pgtype.JSONBOID,
}

// arrayHeader is what precedes the elements of an array of one dimension.
const arrayHeader = 20

var inBinary = []int16{pgx.BinaryFormatCode}

// Compute is a decode.Compute. The goroutines that decode files may all call it. cfg is the file's source.
// It has the decoder's names for the columns, which in a rehearsal may differ from the table's.
func Compute(ctx context.Context, o *Output, cfg *config.Table, column config.Column, rows int, inputs [][]byte) (values []byte, failures map[int]error, err error) {
	values, failures, err = compute(ctx, o, cfg, column, rows, inputs)
	if err != nil {
		return nil, nil, err
	}
	misspelled := misspellClockWords(column, cfg.Inputs(column), rows, inputs)
	if misspelled == nil {
		return values, failures, nil
	}
	_, misread, err := compute(ctx, o, cfg, column, rows, misspelled)
	return values, withClockFaults(failures, rows, values, misread), err
}

// compute works out all the rows in one statement or, if that raises an error, one by one.
func compute(ctx context.Context, o *Output, cfg *config.Table, column config.Column, rows int, inputs [][]byte) (values []byte, failures map[int]error, err error) {
	source := o.Table
	source.Config = cfg
	parts := source.Computing(column, strconv.Itoa(rows))
	arrays := arraysOf(cfg.Inputs(column), rows, inputs)
	err = o.useAs(ctx, source, func(t table.Table) (err error) {
		values, err = computeAll(ctx, t.With(parts), arrays)
		if pg.Code(err) != "" && !pg.Transient(err) {
			values, failures, err = computeEach(ctx, o, column, parts, arrays)
		}
		return err
	})
	if err != nil {
		err = fmt.Errorf("compute column %s: %w", column.Name, err)
	}
	return values, failures, err
}

// useAs is Use, with the date order of one source. It then restores that of the table, for the rules that run
// afterwards.
func (o *Output) useAs(ctx context.Context, source table.Table, use func(table.Table) error) error {
	if source.Config.Read.DateOrder == o.Table.Config.Read.DateOrder {
		return o.Use(use)
	}
	return o.Use(func(t table.Table) error {
		if err := source.PinFormats(ctx); err != nil {
			return err
		}
		if err := use(t); err != nil {
			return err
		}
		return t.PinFormats(ctx)
	})
}

func arraysOf(columns []config.Column, rows int, inputs [][]byte) [][]byte {
	arrays := make([][]byte, len(inputs))
	for i, column := range columns {
		arrays[i] = make([]byte, 0, arrayHeader+len(inputs[i]))
		for _, n := range []uint32{1, 1, elementTypes[column.Type.Kind], uint32(rows), 1} { // dimensions, nulls, type, length, first index
			arrays[i] = binary.BigEndian.AppendUint32(arrays[i], n)
		}
		arrays[i] = append(arrays[i], inputs[i]...)
	}
	return arrays
}

// computeAll computes the column for all rows at once. If that fails, it leaves a savepoint for computeEach to go
// back to.
func computeAll(ctx context.Context, t table.Table, arrays [][]byte) ([]byte, error) {
	var batch pgconn.Batch
	batch.ExecParams("savepoint computing", nil, nil, nil, nil)
	batch.ExecParams(t.SQL("compute column"), arrays, nil, inBinary, inBinary)
	batch.ExecParams("release computing", nil, nil, nil, nil)
	results, err := t.Tx.Conn().PgConn().ExecBatch(ctx, &batch).ReadAll()
	if err != nil {
		return nil, err
	}
	computed := results[1] // between those of the savepoint and its release
	array := computed.Rows[0][0]
	return array[arrayHeader:], nil
}

// computeEach is ten times slower, but finds out which rows fail.
func computeEach(ctx context.Context, o *Output, column config.Column, parts table.Parts, arrays [][]byte) (values table.Tuples, failures map[int]error, err error) {
	t := o.Table
	if _, err := t.Tx.Exec(ctx, "rollback to computing; release computing"); err != nil {
		return nil, nil, err
	}
	parts.Rows = fmt.Sprintf("pg_temp.compute_%s_%d_%s", t.Layout, column.Place, digest.Of(column.SQL, 6))
	if !slices.Contains(o.functions, parts.Rows) {
		function := parts
		function.Query = table.Literal(t.With(parts).SQL("body of the careful function"))
		if err := t.With(function).Exec(ctx, "create careful function"); err != nil {
			return nil, nil, err
		}
		o.functions = append(o.functions, parts.Rows)
	}
	rows := t.Tx.Conn().PgConn().ExecParams(ctx, t.With(parts).SQL("compute column carefully"), arrays, nil, inBinary, inBinary)
	failures = map[int]error{}
	for i := 0; rows.NextRow(); i++ {
		f := rows.Values()
		value, code, message := f[0], f[1], f[2]
		values = values.Bytes(value)
		if code != nil {
			failures[i] = &pgconn.PgError{Severity: "ERROR", Code: string(code), Message: string(message)}
		}
	}
	_, err = rows.Close()
	return values, failures, err
}
