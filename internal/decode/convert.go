package decode

import (
	"errors"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/value"
)

// Converter gives the texts that an added column has of one file the type that it is now declared with.
// It is shown them all before it converts any, as they may settle the decimal mark or the order of dates.
type Converter struct {
	decoder   *decoder
	column    *column
	concluded bool
}

// NewConverter is for the file at path.
func NewConverter(table *config.Table, path, name string) *Converter {
	source := *table.SourceOf(path)
	source.Columns = source.Columns[source.Index(name):][:1]
	source.Unstored, source.Day, source.Read.Each = nil, "", ""
	d := newDecoder(&source, File{}, nil)
	return &Converter{decoder: d, column: &d.columns[0]}
}

// Observe shows it a text.
func (c *Converter) Observe(text []byte) {
	if cell := value.TextCell(text); !c.column.encoder.Settled() && !c.decoder.isNull(c.column, &cell) {
		c.column.encoder.Observe(&cell)
	}
}

// Convert returns the binary form of a text, or nil for null.
func (c *Converter) Convert(text []byte) ([]byte, error) {
	if !c.concluded && !c.column.encoder.Settled() {
		c.column.encoder.Conclude()
	}
	c.concluded = true
	cell := value.TextCell(text)
	if c.decoder.isNull(c.column, &cell) {
		return nil, nil
	}
	data, err := c.column.encoder.Append(nil, &cell)
	if err != nil {
		return nil, errors.New(c.column.explain(&cell, err))
	}
	return data[lengthSize:], nil
}
