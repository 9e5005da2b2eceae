package decode

import (
	"fmt"

	"github.com/orderly/orderly/internal/config"
)

// PostgreSQL would refuse a whole COPY, or an index, for one row past these.
const (
	maxKey = 2500 // bytes, of the 2,704 in an index entry

	// maxRow is what a page of 8 KiB leaves for the declared columns, beside
	// its own header, the row's, and the columns that orderly adds.
	maxRow = 8000
	// TOAST may move a value longer than inlineBytes out of the row, and leave a pointer to it.
	inlineBytes  = 23
	pointerBytes = 18
)

// checkSize makes a fault of a key or a row that PostgreSQL could not store.
func (d *decoder) checkSize(row *Row) {
	if len(row.Data) <= maxKey {
		return
	}
	d.checkKeySize(row)
	d.checkRowSize(row)
}

// checkKeySize blames a key that is too long on its longest column.
func (d *decoder) checkKeySize(row *Row) {
	var key, longest int
	for n, name := range d.table.Key {
		i := d.table.Index(name)
		key += len(row.Field(i))
		if n == 0 || len(row.Field(i)) > len(row.Field(longest)) {
			longest = i
		}
	}
	if key > maxKey {
		row.replace(longest, []byte(nullField))
		row.Faults = append(row.Faults, Fault{Column: d.columns[longest].Name, Message: fmt.Sprintf("makes a key of %d bytes, over the limit of %d for an index", key, maxKey)})
	}
}

// checkRowSize leaves a row that is too wide only its key.
func (d *decoder) checkRowSize(row *Row) {
	width := d.storedWidth(row)
	if width <= maxRow {
		return
	}
	for i := range d.columns {
		if !d.columns[i].isKey {
			row.replace(i, []byte(nullField))
		}
	}
	row.Ragged = true
	row.HasDay = false
	row.Faults = []Fault{{Column: "row_size", Message: fmt.Sprintf(
		"the row's values take %d bytes in a PostgreSQL page, over the limit of %d: declare fewer columns", width, maxRow)}}
}

// storedWidth returns how little of a page the row can be made to take.
func (d *decoder) storedWidth(row *Row) (width int) {
	for i := range d.staged {
		field := row.Field(i)
		size := len(field)
		switch kind := d.columns[i].Type.Kind; {
		case field == nil || kind == config.UUID:
		case kind == config.Text || kind == config.JSONB || kind == config.Numeric:
			if kind == config.Numeric {
				size -= 6 // it is stored with a shorter header than it is sent with
			}
			if size > inlineBytes {
				size = pointerBytes
			} else {
				size++ // for its length
			}
		default:
			width += (size - width%size) % size // padding, as a value of fixed size is aligned to that size
		}
		width += size
	}
	return width
}
