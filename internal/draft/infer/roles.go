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
	// countWords mark a figure, which an order may have as well as a line.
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
	evidence *idEvidence // if its values do
	own      int         // a row's own id beside that
	line     int         // a number within the order
	shop     int
	version  int
	items    []int // what was bought
	money    []int
	content  []int // all but what changes with every export

	itemsAreFilled bool // there are some, and they could be in a key
}

func (p *plan) findRoles(fields []*field, files []string) roles {
	all := func(fits func(config.Column, *field) bool) (found []int) {
		for i, f := range fields {
			if fits(p.table.Columns[i], f) {
				found = append(found, i)
			}
		}
		return found
	}
	named := func(pattern *regexp.Regexp) int {
		found := all(func(c config.Column, f *field) bool { return canIdentify(f) && pattern.MatchString(c.Name) })
		return append(found, -1)[0]
	}
	r := roles{own: -1, line: named(lineNo), shop: named(shopWords), version: p.findVersion(fields)}
	r.content = all(func(c config.Column, _ *field) bool { return !stampWords.MatchString(c.Name) })
	r.money = all(func(_ config.Column, f *field) bool { return f.meaning.isMoney })
	r.items = all(func(c config.Column, f *field) bool {
		isFigure := f.meaning.isMoney || c.Type.IsTime() || countWords.MatchString(c.Name)
		return itemWords.MatchString(c.Name) && !isFigure && f.kind() != config.JSONB
	})
	r.itemsAreFilled = len(r.items) > 0 && !slices.ContainsFunc(r.items, func(i int) bool { return !canIdentify(fields[i]) })
	if len(p.table.Key) > 0 {
		for _, name := range p.table.Key {
			r.order = append(r.order, p.table.Index(name))
		}
		r.line = -1
		return r
	}

	if p.isReference {
		p.findReferenceID(&r, fields)
		return r
	}

	order := findOrderID(fields, canIdentify)
	refund, payment, line := named(refundID), named(paymentID), named(lineID)
	plain := slices.IndexFunc(fields, func(f *field) bool { return f.key == "id" && canIdentify(f) })
	areEvents := p.namesEvents(files)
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
		if order = p.idByValues(fields); order >= 0 {
			r.evidence = &fields[order].ids
		} else if mayIdentify(p.table.Columns[0], fields[0]) {
			order = 0
		}
	case areEvents:
		r.isGuess = true
	default:
		others := slices.DeleteFunc([]int{line, plain, payment}, func(i int) bool { return i < 0 || i == order })
		r.own = append(others, -1)[0]
	}
	if order >= 0 {
		r.order = []int{order}
	}
	if r.line == order {
		r.line = -1
	}
	return r
}

func canIdentify(f *field) bool { return f.values == f.rows && f.kind() != config.JSONB }

// mayIdentify reports whether a column may be the id despite its name.
func mayIdentify(c config.Column, f *field) bool {
	isWhole := c.Type.Kind == config.Numeric && !f.has(notWhole) && !f.meaning.isMoney
	hasIDType := isWhole || slices.Contains([]config.Kind{config.Text, config.Bigint, config.UUID}, c.Type.Kind)
	isOfOtherThing := partyWords.MatchString(c.Name) || itemWords.MatchString(c.Name) || shopWords.MatchString(c.Name)
	return canIdentify(f) && hasIDType && !isOfOtherThing
}

// namesEvents reports whether the rows are called refunds, payments or the like.
func (p *plan) namesEvents(files []string) bool {
	isOtherFile := func(file string) bool { return !eventWords.MatchString(file) }
	names := []string{p.flags.Table, lastFolder(p.table.Source), p.table.Day}
	return slices.ContainsFunc(names, eventWords.MatchString) || !slices.ContainsFunc(files, isOtherFile)
}
