package pgparquet

import (
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/parquet-go/parquet-go"
)

const (
	// Beyond this, DuckDB reads a decimal as a float, and so loses digits.
	maxDecimalDigits = 38
	wideBytes        = 16
	// plainScale is that of a numeric which declares none.
	plainScale = 18
)

// ErrNoFit is for a number that its decimal would round or cut.
var ErrNoFit = errors.New("a value does not fit")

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
		fraction = strings.TrimRight(fraction, "0")
		fits := len(fraction) <= scale && len(strings.TrimLeft(whole, "-0")) <= precision-scale
		unscaled, ok := new(big.Int).SetString(whole+fraction+strings.Repeat("0", max(scale-len(fraction), 0)), 10)
		if !ok || !fits {
			return parquet.Value{}, fmt.Errorf("%w DECIMAL(%d,%d)", ErrNoFit, precision, scale)
		}
		return store(unscaled), nil
	}}
}

func wideValue(n *big.Int) parquet.Value {
	return parquet.FixedLenByteArrayValue(n.Mod(n, wideModulus).FillBytes(make([]byte, wideBytes)))
}
