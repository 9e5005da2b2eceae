package infer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
)

// Reference data is what orders point at, such as customers and products. A row of it belongs to no day,
// whatever dates it has.

const (
	partyNouns = `customer|client|user|member|contact|subscriber|buyer|kunde|cliente`
	thingNouns = partyNouns + `|product|article|variant|artikel|produkt|produit|produc?to|catalog(?:ue)?|categor(?:y|ie)|brand|` +
		`supplier|vendor|seller|employee|warehouse|location|countr(?:y|ie)|compan(?:y|ie)`
	// placeNouns also name the folders and files of orders, so they count only in the plural.
	placeNouns = `store|shop|account|region|channel`
	idEnding   = `_?(id|no|nr|number|nummer|code|key)$`
)

// The patterns apply to a name in snake case.
var (
	referenceName = regexp.MustCompile(`(?:^|[_\d])(?:(` + thingNouns + `)[sn]?|(` + placeNouns + `)s)(?:[_\d]|$)|(顧客|客户|商品)`)
	tradeName     = regexp.MustCompile(`order|sale|invoice|purchase|transaction|receipt|booking|bestell|pedido|vent[ae]|venda|commande|注文|订单`)

	thingID     = regexp.MustCompile(`^(` + thingNouns + `|` + placeNouns + `)n?` + idEnding)
	partyID     = regexp.MustCompile(`^(` + partyNouns + `)`)
	productCode = regexp.MustCompile(`(^|_)sku$|^(asin|ean|upc|gtin|isbn|handle)$`)
	description = regexp.MustCompile(`^((first|last|full|display|` + thingNouns + `)_?)?(name|title)$|birth`)
	// standingMoney is an amount that a product or a customer has, unlike one that was paid.
	standingMoney = regexp.MustCompile(`price|cost|balance|spent|limit|lifetime|preis|prix|precio|pre[cç]o|prezzo|prijs|価|价`)
	quantity      = regexp.MustCompile(`^(quantity|qty|units|menge|cantidad|数量)$`)
	orderTotal    = regexp.MustCompile(`^(amount|total|subtotal|grand_total|total_amount|total_price)$`)
	// aboutOrders sums up a customer's or a product's orders.
	aboutOrders = regexp.MustCompile(`(^|_)(first|last|latest|recent|total|min|max)_`)
	plainDay    = regexp.MustCompile(`^(date|day|datum|fecha|日付)$`)
	birthWords  = regexp.MustCompile(`birth|geburt|naissance|nacimiento|nascimento|生年月日|生日|(^|_)(dob|born)(_|$)`)
)

// findSubject notes whether the rows are reference data, by what they are called or else by their columns.
func (p *plan) findSubject(fields []*field, files []decode.File) {
	if p.hasOrderColumns(fields) {
		return
	}
	for _, name := range p.namesOfRows() {
		if tradeName.MatchString(name) || eventWords.MatchString(name) {
			return
		}
		if found := referenceName.FindAllStringSubmatch(name, -1); found != nil {
			groups := found[len(found)-1][1:] // of the last match; only one of them is not empty
			p.thing = strings.Join(groups, "")
			break
		}
	}
	hasFigures := p.hasFigures(fields)
	areSales := hasFigures && !p.hasColumn(description) || p.hasColumn(orderTotal)
	// A file called customer_export.csv may well have one customer's orders.
	isContradicted := areSales && (p.hasEventDate(fields) || haveDatedPaths(files))
	isNamedSo := p.thing != "" && !isContradicted
	p.isReference = isNamedSo || !hasFigures && p.looksLikeReference(fields, files)
}

// namesOfRows returns what the table, every file and the source are called, the most telling first.
func (p *plan) namesOfRows() []string {
	names := []string{p.givenTableName()}
	isOtherwise := func(name string) bool { return !referenceName.MatchString(decode.SnakeCase(name)) }
	if first := p.names[0]; isOtherwise(first) || !slices.ContainsFunc(p.names, isOtherwise) {
		names = append(names, decode.SnakeCase(first))
	}
	return append(names, decode.SnakeCase(lastFolder(p.table.Source)))
}

// givenTableName returns --table without its schema, in snake case. It is "" if the user gave none.
func (p *plan) givenTableName() string {
	return decode.SnakeCase(p.flags.Table[strings.LastIndex(p.flags.Table, ".")+1:])
}

func (p *plan) hasColumn(named *regexp.Regexp) bool {
	return slices.ContainsFunc(p.table.Columns, func(c config.Column) bool { return named.MatchString(c.Name) })
}

// hasOrderColumns reports whether a column is the id or the day of an order, a payment or the like.
func (p *plan) hasOrderColumns(fields []*field) bool {
	isOwn := func(f *field) bool {
		isPosition := f.key == "order" && f != fields[0] // in a list, as of categories
		return f.key != "id" && !isPosition && !aboutOrders.MatchString(decode.SnakeCase(f.label))
	}
	if findOrderID(fields, isOwn) >= 0 {
		return true
	}
	for i, f := range fields {
		name := p.table.Columns[i].Name
		isEventID := refundID.MatchString(name) || paymentID.MatchString(name) || lineID.MatchString(name)
		isOrderDay := plainDay.MatchString(name) || f.meaning.dayRank > 0 && tradeName.MatchString(name)
		if isOwn(f) && (isEventID || isOrderDay) {
			return true
		}
	}
	return false
}

// hasFigures reports whether a row says how much was bought or paid.
func (p *plan) hasFigures(fields []*field) bool {
	for i, f := range fields {
		name := p.table.Columns[i].Name
		if quantity.MatchString(name) || f.meaning.isMoney && !standingMoney.MatchString(name) {
			return true
		}
	}
	return false
}

// hasEventDate reports whether nearly every row says when something happened, other than a change or an export.
func (p *plan) hasEventDate(fields []*field) bool {
	dates := 0
	for _, i := range p.dayCandidates(fields) {
		if !fields[i].meaning.isUpdate && !stampWords.MatchString(p.table.Columns[i].Name) {
			dates += fields[i].values
		}
	}
	return dates > 0 && nearlyAll(dates, fields[0].rows)
}

func (p *plan) looksLikeReference(fields []*field, files []decode.File) bool {
	first := p.table.Columns[0].Name
	startsWithThing := thingID.MatchString(first) || productCode.MatchString(first)
	isDescribed := p.hasColumn(description)
	namesProduct := slices.ContainsFunc(p.table.Columns, func(c config.Column) bool {
		return productCode.MatchString(c.Name) || strings.HasPrefix(c.Name, "product")
	})
	switch {
	case namesProduct && p.hasColumn(partyID): // so somebody bought something
		return false
	case p.hasEventDate(fields):
		hasMoney := slices.ContainsFunc(fields, func(f *field) bool { return f.meaning.isMoney })
		return isDescribed && !hasMoney && (startsWithThing || first == "id")
	}
	hasNoDay := !haveDatedPaths(files) && p.unreadDay(fields) < 0
	return isDescribed || startsWithThing || hasNoDay
}

// aRow is what a message calls a row of this table.
func (p *plan) aRow() string {
	if p.isReference {
		return "a row"
	}
	return "an order"
}
