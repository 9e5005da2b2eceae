package pgparquet

import (
	"os"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// Rewrite returns a copy of a file that Export wrote, with other columns. Each takes
// its values from the old column of the same name. edit is called once for each row:
// it says whether the row stays, and gives the text of any new column, or nil for null.
func Rewrite(from *File, columns []Column, edit func() (stays bool, added []byte, err error)) (*File, error) {
	var positions []int // of each column in the old file; negative for a new one
	findColumns := func(schema *parquet.Schema) {
		for _, c := range columns {
			position := slices.IndexFunc(schema.Fields(), func(f parquet.Field) bool { return f.Name() == c.Name })
			positions = append(positions, position)
		}
	}
	return create(func(to *File) error {
		w := newWriter(to.File, columns)
		err := eachRow(from.File, findColumns, func(row parquet.Row) error {
			stays, added, err := edit()
			if err != nil || !stays {
				return err
			}
			for i, position := range positions {
				switch {
				case position >= 0:
					w.set(i, row[position])
				case added != nil:
					w.set(i, parquet.ByteArrayValue(added))
				default:
					w.set(i, parquet.NullValue())
				}
			}
			to.Rows++
			return w.endRow()
		})
		if err != nil {
			return err
		}
		return w.out.Close()
	})
}

// Without returns a copy of a file, whatever its columns, that lacks the rows
// with these numbers. The first row has number 1.
func Without(from *os.File, numbers map[int64]bool) (*File, error) {
	return create(func(to *File) error {
		var out *parquet.GenericWriter[parquet.Row]
		startCopy := func(schema *parquet.Schema) { out = writerOf(to.File, schema) }
		var number int64
		err := eachRow(from, startCopy, func(row parquet.Row) error {
			number++
			if numbers[number] {
				return nil
			}
			to.Rows++
			_, err := out.WriteRows([]parquet.Row{row})
			return err
		})
		if err != nil {
			return err
		}
		return out.Close()
	})
}
