package decode

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/value"
)

// Rows wait for their computed columns until there are so many, or so many bytes of them.
const (
	waitingRows  = 4096
	waitingBytes = 512 << 10
)

// Compute evaluates a column's `sql` for some rows. inputs are in the order of Table.Inputs. Each input,
// and the values that are returned, has one field of binary COPY for each row. If the `sql` fails for
// a row, failures has the error under the row's index, and the row's field in values means nothing.
type Compute func(column config.Column, rows int, inputs [][]byte) (values []byte, failures map[int]error, err error)

// Recognize looks a row up among the stored ones. It is given each good row while the columns of config.Table.Late are still null.
type Recognize func(*Row) Recognition

// Recognition is what Recognize says of a row.
type Recognition struct {
	Stored bool     // the row is stored already, so its late columns stay null
	Digest [16]byte // is passed on with the row, for the caller's own use
}

// computer queues rows, so that the database computes many at a time.
type computer struct {
	early, late []computedColumn // those computed before Recognize is asked, and after
	rows        []Row            // the queue; those beyond its length keep their buffers for reuse
	bytes       int              // of the queued rows

	// The arguments of one call of Compute.
	inputs [][]byte
	chosen []*Row
}

type computedColumn struct {
	index  int
	inputs []int
}

// newComputer returns nil if the table computes nothing.
func newComputer(d *decoder) (c *computer) {
	late := d.table.Late()
	for _, column := range d.table.Computed() {
		computed := computedColumn{index: d.index(column.Name)}
		for _, input := range d.table.Inputs(column) {
			computed.inputs = append(computed.inputs, d.index(input.Name))
		}
		if c == nil {
			c = &computer{}
		}
		if slices.ContainsFunc(late, func(l config.Column) bool { return l.Name == column.Name }) {
			c.late = append(c.late, computed)
		} else {
			c.early = append(c.early, computed)
		}
	}
	return c
}

// enqueue keeps a copy of the row, and reports whether enough are waiting.
func (c *computer) enqueue(row *Row) (full bool) {
	c.rows = slices.Grow(c.rows, 1)[:len(c.rows)+1]
	queued := &c.rows[len(c.rows)-1]
	data, starts, faults := queued.Data, queued.starts, queued.Faults // the buffers of the row that had this place before
	if cap(data) > 4*len(row.Data)+256 {
		data = nil // the buffer of a huge row is not worth keeping
	}
	data = append(data[:0], row.Data...)
	starts = append(starts[:0], row.starts...)
	faults = append(faults[:0], row.Faults...)
	*queued = *row
	queued.Data, queued.starts, queued.Faults = data, starts, faults
	queued.record = nil
	c.bytes += len(row.Data)
	return len(c.rows) == waitingRows || c.bytes >= waitingBytes
}

func (c *computer) rowsAndWrittenCopies(yield func(*Row) bool) {
	for i := range c.rows {
		for row := &c.rows[i]; row != nil; row = row.written {
			if !yield(row) {
				return
			}
		}
	}
}

// flush computes the rows that wait, and passes them on.
func (d *decoder) flush(visit func(*Row) error) error {
	c := d.computer
	if c == nil {
		return nil
	}
	if err := d.computeAll(c.early); err != nil {
		return err
	}
	if !d.recognizesAtOnce() {
		for i := range c.rows {
			d.recognize(&c.rows[i])
		}
	}
	if err := d.computeAll(c.late); err != nil {
		return err
	}
	for i := range c.rows {
		if err := d.finish(&c.rows[i], visit); err != nil {
			return err
		}
	}
	c.rows = c.rows[:0]
	c.bytes = 0
	return nil
}

// recognizesAtOnce reports whether a row that is stored may go ahead of those that
// wait for their late columns. The rows of one order have to stay together.
func (d *decoder) recognizesAtOnce() bool {
	return len(d.computer.early) == 0 && !d.table.ManyRowsPerKey && d.source != nil
}

// isStored reports whether a row that has just been read has no need to wait.
func (d *decoder) isStored(row *Row) bool {
	if d.recognizesAtOnce() {
		d.recognize(row)
	}
	return row.Stored
}

