package infer

import (
	"regexp"
	"slices"
	"strings"
)

// meaning is what a header's wording hints at. It only ever chooses among
// types that fit every sampled value.
type meaning struct {
	isMoney, isID, isLabel, isTime, isUpdate bool
	dayRank, orderIDRank                     int // higher is likelier; zero for no hint
}

// The patterns apply to a header in snake case.
var (
	moneyWords  = regexp.MustCompile(`amount|price|total|cost|revenue|discount|commission|refund|betrag|preis|summe|montant|prix|importe|precio|額|価|計|料|税|(^|_)(tax|taxes|fees?|sales|shipping|net|gross|vat)$`)
	idWords     = regexp.MustCompile(`(^|_)(id|no|nr|num|number)$|key$|nummer$|番号$`)
	labelWords  = regexp.MustCompile(`zip|postal|postcode|phone|mobile|tracking|barcode|郵便|電話|コード|(^|_)(sku|code|plz|tel|fax|ean|upc|isbn|asin)(_|$)`)
	timeWords   = regexp.MustCompile(`date|time|datum|fecha|created|日|(^|_)(at|on|day|ts|dt)$`)
	updateWords = regexp.MustCompile(`update|modified|changed|更新`)

	// From least to most likely.
	dayWords = []*regexp.Regexp{
		regexp.MustCompile(`created|creation|invoice|transaction|^(date|day|datum|fecha|日付|timestamp)$`),
		regexp.MustCompile(`^created_(at|on)$|(order|ordered|purchase|sale|placed)_?(date|at|on|time|day)|bestelldatum|注文日|受注日`),
	}
	orderIDWords = []*regexp.Regexp{
		regexp.MustCompile(`^(id|invoice_?(id|no|number)?|transaction_id)$`),
		regexp.MustCompile(`^name$`), // Shopify's #1001, which unlike its Id is on every row
		regexp.MustCompile(`order_?(id|no|nr|number|key)$|^order$|bestell_?(nr|nummer)|注文番号|受注番号`),
	}
)

func meaningOf(header string) meaning {
	name := snakeCase(header)
	m := meaning{
		isID: idWords.MatchString(name), isLabel: labelWords.MatchString(name),
		isTime: timeWords.MatchString(name), isUpdate: updateWords.MatchString(name),
		dayRank: rank(dayWords, name), orderIDRank: rank(orderIDWords, name),
	}
	m.isMoney = !m.isID && moneyWords.MatchString(name)
	return m
}

func rank(patterns []*regexp.Regexp, name string) int {
	for i, pattern := range slices.Backward(patterns) {
		if pattern.MatchString(name) {
			return i + 1
		}
	}
	return 0
}

// findOrderID returns the position of the field most like an order id, or -1.
func findOrderID(fields []*field) int {
	isShopify := slices.ContainsFunc(fields, func(f *field) bool { return strings.HasPrefix(f.key, "lineitem") })
	best, bestRank := -1, 0
	for i, f := range fields {
		if f.meaning.orderIDRank > bestRank && (f.key != "name" || isShopify) {
			best, bestRank = i, f.meaning.orderIDRank
		}
	}
	return best
}
