package pgparquet

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/parquet-go/parquet-go"
)

const (
	// Beyond this, DuckDB reads a decimal as a float, and so loses digits.
	maxDecimalDigits = 38
	wideBytes        = 16
)

// wideModulus turns a negative number into its two's complement.
var wideModulus = new(big.Int).Lsh(big.NewInt(1), 8*wideBytes)

// decimal stores a numeric(precision, scale) in the narrowest integer that holds it.
func decimal(precision, scale int) Type {
	physical, store := parquet.FixedLenByteArrayType(wideBytes), wideValue
	switch {
	case precision <= 9:
		physical, store = parquet.Int32Type, func(n *big.Int) parquet.Value { return parquet.Int32Value(int32(n.Int64())) }
	case precision <= 18:
		physical, store = parquet.Int64Type, func(n *big.Int) parquet.Value { return parquet.Int64Value(n.Int64()) }
	}
	return Type{"text", parquet.Decimal(scale, precision, physical), func(text []byte) (parquet.Value, error) {
		whole, fraction, _ := strings.Cut(string(text), ".")
		unscaled, ok := new(big.Int).SetString(whole+fraction, 10)
		if !ok || len(fraction) != scale || len(strings.TrimLeft(whole, "-0")) > precision-scale {
			return parquet.Value{}, fmt.Errorf("%s is no decimal(%d,%d)", text, precision, scale)
		}
		return store(unscaled), nil
	}}
}

func wideValue(n *big.Int) parquet.Value {
	return parquet.FixedLenByteArrayValue(n.Mod(n, wideModulus).FillBytes(make([]byte, wideBytes)))
}
