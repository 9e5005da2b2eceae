// Package parquet reads Parquet files, and only the columns that are needed.
package parquet

import (
	"cmp"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/logical"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// maxLeaves bounds the fields that are read side by side, each with buffers of its own.
const maxLeaves = 10_000

// reader reads the needed columns of a Parquet file side by side.
type reader struct {
	footer   footer
	decoders *parquet.File
	pages    pageSource
	size     int64
	fetcher  *fetcher // nil when the whole file is at hand
	fields   []field
	leaves   []*leaf
	group    int   // the next row group
	left     int64 // rows in the present one
	nested   []byte
	record   record.Record
}

// field is a needed top-level column.
type field struct {
	position int
	flat     *leaf // nil if it is nested
	node     *node
}

// Open reads a file of which content is the stream.
func Open(in *input.Input, content input.Content, options record.Options) (*record.Reader, error) {
	whole, size, err := randomAccess(in, content)
	if err != nil {
		return nil, err
	}
	return open(in, whole, size, options)
}

// OpenLarge saves starting to stream a file that is best read in ranges. It
// returns nil unless the file is large, and both its name and its end say that it is Parquet.
func OpenLarge(in *input.Input, options record.Options) (*record.Reader, error) {
	isNamed := strings.EqualFold(path.Ext(in.Path), ".parquet") && (options.Format == "" || options.Format == "parquet")
	if in.IsMember() || in.Size <= wholeParquet || !isNamed {
		return nil, nil
	}
	ranges := newFetcher(in.File)
	end := make([]byte, len(Magic))
	if _, err := ranges.ReadAt(end, in.Size-int64(len(end))); err != nil || string(end) != Magic {
		return nil, err
	}
	return open(in, ranges, in.Size, options)
}

func open(in *input.Input, content io.ReaderAt, size int64, options record.Options) (_ *record.Reader, err error) {
	defer record.RecoverPanic("Parquet", &err)
	limit := max(freePages, pagesRatio*in.Size)
	p := &reader{size: size, pages: pageSource{file: in.File, content: content, limit: limit}}
	p.fetcher, _ = content.(*fetcher)
	if p.footer, err = readFooter(in.File, content, size); err == nil {
		p.decoders, err = p.footer.decoders()
	}
	if err != nil {
		return nil, corrupt(0, "", err)
	}
	in.OnRelease(p.closePages)
	if err := p.chooseFields(options); err != nil {
		return nil, err
	}
	// Any number of a list's elements may name one long text in the dictionary.
	if slices.ContainsFunc(p.fields, func(f field) bool { return f.flat == nil }) {
		err = in.ReserveRecord()
	}
	return &record.Reader{Header: p.record.Header, Next: p.next}, err
}

func corrupt(line int64, column string, err error) error {
	return record.Corrupt("Parquet file", line, column, err)
}

func (p *reader) chooseFields(options record.Options) error {
	columns := p.decoders.Root().Columns()
	if len(columns) > record.MaxColumns {
		return record.ErrorAt(0, record.TooWide)
	}
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name()
	}
	var needed []bool
	p.record, needed = record.FromSchema(names, options)
	elements := p.footer.leaves()
	for i, column := range columns {
		if !needed[i] {
			continue
		}
		n, err := newNode(column, 1)
		if err != nil {
			return err
		}
		for _, l := range n.leaves {
			l.convert = logical.OfField(l.column.Type(), elements[l.column.Index()])
		}
		chosen := field{position: i, node: n}
		if column.Leaf() && !column.Repeated() {
			chosen.flat = n.leaves[0]
		}
		p.fields = append(p.fields, chosen)
		p.leaves = append(p.leaves, n.leaves...)
	}
	if len(p.leaves) > maxLeaves {
		return overLimit("has more than the limit of 10,000 fields within the columns to be read")
	}
	return nil
}

func (p *reader) next() (_ *record.Record, err error) {
	defer record.RecoverPanic("Parquet", &err)
	for p.left == 0 {
		if err := p.nextGroup(); err != nil {
			return nil, err
		}
	}
	r := &p.record
	r.Line++
	p.left--
	p.nested = p.nested[:0]
	size := 0
	for _, f := range p.fields {
		cell := &r.Cells[f.position]
		if f.flat != nil {
			err = f.flat.take(cell)
		} else {
			err = p.takeNested(f.node, cell)
		}
		size += len(cell.Bytes)
		if size > record.MaxBytes || err != nil && errors.Is(err, errHugeValue) {
			return nil, record.ErrorAt(r.Line, record.TooLong)
		}
		if err != nil {
			return nil, corrupt(r.Line, r.Header.Labels[f.position], err)
		}
	}
	return r, nil
}

func (p *reader) takeNested(n *node, cell *value.Cell) (err error) {
	start := len(p.nested)
	if p.nested, err = n.appendJSON(p.nested); err == nil {
		*cell = value.JSONCell(p.nested[start:])
	}
	return err
}

// nextGroup moves to the next row group. It first checks that each column has ended with the
// rows of the last one, since a damaged file can run short or long without any error.
func (p *reader) nextGroup() error {
	for _, l := range p.leaves {
		if l.pages == nil {
			continue
		}
		if _, err := l.peek(); !errors.Is(err, errNoValue) {
			return corrupt(p.record.Line, l.name, errors.Join(err, errors.New("the column does not end with its rows")))
		}
	}
	p.closePages()
	if p.group == len(p.footer.RowGroups) {
		return io.EOF
	}
	group := p.footer.RowGroups[p.group]
	p.group++
	p.left = group.NumRows
	if p.left == 0 { // its pages may not exist
		return nil
	}
	return p.openPages(group)
}

func (p *reader) openPages(group rowGroup) error {
	ranges := make([]byteRange, len(p.leaves))
	decoders := p.decoders.RowGroups()[0].ColumnChunks()
	for i, l := range p.leaves {
		c := group.Columns[l.column.Index()].Chunk
		if c.Codec == format.LZO || c.Codec == format.Lz4 {
			return &record.Error{Column: l.name, Reason: "the column is compressed with " + c.Codec.String() + ", which cannot be read; export with snappy, zstd or gzip"}
		}
		start := cmp.Or(c.DictionaryPageOffset, c.DataPageOffset)
		end := start + c.TotalCompressedSize
		if start < 0 || end < start || start > p.size {
			return corrupt(0, l.name, errors.New("the column lies outside the file"))
		}
		ranges[i] = byteRange{start, min(end, p.size)}
		l.stream = &pageStream{pageSource: &p.pages, column: l.column, codec: c.Codec, unread: ranges[i]}
		l.pages = decoders[l.column.Index()].(*parquet.FileColumnChunk).PagesFrom(l.stream)
	}
	if p.fetcher != nil {
		p.fetcher.plan(ranges)
	}
	return nil
}

func (p *reader) closePages() {
	for _, l := range p.leaves {
		l.close()
	}
}
