package pgparquet

import (
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/orderly/orderly/internal/tempfile"
)

// ErrDamaged is for a file that cannot be read as Parquet.
var ErrDamaged = errors.New("the Parquet file is damaged")

// eachRow visits the rows of a file, each of which is valid only meanwhile.
func eachRow(file *os.File, begin func(*parquet.Schema), visit func(parquet.Row) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // as the library does for some such files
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
	rows, some := group.Rows(), make([]parquet.Row, 256)
	defer rows.Close()
	for left := group.NumRows(); left > 0; {
		n, err := rows.ReadRows(some)
		if err != nil && !errors.Is(err, io.EOF) || n == 0 {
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

// Hashes returns one for each row of a file, in order of size. Within a process, rows
// have the same if they have the same values, in columns of the same names and types.
func Hashes(file *os.File) (hashes []uint64, err error) {
	var columns []string
	var hash maphash.Hash
	hash.SetSeed(rowSeed)
	err = eachRow(file, func(schema *parquet.Schema) {
		for _, path := range schema.Columns() {
			leaf, _ := schema.Lookup(path...)
			columns = append(columns, fmt.Sprint(path, leaf.Node.Type()))
		}
	}, func(row parquet.Row) error {
		var sum uint64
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

// Rewrite returns a copy of a file that Export wrote, with other columns. Each takes the values of the one
// with its name. For every row, edit says whether it stays, and gives the text of any column that is new.
func Rewrite(from *File, columns []Column, edit func() (stays bool, added []byte, err error)) (*File, error) {
	temp, err := tempfile.New()
	if err != nil {
		return nil, err
	}
	to, w := &File{File: temp}, newWriter(temp, columns)
	var sources []int
	err = eachRow(from.File, func(schema *parquet.Schema) {
		for _, c := range columns {
			sources = append(sources, slices.IndexFunc(schema.Fields(), func(f parquet.Field) bool { return f.Name() == c.Name }))
		}
	}, func(row parquet.Row) error {
		stays, added, err := edit()
		if err != nil || !stays {
			return err
		}
		for i, source := range sources {
			switch {
			case source >= 0:
				w.set(i, row[source])
			case added != nil:
				w.set(i, parquet.ByteArrayValue(added))
			default:
				w.set(i, parquet.NullValue())
			}
		}
		to.Rows++
		return w.endRow()
	})
	if err == nil {
		err = w.out.Close()
	}
	if err != nil {
		return nil, errors.Join(err, temp.Close())
	}
	return to, nil
}

// Names returns those of a file's columns.
func Names(file *os.File) (names []string, err error) {
	enough := errors.New("enough")
	err = eachRow(file, func(schema *parquet.Schema) {
		for _, field := range schema.Fields() {
			names = append(names, field.Name())
		}
	}, func(parquet.Row) error { return enough })
	if errors.Is(err, enough) {
		err = nil
	}
	return names, err
}

// Without returns a copy of a file, whatever its columns, that lacks the rows with some numbers from 1.
func Without(from *os.File, numbers map[int64]bool) (*File, error) {
	temp, err := tempfile.New()
	if err != nil {
		return nil, err
	}
	to := &File{File: temp}
	var out *parquet.GenericWriter[parquet.Row]
	var number int64
	err = eachRow(from, func(schema *parquet.Schema) { out = writerOf(temp, schema) }, func(row parquet.Row) error {
		if number++; numbers[number] {
			return nil
		}
		to.Rows++
		_, err := out.WriteRows([]parquet.Row{row})
		return err
	})
	if err == nil {
		err = out.Close()
	}
	if err != nil {
		return nil, errors.Join(err, temp.Close())
	}
	return to, nil
}
