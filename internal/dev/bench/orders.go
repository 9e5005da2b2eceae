package main

import (
	"encoding/binary"
	"iter"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/google/uuid"
)

const (
	seed        = 20260101
	day         = 24 * time.Hour
	columnNames = "order_id,customer_id,status,amount,currency,quantity,order_date,updated_at"
)

var (
	firstDay   = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)
	statuses   = []string{"placed", "paid", "shipped", "delivered", "cancelled"}
	currencies = []string{"EUR", "USD", "GBP"}
)

// keyType is the SQL type of order_id.
type keyType string

const (
	orderedKeys keyType = "bigint"
	randomKeys  keyType = "uuid"
)

func (k keyType) columns() string {
	return "(order_id " + string(k) + `, customer_id bigint, status text, amount numeric(12,2),
		currency text, quantity integer, order_date date, updated_at timestamptz)`
}

func (k keyType) appendKey(out []byte, number int64) []byte {
	if k == orderedKeys {
		return strconv.AppendInt(out, number, 10)
	}
	random := rand.NewPCG(uint64(number), seed)
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:8], random.Uint64())
	binary.BigEndian.PutUint64(id[8:], random.Uint64())
	return append(out, id.String()...)
}

type order struct {
	number, customer, cents int64
	quantity                int32
	status, currency        string
	placed, updated         time.Time
}

// newOrder depends on its arguments alone, so any file can repeat an order of another.
func newOrder(number int64, placed time.Time) order {
	random := rand.NewPCG(seed, uint64(number))
	below := func(n int) int64 { return int64(random.Uint64() % uint64(n)) }
	return order{
		number:   number,
		customer: 1 + below(500_000),
		cents:    100 + below(50_000),
		quantity: int32(1 + below(9)),
		status:   statuses[below(len(statuses))],
		currency: currencies[below(len(currencies))],
		placed:   placed,
		updated:  placed.Add(time.Duration(below(86_400)) * time.Second),
	}
}

// amended is a later version of the order.
func (o order) amended() order {
	o.cents += 50
	o.updated = o.updated.Add(day)
	return o
}

// line is one of the order's rows, counted from 0. Each has an amount of its own.
func (o order) line(i int) order {
	o.cents += int64(i) * 125
	return o
}

// newOrders yields count orders, numbered after the first skip and spread evenly over some days.
func newOrders(skip, count int, from time.Time, days int) iter.Seq[order] {
	return func(yield func(order) bool) {
		for i := range count {
			if !yield(newOrder(int64(skip+i+1), from.Add(time.Duration(i*days/count)*day))) {
				return
			}
		}
	}
}

func edited(orders iter.Seq[order], edit func(order) order) iter.Seq[order] {
	return func(yield func(order) bool) {
		orders(func(o order) bool { return yield(edit(o)) })
	}
}

// filtered yields the orders that pass a test.
func filtered(orders iter.Seq[order], passes func(order) bool) iter.Seq[order] {
	return func(yield func(order) bool) {
		for o := range orders {
			if passes(o) && !yield(o) {
				return
			}
		}
	}
}
