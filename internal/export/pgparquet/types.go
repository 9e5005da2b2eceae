package pgparquet

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go"

	"github.com/orderly/orderly/internal/config"
)

// PostgreSQL counts from 2000-01-01, and Parquet from 1970-01-01.
const (
	epochDays   = 10957
	epochMicros = epochDays * 24 * 60 * 60 * 1_000_000
)

// Type is a way to store a column.
type Type struct {
	wire    string // the PostgreSQL type whose binary format convert reads
	node    parquet.Node
	convert func([]byte) (parquet.Value, error)
}

// The types that need no parameters.
var (
	Text        = Type{"text", parquet.String(), toBytes}
	JSON        = Type{"text", parquet.JSON(), toBytes}
	Boolean     = Type{"boolean", parquet.Leaf(parquet.BooleanType), toBoolean}
	Integer     = Type{"integer", parquet.Int(32), toInt32}
	Bigint      = Type{"bigint", parquet.Int(64), toInt64}
	Real        = Type{"real", parquet.Leaf(parquet.FloatType), toFloat}
	Double      = Type{"double precision", parquet.Leaf(parquet.DoubleType), toDouble}
	Date        = Type{"date", parquet.Date(), toDate}
	Timestamp   = Type{"timestamp", parquet.TimestampAdjusted(parquet.Microsecond, false), toTimestamp}
	Timestamptz = Type{"timestamptz", parquet.TimestampAdjusted(parquet.Microsecond, true), toTimestamp}
)

var byKind = map[config.Kind]Type{
	config.Text: Text, config.Boolean: Boolean, config.Integer: Integer, config.Bigint: Bigint, config.Double: Double,
	config.Date: Date, config.Timestamp: Timestamp, config.Timestamptz: Timestamptz, config.JSONB: JSON,
	config.UUID:    Text, // not every engine reads Parquet's own UUID
	config.Numeric: Text, // for a precision that is too large for a decimal
}

// For returns the type that stores the values of a declared type exactly. For a numeric
// without a precision, that is a decimal which refuses some values with ErrNoFit.
func For(declared config.Type) Type {
	switch {
	case declared == config.Type{Kind: config.Numeric}:
		return decimal(maxDecimalDigits, plainScale)
	case declared.Precision > 0 && declared.Precision <= maxDecimalDigits:
		return decimal(declared.Precision, declared.Scale)
	}
	return byKind[declared.Kind]
}

// String names the Parquet type.
func (t Type) String() string { return t.node.Type().String() }

func toBytes(b []byte) (parquet.Value, error) { return parquet.ByteArrayValue(b), nil }

func toBoolean(b []byte) (parquet.Value, error) { return parquet.BooleanValue(b[0] != 0), nil }

func toInt32(b []byte) (parquet.Value, error) {
	return parquet.Int32Value(int32(binary.BigEndian.Uint32(b))), nil
}

func toInt64(b []byte) (parquet.Value, error) {
	return parquet.Int64Value(int64(binary.BigEndian.Uint64(b))), nil
}

func toFloat(b []byte) (parquet.Value, error) {
	return parquet.FloatValue(math.Float32frombits(binary.BigEndian.Uint32(b))), nil
}

func toDouble(b []byte) (parquet.Value, error) {
	return parquet.DoubleValue(math.Float64frombits(binary.BigEndian.Uint64(b))), nil
}

func toDate(b []byte) (parquet.Value, error) {
	return parquet.Int32Value(shift(int32(binary.BigEndian.Uint32(b)), epochDays, math.MaxInt32)), nil
}

func toTimestamp(b []byte) (parquet.Value, error) {
	return parquet.Int64Value(shift(int64(binary.BigEndian.Uint64(b)), epochMicros, math.MaxInt64)), nil
}

// shift moves a time to Parquet's epoch. An infinite one stays at the end of
// the range, where it cannot pass for a real time.
func shift[N int32 | int64](n, epoch, limit N) N {
	if n <= -limit {
		return -limit
	}
	return min(n, limit-epoch) + epoch
}
