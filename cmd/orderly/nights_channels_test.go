package main

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// These are the exporters of the shop in docs/sources.md.

const (
	marketHeader    = "Bestellnummer;Datum;Kunde;Betrag"
	customersHeader = "customer_id,name,country"
	refundsHeader   = "refund_id,refund_date,channel,order_id,order_date,amount"

	regulars = 20 // customers
)

// channelOf leaves a day's last two sales to the channels that cannot tell of a day without any.
func (b *business) channelOf(s sale) string {
	if s.id%3 == 0 && !b.isAmongLastTwo(s) {
		return "web"
	}
	return []string{"market", "till"}[s.id%2]
}

func (b *business) soldBy(channel string, sales []sale) []sale {
	return slices.DeleteFunc(sales, func(s sale) bool { return b.channelOf(s) != channel })
}

// number is shared by sales of different channels.
func (b *business) number(s sale) int {
	if b.channelOf(s) == "web" {
		return s.id / 3
	}
	return (s.id + 1) / 2
}

// buyerOf changes with each correction at the till, so that one customer goes and another comes in the same night.
func (b *business) buyerOf(s sale) int {
	if b.channelOf(s) == "till" {
		return regulars + s.cents
	}
	return s.id % regulars
}

func (b *business) customers(separator string) (rows []string) {
	known := map[int]bool{}
	for id := range regulars {
		known[id] = true
	}
	for _, s := range b.standing() {
		known[b.buyerOf(s)] = true
	}
	for _, id := range slices.Sorted(maps.Keys(known)) {
		country := []string{"DE", "AT"}[(id+b.today.YearDay())/30%2]
		rows = append(rows, strings.Join([]string{fmt.Sprint(id), fmt.Sprint("Customer ", id), country}, separator))
	}
	return rows
}

// refunds are for every fifth of these sales, on the day when it can no longer change.
func (b *business) refunds(sales []sale, separator string) (rows []string) {
	for _, s := range sales {
		if day := s.day.AddDate(0, 0, openDays); s.id%5 == 0 && !day.After(b.today) {
			fields := []string{fmt.Sprint(s.id), day.Format(time.DateOnly), b.channelOf(s), fmt.Sprint(b.number(s)), s.date(), s.amount()}
			rows = append(rows, strings.Join(fields, separator))
		}
	}
	return rows
}

type receipt struct {
	Number   int64   `parquet:"receipt"`
	Customer int64   `parquet:"customer_id"`
	Total    float64 `parquet:"total"`
}

func receipts(t *testing.T, rows ...receipt) string {
	var content bytes.Buffer
	testrig.Must(t, parquet.Write(&content, rows))
	return content.String()
}

func webOrder(number int, date string, customer int, amount, status string) string {
	return fmt.Sprintf(`{"order_id": %d, "order_date": %q, "customer_id": %d, "amount": %s, "status": %q}`, number, date, customer, amount, status)
}

func exportChannels(p *play) {
	b := p.shop
	p.send("customers/customers-"+p.date()+".csv", under(customersHeader, b.customers(",")...))
	if rows := b.refunds(b.salesOn(b.today.AddDate(0, 0, -openDays)), ","); len(rows) > 0 {
		p.send("refunds/refunds-"+p.date()+".csv", under(refundsHeader, rows...))
	}
	exportWeb(p)
	exportMarket(p)
	exportTill(p)
}

func exportWeb(p *play) {
	b := p.shop
	records := spell(b.soldBy("web", b.changedToday()), func(s sale) string {
		return webOrder(b.number(s), s.date(), b.buyerOf(s), s.amount(), s.status())
	})
	if len(records) > 0 {
		p.send("web/"+p.date()+".jsonl", lines(records...))
	}
}

func exportMarket(p *play) {
	const german = "02.01.2006"
	b := p.shop
	rows := spell(b.soldBy("market", b.window()), func(s sale) string {
		return fmt.Sprintf("%d;%s;%d;%s", b.number(s), s.day.Format(german), b.buyerOf(s), strings.Replace(s.amount(), ".", ",", 1))
	})
	p.send("market/Bestellungen-"+b.today.Format(german)+".csv", under(marketHeader, rows...))
}

func exportTill(p *play) {
	b := p.shop
	for _, day := range daysOf(b.soldBy("till", b.changedToday())) {
		var rows []receipt
		for _, s := range b.soldBy("till", b.salesOn(day)) {
			rows = append(rows, receipt{int64(b.number(s)), int64(b.buyerOf(s)), float64(s.cents) / 100})
		}
		folder := "till/dt=" + day.Format(time.DateOnly)
		p.remove(folder)
		p.upload(fmt.Sprintf("%s/part-%08x.parquet", folder, b.random.Uint32()), receipts(p.t, rows...))
	}
	p.send("till/_SUCCESS", "")
}

var channelViews = []view{
	{
		query: `select channel, ` + orderFields + `, customer_id, status from orders`,
		rows: func(b *business) []string {
			return spell(b.standing(), func(s sale) string {
				return fmt.Sprintf("%s|%d|%s|%s|%d|paid", b.channelOf(s), b.number(s), s.date(), s.amount(), b.buyerOf(s))
			})
		},
	},
	{
		query: `select customer_id, name, country from customers`,
		rows:  func(b *business) []string { return b.customers("|") },
	},
	{
		query: `select refund_id, to_char(refund_date, 'YYYY-MM-DD'), channel, ` + orderFields + ` from refunds`,
		rows:  func(b *business) []string { return b.refunds(b.standing(), "|") },
	},
}
