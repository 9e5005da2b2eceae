package query

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/rivo/uniseg"
)

// Table lines the rows up for a person, with each cell passed through clean.
func Table(w io.Writer, clean func(string) string) Format {
	return func(result *pgconn.ResultReader) error {
		fields := slices.Clone(result.FieldDescriptions())
		rows := [][]string{names(result)}
		for result.NextRow() {
			rows = append(rows, texts(result.Values()))
		}
		tag, err := result.Close()
		if err != nil {
			return err
		}
		if len(fields) == 0 {
			_, err := fmt.Fprintln(w, tag)
			return err
		}
		for _, row := range rows {
			for i, cell := range row {
				row[i] = clean(cell)
			}
		}
		return writeAligned(w, fields, rows)
	}
}

// writeAligned pads the cells of each column to one width: numbers on the left, and the rest on the right.
func writeAligned(w io.Writer, fields []pgconn.FieldDescription, rows [][]string) error {
	widths := make([]int, len(fields))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(cell))
		}
	}
	out := bufio.NewWriter(w)
	for _, row := range rows {
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell))
			if isNumber(fields[i].DataTypeOID) {
				row[i] = padding + cell
			} else {
				row[i] = cell + padding
			}
		}
		fmt.Fprintln(out, strings.TrimRight(strings.Join(row, "  "), " "))
	}
	return out.Flush()
}

// CSV streams the rows under a header.
func CSV(w io.Writer) Format {
	return func(result *pgconn.ResultReader) (err error) {
		out := csv.NewWriter(w)
		if header := names(result); len(header) > 0 {
			err = out.Write(header)
		}
		for err == nil && result.NextRow() {
			err = out.Write(texts(result.Values()))
		}
		out.Flush()
		_, queryErr := result.Close()
		return errors.Join(queryErr, out.Error())
	}
}

// JSON streams each row as an object on a line of its own.
func JSON(w io.Writer) Format {
	return func(result *pgconn.ResultReader) error {
		out := bufio.NewWriter(w)
		fields := result.FieldDescriptions()
		for result.NextRow() {
			members := make([]string, len(fields))
			for i, value := range result.Values() {
				members[i] = jsonString(fields[i].Name) + ":" + jsonValue(fields[i].DataTypeOID, value)
			}
			fmt.Fprintln(out, "{"+strings.Join(members, ",")+"}")
		}
		_, err := result.Close()
		return errors.Join(err, out.Flush())
	}
}

func jsonValue(oid uint32, value []byte) string {
	switch {
	case value == nil:
		return "null"
	case oid == pgtype.BoolOID:
		return fmt.Sprint(string(value) == "t")
	case oid == pgtype.JSONOID || oid == pgtype.JSONBOID:
		return strings.NewReplacer("\n", " ", "\r", " ").Replace(string(value))
	case isNumber(oid) && json.Valid(value): // NaN and Infinity are not valid JSON
		return string(value)
	}
	return jsonString(string(value))
}

func jsonString(text string) string {
	spelled, _ := json.Marshal(text) // this never fails for a string
	return string(spelled)
}

func isNumber(oid uint32) bool {
	return slices.Contains([]uint32{pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.NumericOID, pgtype.Float4OID, pgtype.Float8OID}, oid)
}