// recognize asks whether a row is stored already. It leaves out a row with a fault, a fix or a copy
// as written, since its late columns may not follow from its other values.
func (d *decoder) recognize(row *Row) {
	isPlain := len(row.Faults) == 0 && len(row.fixed) == 0 && row.written == nil
	if !isPlain || d.file.Recognize == nil {
		return
	}
	if !d.table.HasDay() {
		row.Day = calendar.Undated
	} else if field := row.Field(d.day.column); field != nil {
		row.Day = d.day.of(field)
	} else {
		return
	}
	row.Recognition = d.file.Recognize(row)
}

func (d *decoder) computeAll(columns []computedColumn) error {
	for _, column := range columns {
		if err := d.compute(column); err != nil {
			return err
		}
	}
	return nil
}

// compute gives the queued rows their values in one column.
func (d *decoder) compute(computed computedColumn) error {
	c := d.computer
	d.gatherInputs(computed)
	if len(c.chosen) == 0 {
		return nil
	}
	values, failures, err := d.file.Compute(*d.columns[computed.index].Column, len(c.chosen), c.inputs)
	if err != nil {
		return err
	}
	for i, row := range c.chosen {
		length := max(int32(binary.BigEndian.Uint32(values)), 0) // a null has -1
		field := values[:lengthSize+length]
		values = values[len(field):]
		d.setComputed(row, computed.index, field, failures[i])
	}
	return nil
}

// gatherInputs chooses the queued rows for which a column is to be computed, and collects their inputs.
func (d *decoder) gatherInputs(computed computedColumn) {
	c := d.computer
	column := &d.columns[computed.index]
	c.chosen = c.chosen[:0]
	c.inputs = slices.Grow(c.inputs[:0], len(computed.inputs))[:len(computed.inputs)]
	for k := range c.inputs {
		c.inputs[k] = c.inputs[k][:0]
	}
	for row := range c.rowsAndWrittenCopies {
		if row.Stored || row.fixed[computed.index] != nil {
			continue
		}
		lacksFields := row.Ragged && !column.inKey
		lacksElement := row.noElement && column.varies
		if lacksFields || lacksElement || d.lacksAny(row, computed.inputs) {
			row.uncomputed = append(row.uncomputed, computed.index)
			continue
		}
		c.chosen = append(c.chosen, row)
		for k, input := range computed.inputs {
			c.inputs[k] = append(c.inputs[k], row.whole(input)...)
		}
	}
}

// setComputed gives a row the field that the `sql` of column i returned, or else a fault.
func (d *decoder) setComputed(row *Row, i int, field []byte, failure error) {
	column := &d.columns[i]
	content := field[lengthSize:]
	switch {
	case failure != nil:
		row.Faults = append(row.Faults, Fault{Column: column.Name, Message: "its `sql` failed: " + pg.Message(d.safeToShow(failure))})
	case string(field) == nullField || column.isTextKey() && len(value.SpellKey(content)) == 0:
		if column.Required {
			row.Faults = append(row.Faults, blankFault(column))
		}
	case !isFinite(column.Type.Kind, content):
		row.Faults = append(row.Faults, Fault{Column: column.Name, Message: "its `sql` gave infinity or NaN"})
	default:
		row.replace(i, field)
		if column.isTextKey() {
			d.spellComputedKey(row, i)
		}
	}
}

// lacksAny reports whether one of the columns is null only because its value could not be had.
func (d *decoder) lacksAny(row *Row, columns []int) bool {
	return len(row.Faults) > 0 && slices.ContainsFunc(columns, func(i int) bool {
		return slices.Contains(row.uncomputed, i) ||
			slices.ContainsFunc(row.Faults, func(fault Fault) bool { return !fault.Blank && fault.Column == d.columns[i].Name })
	})
}

// isFinite is false for the values that SQL can make and no file can give.
func isFinite(kind config.Kind, value []byte) bool {
	switch kind {
	case config.Numeric:
		return value[4]&0x80 == 0 // NaN and infinity set the high bit of the sign word
	case config.Date:
		n := int32(binary.BigEndian.Uint32(value))
		return n != math.MaxInt32 && n != math.MinInt32
	case config.Timestamp, config.Timestamptz:
		n := int64(binary.BigEndian.Uint64(value))
		return n != math.MaxInt64 && n != math.MinInt64
	default:
		return true
	}
}
