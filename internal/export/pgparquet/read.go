package pgparquet

import (
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// ErrDamaged is for a file that cannot be read as Parquet.
var ErrDamaged = errors.New("the Parquet file is damaged")

// eachRow calls begin with a file's schema, and then visit for each of its rows.
// A row is valid only during that call.
func eachRow(file *os.File, begin func(*parquet.Schema), visit func(parquet.Row) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // the library panics on some damaged files
			err = fmt.Errorf("%w: %v", ErrDamaged, cause)
		}
	}()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	opened, err := parquet.OpenFile(file, info.Size())
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	begin(opened.Schema())
	for _, group := range opened.RowGroups() {
		if err := eachRowOf(group, visit); err != nil {
			return err
		}
	}
	return nil
}

func eachRowOf(group parquet.RowGroup, visit func(parquet.Row) error) error {
	rows := group.Rows()
	defer rows.Close()
	some := make([]parquet.Row, 256)
	for left := group.NumRows(); left > 0; {
		n, err := rows.ReadRows(some)
		hasFailed := err != nil && !errors.Is(err, io.EOF)
		if hasFailed || n == 0 {
			return errors.Join(ErrDamaged, err)
		}
		for _, row := range some[:n] {
			if err := visit(row); err != nil {
				return err
			}
		}
		left -= int64(n)
	}
	return nil
}

var rowSeed = maphash.MakeSeed()

// Hashes returns a hash of each row of a file, sorted. Within one process, two rows
// have the same hash if they have the same values, in columns of the same names and types.
func Hashes(file *os.File) (hashes []uint64, err error) {
	var columns []string
	describeColumns := func(schema *parquet.Schema) {
		for _, path := range schema.Columns() {
			leaf, _ := schema.Lookup(path...)
			columns = append(columns, fmt.Sprint(path, leaf.Node.Type()))
		}
	}
	var hash maphash.Hash
	hash.SetSeed(rowSeed)
	err = eachRow(file, describeColumns, func(row parquet.Row) error {
		var sum uint64 // a sum, so that the order of the columns does not matter
		for _, value := range row {
			if !value.IsNull() {
				hash.Reset()
				hash.WriteString(columns[value.Column()])
				hash.Write(value.Bytes())
				sum += hash.Sum64()
			}
		}
		hashes = append(hashes, sum)
		return nil
	})
	slices.Sort(hashes)
	return hashes, err
}

// Names returns the names of a file's columns.
func Names(file *os.File) (names []string, err error) {
	noteNames := func(schema *parquet.Schema) {
		for _, field := range schema.Fields() {
			names = append(names, field.Name())
		}
	}
	errStop := errors.New("the rows are not needed")
	err = eachRow(file, noteNames, func(parquet.Row) error { return errStop })
	if errors.Is(err, errStop) {
		return names, nil
	}
	return names, err
}
