package table

import (
	"bytes"
	"context"
	"encoding/binary"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/orderly/orderly/internal/calendar"
)

// Millions of rows pass between the worker and the database, so they stay in
// PostgreSQL's binary form, and are not boxed value by value.

var (
	copyHeader  = []byte("PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00")
	copyTrailer = []byte{0xff, 0xff}
)

// CopyBytes is how much is gathered before it is sent.
const CopyBytes = 4 << 20

// Fields is a row in binary form, with nil for null. One that a query yields is valid only until the next.
type Fields [][]byte

// Int8 returns a bigint.
func (f Fields) Int8(i int) int64 { return int64(binary.BigEndian.Uint64(f[i])) }

// Int4 returns an integer.
func (f Fields) Int4(i int) int32 { return int32(binary.BigEndian.Uint32(f[i])) }

// Day returns a date.
func (f Fields) Day(i int) calendar.Day { return calendar.Day(f.Int4(i)) }

// Bool returns a boolean.
func (f Fields) Bool(i int) bool { return f[i][0] != 0 }

// TID returns a ctid.
func (f Fields) TID(i int) pgtype.TID {
	return pgtype.TID{BlockNumber: binary.BigEndian.Uint32(f[i]), OffsetNumber: binary.BigEndian.Uint16(f[i][4:]), Valid: true}
}

// Clone returns a row that stays valid.
func (f Fields) Clone() Fields {
	clone := make(Fields, len(f))
	for i := range f {
		clone[i] = bytes.Clone(f[i])
	}
	return clone
}

// Split points the fields into a row in COPY's binary form, where each value follows its length.
func (f Fields) Split(data []byte) {
	for i := range f {
		length := int32(binary.BigEndian.Uint32(data))
		data = data[4:]
		if length < 0 {
			f[i] = nil
			continue
		}
		f[i], data = data[:length], data[length:]
	}
}

// Tuples are rows to send by COPY. Each method appends to them.
type Tuples []byte

// Row starts a row of so many fields.
func (b Tuples) Row(fields int) Tuples { return binary.BigEndian.AppendUint16(b, uint16(fields)) }

// Null appends a null.
func (b Tuples) Null() Tuples { return append(b, 0xff, 0xff, 0xff, 0xff) }

// Int8 appends a bigint.
func (b Tuples) Int8(n int64) Tuples {
	return binary.BigEndian.AppendUint64(append(b, 0, 0, 0, 8), uint64(n))
}

// Int4 appends an integer.
func (b Tuples) Int4(n int32) Tuples {
	return binary.BigEndian.AppendUint32(append(b, 0, 0, 0, 4), uint32(n))
}

// Day appends a date.
func (b Tuples) Day(day calendar.Day) Tuples { return b.Int4(int32(day)) }

// Bool appends a boolean.
func (b Tuples) Bool(value bool) Tuples {
	if value {
		return append(b, 0, 0, 0, 1, 1)
	}
	return append(b, 0, 0, 0, 1, 0)
}

// Text appends a text.
func (b Tuples) Text(text string) Tuples {
	return append(binary.BigEndian.AppendUint32(b, uint32(len(text))), text...)
}

// Bytes appends a value that is already encoded, or null for nil.
func (b Tuples) Bytes(value []byte) Tuples {
	if value == nil {
		return b.Null()
	}
	return append(binary.BigEndian.AppendUint32(b, uint32(len(value))), value...)
}

// Copy sends rows by the named COPY statement.
func (t Table) Copy(ctx context.Context, name string, rows ...[]byte) error {
	data := net.Buffers(slices.Concat([][]byte{copyHeader}, rows, [][]byte{copyTrailer}))
	_, err := t.Tx.Conn().PgConn().CopyFrom(ctx, &data, t.SQL(name))
	return err
}

// Sink gathers rows for a COPY statement.
type Sink struct {
	Tuples
	table     Table
	statement string
}

// Sink returns an empty sink.
func (t Table) Sink(statement string) *Sink { return &Sink{table: t, statement: statement} }

// Spill sends the rows that have been gathered, once they take CopyBytes or more.
func (s *Sink) Spill(ctx context.Context) error {
	if len(s.Tuples) < CopyBytes {
		return nil
	}
	return s.Flush(ctx)
}

// Flush sends the rows.
func (s *Sink) Flush(ctx context.Context) error {
	if len(s.Tuples) == 0 {
		return nil
	}
	rows := s.Tuples
	s.Tuples = s.Tuples[:0]
	return s.table.Copy(ctx, s.statement, rows)
}
