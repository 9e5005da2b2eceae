package infer

import (
	"regexp"
	"slices"

	"github.com/orderly/orderly/internal/config"
)

// The patterns apply to a column's name, which is in snake case.
var (
	refundID  = regexp.MustCompile(`^(refund|return|credit_?note|chargeback|rma)_?(id|no|nr|number)$`)
	paymentID = regexp.MustCompile(`^(payment|transaction|txn|charge|shipment|fulfil?lment|adjustment)_?(id|no|nr|number)$`)
	lineID    = regexp.MustCompile(`^((order|invoice|sale)_?(line|item|detail|line_?item)|line|line_?item|detail)_?id$`)
	lineNo    = regexp.MustCompile(`^(l_|order_)?(line|line_?item|pos|position)(_?(no|nr|num|number|id|index))?$|^order_item_id$`)
	itemWords = regexp.MustCompile(`sku|product|produto|prodotto|art[ií]culo|produkt|produit|article|artikel|variant|stock_?code|商品|品名|(^|_)(line_?)?(item|asin|ean|upc|isbn|description)(_|$)`)
	// countWords name a figure, which an order may have as well as a line.
	countWords = regexp.MustCompile(`count|quantity|qty|number_of|num_|weight|status|数`)
	shopWords  = regexp.MustCompile(`^(shop|store|channel|marketplace|site|tenant|branch|merchant|seller|filiale)(_?(id|name|code|no))?$`)
	partyWords = regexp.MustCompile(`customer|client|user|buyer|account|e?mail|kunde|comprador|买家|会员|name|country|city|region|status`)
	stampWords = regexp.MustCompile(`export|snapshot|extract|(^|_)(loaded|synced|generated|as_of)`)
	// eventWords name things of which an order may have several, on different days.
	eventWords = regexp.MustCompile(`(?i)refund|return|chargeback|payment|payout|settlement|transactions|ledger|shipment|erstattung|retour|退款|返品`)
)

// roles are the columns that may tell which rows are the same, by position. Each is -1 or empty if there is none.
type roles struct {
	order    []int       // what a row belongs to: the order, or in an export of refunds the refund
	isGuess  bool        // nothing in the names says that order identifies anything
	evidence *idEvidence // what its values show, if they suggest that it does
	own      int         // a row's own id beside that
	line     int         // a number within the order
	shop     int
	version  int
	items    []int // what was bought
	money    []int
	content  []int // all but what changes with every export

	itemsAreFilled bool // there are some, and they could be in a key
}

// hasSureID reports whether the user or a column's name says what a row belongs to.
func (r *roles) hasSureID() bool { return len(r.order) > 0 && !r.isGuess }

func (p *plan) findRoles(fields []*field) roles {
	r := roles{
		own:     -1,
		line:    p.idNamed(fields, lineNo),
		shop:    p.idNamed(fields, shopWords),
		version: p.findVersion(fields),
	}
	for i, f := range fields {
		c := p.table.Columns[i]
		if !stampWords.MatchString(c.Name) {
			r.content = append(r.content, i)
		}
		if f.meaning.isMoney {
			r.money = append(r.money, i)
		}
		if namesItem(c, f) {
			r.items = append(r.items, i)
		}
	}
	r.itemsAreFilled = len(r.items) > 0 && !slices.ContainsFunc(r.items, func(i int) bool { return !canIdentify(fields[i]) })
	switch {
	case len(p.table.Key) > 0:
		for _, name := range p.table.Key {
			r.order = append(r.order, p.table.Index(name))
		}
		r.line = -1
	case p.isReference:
		p.findReferenceID(&r, fields)
	default:
		p.findOrderRoles(&r, fields)
	}
	return r
}

// idNamed returns the position of the first column that has such a name and could be in a key, or -1.
func (p *plan) idNamed(fields []*field, name *regexp.Regexp) int {
	for i, f := range fields {
		if canIdentify(f) && name.MatchString(p.table.Columns[i].Name) {
			return i
		}
	}
	return -1
}

// namesItem reports whether a column says what was bought.
func namesItem(c config.Column, f *field) bool {
	isFigure := f.meaning.isMoney || c.Type.IsTime() || countWords.MatchString(c.Name)
	return itemWords.MatchString(c.Name) && !isFigure && f.kind() != config.JSONB
}

// findOrderRoles finds the id of what a row belongs to, and the row's own, among orders or their refunds and payments.
func (p *plan) findOrderRoles(r *roles, fields []*field) {
	order := findOrderID(fields, canIdentify)
	refund := p.idNamed(fields, refundID)
	payment := p.idNamed(fields, paymentID)
	line := p.idNamed(fields, lineID)
	plain := slices.IndexFunc(fields, func(f *field) bool { return f.key == "id" && canIdentify(f) })
	areEvents := p.namesEvents()
	switch {
	case refund >= 0:
		order = refund
	case areEvents && plain >= 0:
		order = plain
	case payment >= 0 && (areEvents || order < 0):
		order = payment
	case order < 0 && line >= 0:
		order = line
	case order < 0:
		r.isGuess = true
		order = p.idByValues(fields)
		if order >= 0 {
			r.evidence = &fields[order].ids
		} else if mayIdentify(p.table.Columns[0], fields[0]) {
			order = 0
		}
	case areEvents: // an order may have several of them, so its id need not identify one
		r.isGuess = true
	default:
		others := slices.DeleteFunc([]int{line, plain, payment}, func(i int) bool { return i < 0 || i == order })
		r.own = firstPosition(others)
	}
	if order >= 0 {
		r.order = []int{order}
	}
	if r.line == order {
		r.line = -1
	}
}

// canIdentify reports whether a field could be in a key: every row has it, and it is not JSON.
func canIdentify(f *field) bool { return f.values == f.rows && f.kind() != config.JSONB }

// mayIdentify reports whether a column may be the id despite its name.
func mayIdentify(c config.Column, f *field) bool {
	isWhole := c.Type.Kind == config.Numeric && !f.has(notWhole) && !f.meaning.isMoney
	hasIDType := isWhole || slices.Contains([]config.Kind{config.Text, config.Bigint, config.UUID}, c.Type.Kind)
	isOfOtherThing := partyWords.MatchString(c.Name) || itemWords.MatchString(c.Name) || shopWords.MatchString(c.Name)
	return canIdentify(f) && hasIDType && !isOfOtherThing
}

// namesEvents reports whether the rows are called refunds, payments or the like.
func (p *plan) namesEvents() bool {
	isOtherFile := func(file string) bool { return !eventWords.MatchString(file) }
	names := []string{p.flags.Table, lastFolder(p.table.Source), p.table.Day}
	return slices.ContainsFunc(names, eventWords.MatchString) || !slices.ContainsFunc(p.names, isOtherFile)
}
