package pgparquet

import (
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/parquet-go/parquet-go"
)

const (
	// maxDecimalDigits is the most that DuckDB reads exactly. It takes a longer decimal as a float.
	maxDecimalDigits = 38
	// wideBytes is the size of a decimal that is too long for an int64.
	wideBytes = 16
	// plainScale is the scale of a numeric that declares none.
	plainScale = 18
)

// ErrNoFit is for a number that its decimal would round or cut.
var ErrNoFit = errors.New("a value does not fit")

// wideModulus turns a negative number into its two's complement.
var wideModulus = new(big.Int).Lsh(big.NewInt(1), 8*wideBytes)

// decimal returns the type for a numeric(precision, scale).
func decimal(precision, scale int) Type {
	physical, store := narrowestInteger(precision)
	convert := func(text []byte) (parquet.Value, error) {
		whole, fraction, _ := strings.Cut(string(text), ".")
		fraction = strings.TrimRight(fraction, "0")
		fits := len(fraction) <= scale && len(strings.TrimLeft(whole, "-0")) <= precision-scale
		padding := strings.Repeat("0", max(scale-len(fraction), 0))
		unscaled, isNumber := new(big.Int).SetString(whole+fraction+padding, 10) // NaN and Infinity are not
		if !isNumber || !fits {
			return parquet.Value{}, fmt.Errorf("%w DECIMAL(%d,%d)", ErrNoFit, precision, scale)
		}
		return store(unscaled), nil
	}
	return Type{"text", parquet.Decimal(scale, precision, physical), convert}
}

// narrowestInteger returns the smallest physical type with room for so many digits, and how to store a number in it.
func narrowestInteger(digits int) (parquet.Type, func(*big.Int) parquet.Value) {
	switch {
	case digits <= 9:
		return parquet.Int32Type, func(n *big.Int) parquet.Value { return parquet.Int32Value(int32(n.Int64())) }
	case digits <= 18:
		return parquet.Int64Type, func(n *big.Int) parquet.Value { return parquet.Int64Value(n.Int64()) }
	}
	return parquet.FixedLenByteArrayType(wideBytes), wideValue
}

func wideValue(n *big.Int) parquet.Value {
	return parquet.FixedLenByteArrayValue(n.Mod(n, wideModulus).FillBytes(make([]byte, wideBytes)))
}
