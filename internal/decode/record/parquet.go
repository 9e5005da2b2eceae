package record

import (
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/orderly/orderly/internal/decode/value"
)

// parquetReader reads the needed columns of a Parquet file side by side.
type parquetReader struct {
	file    *parquet.File
	fetcher *fetcher // nil when the whole file is at hand
	fields  []field
	leaves  []*leaf
	group   int   // the next row group
	left    int64 // rows in the present one
	nested  []byte
	record  Record
}

// field is a needed top-level column.
type field struct {
	position int
	flat     *leaf // nil if it is nested
	node     *node
}

func (r *Reader) startParquet(content io.ReaderAt, size int64, options Options) (err error) {
	defer shield("Parquet", &err)
	p := &parquetReader{}
	p.fetcher, _ = content.(*fetcher)
	p.file, err = openParquet(content, size)
	if err != nil {
		return corruptParquet(0, "", err)
	}
	r.onClose(p.closePages)
	if err := p.chooseFields(options); err != nil {
		return err
	}
	r.Header, r.Next = p.record.Header, p.next
	return nil
}

func corruptParquet(line int64, column string, err error) error {
	return &Error{Line: line, Column: column, Reason: "the Parquet file is truncated or corrupt: " + err.Error()}
}

func (p *parquetReader) chooseFields(options Options) error {
	columns := p.file.Root().Columns()
	if len(columns) > maxColumns {
		return errorAt(0, tooWide)
	}
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name()
	}
	p.record = Record{Header: newHeader(0, names), Cells: make([]value.Cell, len(names))}
	p.record.Header.Nested = true
	needed := slices.Repeat([]bool{true}, len(names))
	if options.Needs != nil {
		needed = options.Needs(p.record.Header)
		p.record.Fetched = needed
	}
	for i, column := range columns {
		if !needed[i] {
			continue
		}
		n, err := newNode(column, 1)
		if err != nil {
			return err
		}
		chosen := field{position: i, node: n}
		if column.Leaf() && !column.Repeated() {
			chosen.flat = n.leaves[0]
		}
		p.fields, p.leaves = append(p.fields, chosen), append(p.leaves, n.leaves...)
	}
	return nil
}

func (p *parquetReader) next() (_ *Record, err error) {
	defer shield("Parquet", &err)
	for p.left == 0 {
		if err := p.nextGroup(); err != nil {
			return nil, err
		}
	}
	r := &p.record
	r.Line, p.left, p.nested = r.Line+1, p.left-1, p.nested[:0]
	size := 0
	for _, f := range p.fields {
		cell := &r.Cells[f.position]
		if f.flat != nil {
			err = f.flat.take(cell)
		} else {
			err = p.takeNested(f.node, cell)
		}
		if size += len(cell.Bytes); size > maxRecord || err != nil && errors.Is(err, errHugeValue) {
			return nil, errorAt(r.Line, tooLong)
		}
		if err != nil {
			return nil, corruptParquet(r.Line, r.Header.Labels[f.position], err)
		}
	}
	return r, nil
}

func (p *parquetReader) takeNested(n *node, cell *value.Cell) (err error) {
	start := len(p.nested)
	if p.nested, err = n.appendJSON(p.nested); err == nil {
		*cell = value.JSONCell(p.nested[start:])
	}
	return err
}

// nextGroup also checks the counts, since a damaged file can run short or long
// without any error.
func (p *parquetReader) nextGroup() error {
	for _, l := range p.leaves {
		if l.pages == nil {
			continue
		}
		if _, err := l.peek(); !errors.Is(err, errNoValue) {
			return corruptParquet(p.record.Line, l.name, errors.Join(err, errors.New("the column does not end with its rows")))
		}
	}
	p.closePages()
	groups := p.file.RowGroups()
	if p.group == len(groups) {
		if p.record.Line != p.file.NumRows() {
			return corruptParquet(0, "", errors.New("its row counts disagree"))
		}
		return io.EOF
	}
	group, metadata := groups[p.group], &p.file.Metadata().RowGroups[p.group]
	p.group, p.left = p.group+1, group.NumRows()
	if p.left < 0 || p.left > p.file.NumRows()-p.record.Line {
		return corruptParquet(0, "", errors.New("its row counts disagree"))
	}
	if p.left == 0 { // its pages may not exist
		return nil
	}
	return p.openPages(group, metadata)
}

func (p *parquetReader) openPages(group parquet.RowGroup, metadata *format.RowGroup) error {
	chunks := make([]span, len(p.leaves))
	for i, l := range p.leaves {
		m := &metadata.Columns[l.index].MetaData
		if m.Codec == format.LZO || m.Codec == format.Lz4 {
			return &Error{Column: l.name, Reason: "the column is compressed with " + m.Codec.String() + ", which cannot be read; export with snappy, zstd or gzip"}
		}
		start := m.DataPageOffset
		if m.DictionaryPageOffset != 0 {
			start = m.DictionaryPageOffset
		}
		if chunks[i] = (span{start, start + m.TotalCompressedSize}); start < 0 || chunks[i].end < start || start > p.file.Size() {
			return corruptParquet(0, l.name, errors.New("the column lies outside the file"))
		}
	}
	if p.fetcher != nil {
		p.fetcher.plan(chunks)
	}
	for _, l := range p.leaves {
		l.pages = group.ColumnChunks()[l.index].Pages()
	}
	return nil
}

func (p *parquetReader) closePages() {
	for _, l := range p.leaves {
		l.close()
	}
}
