package pgparquet

import (
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// groupBytes bounds a row group, which stays in memory until it is complete.
const groupBytes = 32 << 20

// writer turns rows in PostgreSQL's binary format into Parquet.
type writer struct {
	out      *parquet.GenericWriter[parquet.Row]
	columns  []Column
	row      parquet.Row
	buffered int // bytes in the open row group, before compression
}

func newWriter(file io.Writer, columns []Column) *writer {
	return &writer{out: writerOf(file, schemaOf(columns)), columns: columns, row: make(parquet.Row, len(columns))}
}

func writerOf(file io.Writer, schema *parquet.Schema) *parquet.GenericWriter[parquet.Row] {
	// The first page format and plain encoding are what every reader knows.
	// SkipPageBounds would keep long values out of the footer, but it leaves false
	// bounds in the page index, by which readers skip rows.
	return parquet.NewGenericWriter[parquet.Row](file, schema, parquet.Compression(&parquet.Zstd),
		parquet.DataPageVersion(1), parquet.DefaultEncoding(&parquet.Plain), parquet.DataPageStatistics(false))
}

func (w *writer) write(fields [][]byte) error {
	for i, field := range fields {
		if field == nil {
			w.set(i, parquet.NullValue())
			continue
		}
		value, err := w.columns[i].Type.convert(field)
		if err != nil {
			return fmt.Errorf("column %s: %w", w.columns[i].Name, err)
		}
		w.set(i, value)
	}
	return w.endRow()
}

// set gives a column of the next row its value. Parquet's definition level is 0 for null, and else 1.
func (w *writer) set(column int, value parquet.Value) {
	w.buffered += 8
	if value.IsNull() {
		w.row[column] = value.Level(0, 0, column)
		return
	}
	if value.Kind() == parquet.ByteArray {
		w.buffered += len(value.ByteArray())
	}
	w.row[column] = value.Level(0, 1, column)
}

func (w *writer) endRow() error {
	if _, err := w.out.WriteRows([]parquet.Row{w.row}); err != nil {
		return err
	}
	if w.buffered < groupBytes {
		return nil
	}
	w.buffered = 0
	return w.out.Flush()
}

func schemaOf(columns []Column) *parquet.Schema {
	root := orderedGroup{Group: parquet.Group{}, position: map[string]int{}}
	for i, c := range columns {
		root.Group[c.Name] = parquet.Optional(c.Type.node)
		root.position[c.Name] = i
	}
	return parquet.NewSchema("schema", root)
}

// orderedGroup keeps the order of its columns, which a parquet.Group sorts by name.
type orderedGroup struct {
	parquet.Group
	position map[string]int
}

func (g orderedGroup) Fields() []parquet.Field {
	fields := g.Group.Fields()
	slices.SortFunc(fields, func(a, b parquet.Field) int { return g.position[a.Name()] - g.position[b.Name()] })
	return fields
}
