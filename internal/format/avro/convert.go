package avro

import (
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/twmb/avro"
	"github.com/twmb/avro/atype"

	"github.com/orderly/orderly/internal/format/logical"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

var avroUnits = map[string]parquet.TimeUnit{"millis": parquet.Millisecond, "micros": parquet.Microsecond, "nanos": parquet.Nanosecond}

// avroConverter gives a scalar the meaning of its counterpart in Parquet, so that
// both formats load the same values. An unknown logical type is ignored, as Avro prescribes.
func avroConverter(n *avro.SchemaNode, kind avroKind) logical.Converter {
	switch kind {
	case avroBoolean:
		return logical.Physical(parquet.Boolean)
	case avroFloat:
		return logical.Physical(parquet.Float)
	case avroDouble:
		return logical.Physical(parquet.Double)
	case avroInt, avroLong:
		return avroIntegerConverter(n)
	default:
		return avroBytesConverter(n)
	}
}

func avroIntegerConverter(n *avro.SchemaNode) logical.Converter {
	cut := strings.LastIndexByte(n.LogicalType, '-') + 1 // as in timestamp-millis
	family := n.LogicalType[:cut]
	unit := avroUnits[n.LogicalType[cut:]]
	switch {
	case n.LogicalType == atype.Date:
		return func(v *parquet.Value, c *value.Cell) {
			c.Set(value.Date, nil, logical.Saturated(v.Int64(), logical.MicrosPerDay))
		}
	case n.LogicalType == atype.Decimal || n.LogicalType == "custom-decimal": // Spark's; read as plain, 10.50 would be 1050
		scale, ok := n.Props["scale"].(int64)
		if !ok && n.Props["scale"] != nil || scale != int64(int32(scale)) {
			return logical.Unreadable("a decimal whose scale is not valid")
		}
		return logical.Decimal(parquet.Int64, int32(scale))
	case unit == nil:
	case family == "time-":
		return logical.Of(parquet.Time(unit).Type())
	case family == "timestamp-":
		isUTC := n.Props["adjust-to-utc"] != false // Iceberg sets it to false for a local timestamp
		return logical.Of(parquet.TimestampAdjusted(unit, isUTC).Type())
	case family == "local-timestamp-":
		return logical.Of(parquet.TimestampAdjusted(unit, false).Type())
	}
	return logical.Physical(parquet.Int64)
}

func avroBytesConverter(n *avro.SchemaNode) logical.Converter {
	sqlType, _ := n.Props["sqlType"].(string) // BigQuery's
	name := n.LogicalType
	isString := n.Type == atype.String
	switch {
	case isString && name == atype.UUID:
		return convertUUIDText
	case isString && (name == "datetime" || strings.EqualFold(sqlType, "datetime")):
		return convertDatetimeText
	case isString && strings.EqualFold(sqlType, "json"):
		return logical.JSON
	case !n.OkLogicalType():
	case name == atype.Decimal:
		return logical.Decimal(parquet.ByteArray, int32(n.Scale))
	case name == atype.BigDecimal:
		return convertBigDecimal
	case name == atype.UUID:
		return logical.Of(parquet.UUID().Type())
	case name == atype.Duration:
		return logical.Unreadable("an Avro duration")
	}
	return logical.Physical(parquet.ByteArray)
}

func convertUUIDText(v *parquet.Value, c *value.Cell) {
	c.Set(value.Text, v.ByteArray(), 0)
	if id, err := uuid.ParseBytes(c.Bytes); err == nil {
		c.Set(value.UUID, id[:], 0)
	}
}

func convertDatetimeText(v *parquet.Value, c *value.Cell) {
	c.Set(value.Text, v.ByteArray(), 0)
	if at, err := time.Parse("2006-01-02T15:04:05", record.UnsafeString(c.Bytes)); err == nil {
		c.Set(value.WallClock, nil, at.UnixMicro())
	}
}

// convertBigDecimal reads an unscaled value that is followed by its own scale.
func convertBigDecimal(v *parquet.Value, c *value.Cell) {
	parts := cursor{data: v.ByteArray()}
	unscaled := parts.take(parts.long())
	scale := parts.long()
	isCorrupt := parts.err != nil || len(parts.data) > 0
	if isCorrupt || scale < -logical.MaxDecimal || scale > logical.MaxDecimal {
		c.Set(value.Unreadable, []byte("a big-decimal that is corrupt or out of range"), 0)
		return
	}
	logical.SetBigEndian(c, unscaled, int32(scale))
}
