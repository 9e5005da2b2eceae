package value

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
	"golang.org/x/text/width"
)

// currencyWords are the currency signs that are spelled with letters.
var currencyWords = []string{"円", "元", "원", "kr", "kr.", "zł", "Kč", "Ft", "Fr.", "lei", "Rs", "Rs.", "Rp", "RM", "руб", "руб."}

// currencySigns has the other ways to write each currency. A bare $ beside
// CA$ is how locales tell two dollars apart, so it agrees only with USD.
var currencySigns = map[string][]string{
	"AUD": {"A$", "AU$"},
	"BRL": {"R$"},
	"CAD": {"C$", "CA$"},
	"CHF": {"Fr"},
	"CNY": {"¥", "CN¥", "元"},
	"CZK": {"Kč"},
	"DKK": {"kr"},
	"EUR": {"€"},
	"GBP": {"£"},
	"HKD": {"HK$"},
	"HUF": {"Ft"},
	"IDR": {"Rp"},
	"ILS": {"₪"},
	"INR": {"₹", "Rs"},
	"ISK": {"kr"},
	"JPY": {"¥", "JP¥", "円"},
	"KRW": {"₩", "원"},
	"MXN": {"MX$"},
	"MYR": {"RM"},
	"NGN": {"₦"},
	"NOK": {"kr"},
	"NZD": {"NZ$"},
	"PHP": {"₱"},
	"PKR": {"₨", "Rs"},
	"PLN": {"zł"},
	"RON": {"lei"},
	"RUB": {"₽", "руб"},
	"SEK": {"kr"},
	"SGD": {"S$", "SG$"},
	"THB": {"฿"},
	"TRY": {"₺"},
	"TWD": {"NT$", "元"},
	"UAH": {"₴"},
	"USD": {"$", "US$"},
	"VND": {"₫"},
}

// isCurrency accepts €, US$, EUR and the like. Cents are refused: 50¢ is not 50.
func isCurrency(word []byte) bool {
	country := bytes.TrimRightFunc(word, func(r rune) bool { return r != '¢' && unicode.Is(unicode.Sc, r) })
	isUpper := !bytes.ContainsFunc(country, func(r rune) bool { return r < 'A' || r > 'Z' })
	if utf8.RuneCount(word[len(country):]) == 1 {
		return isUpper && len(country) <= 3
	}
	if isUpper && len(word) == 3 {
		_, err := currency.ParseISO(string(word))
		return err == nil
	}
	return slices.Contains(currencyWords, string(word))
}

// SameCurrency reports whether two signs may stand for one currency, as € and EUR do.
func SameCurrency(a, b string) bool {
	a = strings.TrimSuffix(a, ".")
	b = strings.TrimSuffix(b, ".")
	for code, signs := range currencySigns {
		spells := func(sign string) bool { return sign == code || slices.Contains(signs, sign) }
		if spells(a) && spells(b) {
			return true
		}
	}
	return a == b
}

// CurrencyIn returns the sign of a text that is a currency, or an amount in one. Else it returns "".
func CurrencyIn(text []byte) string {
	text = trim(width.Fold.Bytes(text))
	for _, word := range [][]byte{text, bytes.ToUpper(text)} {
		if isCurrency(word) {
			return string(word)
		}
	}
	if number, ok := stripAffixes(withoutApostrophes(text)); ok {
		return string(number.currency)
	}
	return ""
}

// WatchCurrency has the encoder set a flag at each number with a currency sign.
// Encoders may share the flag, so that a row without any sign takes a single test.
func (e *Encoder) WatchCurrency(sawCurrency *bool) { e.sawCurrency = sawCurrency }

// TakeCurrency returns, once, the currency sign of the last number that had one.
// It is valid for as long as that number's cell.
func (e *Encoder) TakeCurrency() []byte {
	sign := e.currency
	e.currency = nil
	return sign
}
