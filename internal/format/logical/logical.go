// Package logical gives the typed values of Parquet and Avro their meaning, which is the same in both.
package logical

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"

	"github.com/orderly/orderly/internal/value"
)

// The measures of dates and decimals.
const (
	MicrosPerDay = 24 * 60 * 60 * 1_000_000
	julianEpoch  = 2440588 // 1970-01-01
	MaxDecimal   = 1000    // digits, as in PostgreSQL's numeric(p,s)
)

// Converter gives a Parquet value that is not null its meaning.
type Converter func(*parquet.Value, *value.Cell)

// OfField also looks at the field as the file declares it, since parquet-go takes FLOAT16 for plain bytes.
func OfField(t parquet.Type, declared *format.SchemaElement) Converter {
	if _, ok := declared.LogicalType.Value.(*format.Float16Type); !ok {
		return Of(t)
	}
	if t.Kind() != parquet.FixedLenByteArray || t.Length() != 2 {
		return Unreadable("a FLOAT16 that does not have two bytes")
	}
	return func(v *parquet.Value, c *value.Cell) {
		half := float16.Frombits(binary.LittleEndian.Uint16(v.ByteArray()))
		*c = value.FloatCell(value.Float64, float64(half.Float32()))
	}
}

// Of returns the converter for a type.
func Of(t parquet.Type) Converter {
	logical := t.LogicalType()
	if logical == nil {
		return Physical(t.Kind())
	}
	switch logical := logical.Value.(type) {
	case *format.DecimalType:
		return Decimal(t.Kind(), logical.Scale)
	case *format.DateType:
		return func(v *parquet.Value, c *value.Cell) {
			c.Set(value.Date, nil, Saturated(int64(v.Int32()), MicrosPerDay))
		}
	case *format.TimestampType:
		toMicros := microsIn(logical.Unit)
		kind := value.WallClock
		if logical.IsAdjustedToUTC {
			kind = value.Instant
		}
		return func(v *parquet.Value, c *value.Cell) { c.Set(kind, nil, toMicros(v.Int64())) }
	case *format.TimeType:
		toMicros := microsIn(logical.Unit)
		return func(v *parquet.Value, c *value.Cell) {
			c.Set(value.String, time.UnixMicro(toMicros(v.Int64())).UTC().AppendFormat(nil, "15:04:05.999999"), 0)
		}
	case *format.IntType:
		if !logical.IsSigned {
			return convertUnsigned
		}
	case *format.UUIDType:
		return func(v *parquet.Value, c *value.Cell) { c.Set(value.UUID, v.ByteArray(), 0) }
	case *format.JsonType:
		return JSON
	case *format.StringType, *format.EnumType:
	default:
		return Unreadable("a Parquet value of type " + t.String())
	}
	return Physical(t.Kind())
}

// Unreadable returns the converter for a type that has no meaning here.
func Unreadable(what string) Converter {
	return func(_ *parquet.Value, c *value.Cell) { c.Set(value.Unreadable, []byte(what), 0) }
}

// Physical returns the converter for values without a logical type.
func Physical(kind parquet.Kind) Converter {
	switch kind {
	case parquet.Boolean:
		return func(v *parquet.Value, c *value.Cell) { c.Set(value.Bool, nil, int64(v.Byte())) }
	case parquet.Int32, parquet.Int64:
		return Decimal(kind, 0)
	case parquet.Int96:
		return convertInt96
	case parquet.Float:
		return func(v *parquet.Value, c *value.Cell) { *c = value.FloatCell(value.Float32, float64(v.Float())) }
	case parquet.Double:
		return func(v *parquet.Value, c *value.Cell) { *c = value.FloatCell(value.Float64, v.Double()) }
	default:
		return func(v *parquet.Value, c *value.Cell) { c.Set(value.Text, v.ByteArray(), 0) }
	}
}

// Decimal returns the converter for unscaled values of that kind.
func Decimal(kind parquet.Kind, scale int32) Converter {
	switch {
	case scale < -MaxDecimal || scale > MaxDecimal:
		return Unreadable("a decimal of scale " + strconv.Itoa(int(scale)))
	case kind == parquet.Int32:
		return func(v *parquet.Value, c *value.Cell) {
			c.Set(value.Decimal, nil, int64(v.Int32()))
			c.Scale = scale
		}
	case kind == parquet.Int64:
		return func(v *parquet.Value, c *value.Cell) {
			c.Set(value.Decimal, nil, v.Int64())
			c.Scale = scale
		}
	}
	return func(v *parquet.Value, c *value.Cell) { SetBigEndian(c, v.ByteArray(), scale) }
}

// SetBigEndian reads an unscaled value in two's complement.
func SetBigEndian(c *value.Cell, b []byte, scale int32) {
	if len(b) == 0 || len(b) > MaxDecimal {
		c.Set(value.Unreadable, []byte("a decimal of "+strconv.Itoa(len(b))+" bytes"), 0)
		return
	}
	n := int64(int8(b[0]))
	fits := true
	for _, next := range b[1:] {
		fits = fits && n == n<<8>>8 // the shift loses nothing
		n = n<<8 | int64(next)
	}
	if fits {
		c.Set(value.Decimal, nil, n)
		c.Scale = scale
		return
	}
	wide := new(big.Int).SetBytes(b)
	if int8(b[0]) < 0 {
		wide.Sub(wide, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	c.Set(value.Number, value.AppendScaled(nil, wide.Append(nil, 10), int(scale)), 0)
}

func convertUnsigned(v *parquet.Value, c *value.Cell) {
	n := v.Uint64()
	if v.Kind() == parquet.Int32 {
		n = uint64(v.Uint32())
	}
	if n > math.MaxInt64 {
		c.Set(value.Number, strconv.AppendUint(nil, n, 10), 0)
	} else {
		c.Set(value.Decimal, nil, int64(n))
	}
}

// JSON is the converter for JSON text.
func JSON(v *parquet.Value, c *value.Cell) {
	c.Set(value.Text, v.ByteArray(), 0)
	if value.CheckJSON(c.Bytes) == nil {
		*c = value.JSONCell(bytes.TrimSpace(c.Bytes))
	}
}

// convertInt96 counts in microseconds, since nanoseconds overflow in 2262.
func convertInt96(v *parquet.Value, c *value.Cell) {
	words := v.Int96()
	nanos := int64(words[1])<<32 | int64(words[0])
	days := int64(int32(words[2])) - julianEpoch
	c.Set(value.Int96, nil, Saturated(days, MicrosPerDay)+nanos/1000)
}

func microsIn(unit format.TimeUnit) func(int64) int64 {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return func(n int64) int64 { return Saturated(n, 1000) }
	case *format.NanoSeconds:
		return func(n int64) int64 { return time.Unix(0, n).UnixMicro() }
	}
	return func(n int64) int64 { return n }
}

// Saturated multiplies without wrapping round, so that an absurd time stays absurd.
func Saturated(n, factor int64) int64 {
	limit := math.MaxInt64 / 2 / factor
	return min(max(n, -limit), limit) * factor
}
