package record

import (
	"bytes"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/orderly/orderly/internal/decode/value"
)

const (
	microsPerDay = 24 * 60 * 60 * 1_000_000
	julianEpoch  = 2440588 // 1970-01-01
	maxDecimal   = 1000    // digits, as in PostgreSQL's numeric(p,s)
)

// converter gives a Parquet value that is not null its meaning.
type converter func(*parquet.Value, *value.Cell)

func newConverter(t parquet.Type) converter {
	logical := t.LogicalType()
	if logical == nil {
		return physicalConverter(t.Kind())
	}
	switch logical := logical.Value.(type) {
	case *format.DecimalType:
		return decimalConverter(t.Kind(), logical.Scale)
	case *format.DateType:
		return func(v *parquet.Value, c *value.Cell) {
			*c = value.Cell{Kind: value.Date, Int: saturated(int64(v.Int32()), microsPerDay)}
		}
	case *format.TimestampType:
		kind, toMicros := value.WallClock, microsIn(logical.Unit)
		if logical.IsAdjustedToUTC {
			kind = value.Instant
		}
		return func(v *parquet.Value, c *value.Cell) { *c = value.Cell{Kind: kind, Int: toMicros(v.Int64())} }
	case *format.TimeType:
		toMicros := microsIn(logical.Unit)
		return func(v *parquet.Value, c *value.Cell) {
			*c = value.Cell{Kind: value.String, Bytes: time.UnixMicro(toMicros(v.Int64())).UTC().AppendFormat(nil, "15:04:05.999999")}
		}
	case *format.IntType:
		if !logical.IsSigned {
			return convertUnsigned
		}
	case *format.UUIDType:
		return func(v *parquet.Value, c *value.Cell) { *c = value.Cell{Kind: value.UUID, Bytes: v.ByteArray()} }
	case *format.JsonType:
		return convertJSON
	case *format.StringType, *format.EnumType:
	default:
		return unreadable("a Parquet value of type " + t.String())
	}
	return physicalConverter(t.Kind())
}

func unreadable(what string) converter {
	return func(_ *parquet.Value, c *value.Cell) { *c = value.Cell{Kind: value.Unreadable, Bytes: []byte(what)} }
}

func physicalConverter(kind parquet.Kind) converter {
	switch kind {
	case parquet.Boolean:
		return func(v *parquet.Value, c *value.Cell) { *c = value.Cell{Kind: value.Bool, Int: int64(v.Byte())} }
	case parquet.Int32, parquet.Int64:
		return decimalConverter(kind, 0)
	case parquet.Int96:
		return convertInt96
	case parquet.Float:
		return func(v *parquet.Value, c *value.Cell) { *c = value.FloatCell(value.Float32, float64(v.Float())) }
	case parquet.Double:
		return func(v *parquet.Value, c *value.Cell) { *c = value.FloatCell(value.Float64, v.Double()) }
	default:
		return func(v *parquet.Value, c *value.Cell) { *c = value.Cell{Kind: value.Text, Bytes: v.ByteArray()} }
	}
}

func decimalConverter(kind parquet.Kind, scale int32) converter {
	switch {
	case scale < -maxDecimal || scale > maxDecimal:
		return unreadable("a decimal of scale " + strconv.Itoa(int(scale)))
	case kind == parquet.Int32:
		return func(v *parquet.Value, c *value.Cell) {
			*c = value.Cell{Kind: value.Decimal, Int: int64(v.Int32()), Scale: scale}
		}
	case kind == parquet.Int64:
		return func(v *parquet.Value, c *value.Cell) {
			*c = value.Cell{Kind: value.Decimal, Int: v.Int64(), Scale: scale}
		}
	}
	return func(v *parquet.Value, c *value.Cell) { *c = bigEndianDecimal(v.ByteArray(), scale) }
}

// bigEndianDecimal reads an unscaled value in two's complement.
func bigEndianDecimal(b []byte, scale int32) value.Cell {
	if len(b) == 0 || len(b) > maxDecimal {
		return value.Cell{Kind: value.Unreadable, Bytes: []byte("a decimal of " + strconv.Itoa(len(b)) + " bytes")}
	}
	n, fits := int64(int8(b[0])), true
	for _, next := range b[1:] {
		n, fits = n<<8|int64(next), fits && n == n<<8>>8
	}
	if fits {
		return value.Cell{Kind: value.Decimal, Int: n, Scale: scale}
	}
	wide := new(big.Int).SetBytes(b)
	if int8(b[0]) < 0 {
		wide.Sub(wide, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	return value.Cell{Kind: value.Number, Bytes: value.AppendScaled(nil, wide.Append(nil, 10), int(scale))}
}

func convertUnsigned(v *parquet.Value, c *value.Cell) {
	n := v.Uint64()
	if v.Kind() == parquet.Int32 {
		n = uint64(v.Uint32())
	}
	if *c = (value.Cell{Kind: value.Decimal, Int: int64(n)}); n > math.MaxInt64 {
		*c = value.Cell{Kind: value.Number, Bytes: strconv.AppendUint(nil, n, 10)}
	}
}

func convertJSON(v *parquet.Value, c *value.Cell) {
	if *c = (value.Cell{Kind: value.Text, Bytes: v.ByteArray()}); value.CheckJSON(c.Bytes) == nil {
		*c = value.JSONCell(bytes.TrimSpace(c.Bytes))
	}
}

// convertInt96 counts in microseconds, since nanoseconds overflow in 2262.
func convertInt96(v *parquet.Value, c *value.Cell) {
	words := v.Int96()
	nanos, days := int64(words[1])<<32|int64(words[0]), int64(int32(words[2]))-julianEpoch
	*c = value.Cell{Kind: value.Int96, Int: saturated(days, microsPerDay) + nanos/1000}
}

func microsIn(unit format.TimeUnit) func(int64) int64 {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return func(n int64) int64 { return saturated(n, 1000) }
	case *format.NanoSeconds:
		return func(n int64) int64 { return time.Unix(0, n).UnixMicro() }
	}
	return func(n int64) int64 { return n }
}

// saturated multiplies without wrapping round, so that an absurd time stays absurd.
func saturated(n, factor int64) int64 {
	limit := math.MaxInt64 / 2 / factor
	return min(max(n, -limit), limit) * factor
}
