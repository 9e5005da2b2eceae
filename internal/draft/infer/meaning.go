package infer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/decode"
)

// meaning is what a header's wording hints at. It only ever chooses among
// types that fit every sampled value.
type meaning struct {
	isMoney    bool
	isID       bool
	isLabel    bool // its digits are no number, as in a postcode or a phone number
	isTime     bool
	isUpdate   bool
	isCurrency bool
	isBalance  bool
	isCount    bool

	// Higher is likelier, and zero is no hint. dayRank is -1 for a date that comes after the order's.
	dayRank, orderIDRank int
}

// The patterns apply to a header in snake case.
var (
	moneyWords    = regexp.MustCompile(`amount|price|total|cost|revenue|discount|commission|refund|betrag|preis|summe|montant|prix|importe|precio|monto|valor|preço|preco|prezzo|importo|bedrag|prijs|kwota|сумма|цена|금액|正味|額|额|价|费|価|計|料|税|(^|_)(tax|taxes|fees?|sales|shipping|net|gross|vat)$`)
	idWords       = regexp.MustCompile(`(^|_)(id|no|nr|num|number)$|key$|nummer$|番号$|[单單][号號]$|[编編][号號]$|交易号$|번호$|^(id|n[uú]mero|nro|no|n|num|numéro|номер)_`)
	labelWords    = regexp.MustCompile(`zip|postal|postcode|phone|mobil|tel[eé]f[oó]n|téléphone|celular|m[oó]vil|handy|whatsapp|contact|телефон|手机|手機|전화|tracking|rastre|seguimiento|bancai?r|iban|ไปรษณีย์|barcode|address|street|住所|地址|邮编|电话|郵便|電話|コード|(^|_)(sku|code|plz|cep|cpf|cnpj|rut|dni|cell|tel|fax|ean|upc|isbn|asin)(_|$)`)
	timeWords     = regexp.MustCompile(`date|time|datum|fecha|created|дата|일시|일자|^data(_|$)|日|时间|時間|(^|_)(at|on|day|ts|dt)$`)
	tallyWords    = regexp.MustCompile(`quantit|qty|qtde?|cantidad|menge|anzahl|aantal|количество|数|수량|version|revision|(^|_)(count|units?|unidades|items?|line|pos|position|seq|sequence|index|year|month|week|days|age|rank|priority)(_|$)`)
	wordyWords    = regexp.MustCompile(`(^|_)(name|type|currency|status|reason|description|method|model|carrier|impact|id)$`)
	currencyWords = regexp.MustCompile(`currency|währung|devise|moneda|通貨|币种|货币`)
	balanceWords  = regexp.MustCompile(`balance|saldo|solde|残高|余额`)
	laterWords    = regexp.MustCompile(`ship|deliver|refund|cancel|expir|birth|(^|_)due|estimated|available|payout|versand|liefer|entrega|env[ií]o|発送|配送`)
	updateWords   = regexp.MustCompile(`update|modified|changed|更新|修改`)

	// From least to most likely.
	dayWords = []*regexp.Regexp{
		regexp.MustCompile(`created|creation|invoice|transaction|posted|交易时间|^(date|day|datum|fecha|日付|timestamp)$`),
		regexp.MustCompile(`^created_(at|on)$|(order|ordered|purchase|sale|placed)_?(date|at|on|time|day)|(fecha|data)_(de_|del_|do_|da_)?(venta|venda|compra|pedido|orden)|date_(of_)?(sale|order|purchase)|bestelldatum|注文日|受注日|下单时间|创建时间`),
	}
	orderIDWords = []*regexp.Regexp{
		regexp.MustCompile(`^(id|invoice_?(id|no|number)?|transaction_id|(sale|receipt|booking|purchase)_?(id|no|number))$|rechnungs_?(nr|nummer)|交易单号|交易号`),
		regexp.MustCompile(`^name$`), // Shopify's #1001, which unlike its Id is on every row
		regexp.MustCompile(`order_?(id|no|nr|number|key)$|^order(_?(ref|reference|code|name))?$|bestell_?(nr|nummer)|注文番号|受注番号|订单编?号|訂單編?號|주문번호|` +
			`^((id|n[uú]mero|numéro|nro|nr|num|n_?o?|c[oó]digo|номер)_)?((de|del|de_la|do|da|di)_)?(pedido|orden|venta|venda|commande|ordine|bestelling|zamówienia|заказа?|pesanan)(_(id|no?|nr|numero))?$`),
	}
)

func meaningOf(header string) meaning {
	name := decode.SnakeCase(header)
	m := meaning{
		isID:        idWords.MatchString(name),
		isLabel:     labelWords.MatchString(name),
		isTime:      timeWords.MatchString(name),
		isUpdate:    updateWords.MatchString(name),
		isCurrency:  currencyWords.MatchString(name),
		isBalance:   balanceWords.MatchString(name),
		isCount:     tallyWords.MatchString(name),
		dayRank:     rank(dayWords, name),
		orderIDRank: rank(orderIDWords, name),
	}
	// A name such as refund_reason or price_id has a word for money, but names no amount.
	isNoAmount := m.isID || m.isLabel || wordyWords.MatchString(name)
	m.isMoney = !isNoAmount && (m.isBalance || moneyWords.MatchString(name))
	if m.isUpdate || laterWords.MatchString(name) {
		m.dayRank = -1
	}
	return m
}

// rank returns the number, from 1, of the last pattern that matches, or 0.
func rank(patterns []*regexp.Regexp, name string) int {
	for i, pattern := range slices.Backward(patterns) {
		if pattern.MatchString(name) {
			return i + 1
		}
	}
	return 0
}

// findOrderID returns the position of the eligible field most like an order id, or -1.
func findOrderID(fields []*field, eligible func(*field) bool) int {
	isShopify := slices.ContainsFunc(fields, func(f *field) bool { return strings.HasPrefix(f.key, "lineitem") })
	best, bestRank := -1, 0
	for i, f := range fields {
		if f.key == "name" && !isShopify {
			continue
		}
		if f.meaning.orderIDRank > bestRank && eligible(f) {
			best, bestRank = i, f.meaning.orderIDRank
		}
	}
	return best
}
