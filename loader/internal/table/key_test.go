package table

import (
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/orderly/orderly/internal/config"
)

// Ranges of ordinals are stored. A release that changed one of these would no
// longer find the orders that an earlier one loaded, and would double them.
func TestOrdinalsNeverChange(t *testing.T) {
	types := pgtype.NewMap()
	for _, c := range []struct {
		kind config.Kind
		oid  uint32
		text string
		want int64
	}{
		{config.Integer, pgtype.Int4OID, "-1001", -1001},
		{config.Bigint, pgtype.Int8OID, "-1001", -1001},
		{config.Text, pgtype.TextOID, "ORD-2026-0017", 20260017},
		{config.Text, pgtype.TextOID, "eu", 0},
		{config.Numeric, pgtype.NumericOID, "1230000.75", 1230000},
		{config.Numeric, pgtype.NumericOID, "0.75", 0},
		{config.Date, pgtype.DateOID, "2000-01-03", 2},
		{config.Timestamp, pgtype.TimestampOID, "2000-01-01 00:00:01", 1_000_000},
		{config.UUID, pgtype.UUIDOID, "00000000-0001-0002-ffff-ffffffffffff", 0x10002},
		{config.Boolean, pgtype.BoolOID, "t", 0},
	} {
		kind, _ := types.TypeForOID(c.oid)
		parsed, err := kind.Codec.DecodeValue(types, c.oid, pgtype.TextFormatCode, []byte(c.text))
		if err != nil {
			t.Fatal(err)
		}
		value, err := types.Encode(c.oid, pgtype.BinaryFormatCode, parsed, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := ordinal(c.kind, value); got != c.want {
			t.Errorf("the ordinal of %s %s is %d, want %d", c.kind, c.text, got, c.want)
		}
	}
}

func TestWideningLosesNoValue(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"integer", "bigint"}: true, {"bigint", "integer"}: false,
		{"integer", "numeric(12,2)"}: true, {"bigint", "numeric(12,2)"}: false,
		{"numeric(10,2)", "numeric(12,4)"}: true, {"numeric(10,2)", "numeric(11,4)"}: false, {"numeric(10,2)", "numeric(12,1)"}: false,
		{"numeric(10,2)", "numeric"}: true, {"numeric", "numeric(99,9)"}: false,
		{"date", "timestamp"}: false, {"double", "numeric"}: false, {"text", "text"}: true,
	} {
		narrow, err := config.ParseType(pair[0])
		if err != nil {
			t.Fatal(err)
		}
		wide, err := config.ParseType(pair[1])
		if err != nil {
			t.Fatal(err)
		}
		if got := canStore(wide, narrow); got != want {
			t.Errorf("%s can store every %s: got %t, want %t", wide, narrow, got, want)
		}
	}
}
