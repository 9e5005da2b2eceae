package decode

import (
	"errors"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/value"
)

// Converter converts the texts that one file gave an added column to the type that the column is now declared with.
// Observe must be given all the texts before Convert gets any, as they may settle the decimal mark or the order of dates.
type Converter struct {
	decoder   *decoder
	column    *column
	concluded bool
}

// NewConverter returns a converter for the named column of the file at path.
func NewConverter(table *config.Table, path, name string) *Converter {
	source := *table.SourceOf(path)
	i := source.Index(name)
	source.Columns = source.Columns[i : i+1]
	source.Unstored = nil
	source.Day = ""
	source.Read.Each = ""
	d := newDecoder(&source, File{}, nil)
	return &Converter{decoder: d, column: &d.columns[0]}
}

// Observe lets a text settle the column's decimal mark or order of dates.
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
