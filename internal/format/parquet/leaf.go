package parquet

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/orderly/orderly/internal/format/logical"
	"github.com/orderly/orderly/internal/value"
)

// leafBatch is how many values of a column are decoded at a time.
const leafBatch = 128

var errNoValue = errors.New("the column has fewer values than rows")

// leaf is a cursor on the values of one Parquet column.
type leaf struct {
	name    string
	column  *parquet.Column
	convert logical.Converter

	stream *pageStream
	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader
	batch  []parquet.Value
	next   int
}

// take moves the next value into cell, which is valid until the next call.
func (l *leaf) take(cell *value.Cell) error {
	if l.next == len(l.batch) {
		if err := l.refill(); err != nil {
			return err
		}
	}
	v := &l.batch[l.next]
	l.next++
	if v.IsNull() {
		*cell = value.Cell{}
	} else {
		l.convert(v, cell)
	}
	return nil
}

func (l *leaf) peek() (*parquet.Value, error) {
	if l.next == len(l.batch) {
		if err := l.refill(); err != nil {
			return nil, err
		}
	}
	return &l.batch[l.next], nil
}

func (l *leaf) refill() error {
	if l.batch == nil {
		l.batch = make([]parquet.Value, 0, leafBatch)
	}
	for {
		if l.values != nil {
			n, err := l.values.ReadValues(l.batch[:leafBatch])
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			l.batch, l.next = l.batch[:n], 0
			if n > 0 {
				return nil
			}
		}
		l.releasePage()
		page, err := l.pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return errNoValue
		}
		if err != nil {
			return err
		}
		l.page, l.values = page, page.Values()
	}
}

func (l *leaf) releasePage() {
	parquet.Release(l.page)
	l.page, l.values = nil, nil
	l.batch, l.next = l.batch[:0], 0
}

func (l *leaf) close() {
	l.releasePage()
	if l.pages != nil {
		_ = l.pages.Close() // it only returns buffers
		l.stream.close()
		l.pages = nil
	}
}
