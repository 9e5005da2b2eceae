package main

import (
	"math/rand/v2"
	"slices"
	"time"
)

const (
	days         = 28
	csvDays      = 21 // after these the shop switches to Parquet
	faultyDay    = 2  // the export that is later corrected
	maxUpdates   = 12 // a day
	shippingFee  = 490
	freeShipping = 5000
)

var (
	opening   = time.Date(2026, time.February, 16, 0, 0, 0, 0, time.UTC)
	prices    = []int64{650, 890, 1250, 1490, 1990, 2400, 3450, 5900} // in cents
	countries = []string{"DE", "DE", "DE", "FR", "FR", "NL", "NL", "AT", "BE", "ES", "IE", "IT"}
)

// order is one version of an order.
type order struct {
	id, customer    int64
	status, country string
	cents           int64
	placed, updated time.Time
}

// export is one day's file: the orders placed or changed on that day.
type export struct {
	day     time.Time
	parquet bool
	orders  []order
}

type shop struct {
	random  *rand.Rand
	lastID  int64
	updates [days][]order
}

// simulate returns every day's export, and the corrected version of the faulty one.
func simulate() (exports []export, corrected export) {
	s := &shop{random: rand.New(rand.NewPCG(2026, 216)), lastID: 1000}
	for day := range days {
		e := export{day: opening.AddDate(0, 0, day), parquet: day >= csvDays}
		placed := s.takeOrders(e.day)
		for i, o := range placed {
			// The faulty orders never change, or a later version would hide their correction.
			if isFaulty := day == faultyDay && i < 2; !isFaulty {
				s.planUpdates(o, day)
			}
		}
		e.orders = slices.Concat(s.updates[day], placed)
		if day == faultyDay {
			corrected = spoil(e, len(s.updates[day]))
		}
		exports = append(exports, e)
	}
	return exports, corrected
}

// spoil drops the decimal point of order i, and returns the export as it should
// have been: with that amount right, and without the order after it.
func spoil(e export, i int) (corrected export) {
	corrected = e
	corrected.orders = slices.Delete(slices.Clone(e.orders), i+1, i+2)
	e.orders[i].cents *= 100
	return corrected
}

func (s *shop) takeOrders(day time.Time) []order {
	count := 15 + s.random.IntN(9)
	if day.Weekday() == time.Saturday || day.Weekday() == time.Sunday {
		count += 5
	}
	times := make([]time.Time, count)
	for i := range times {
		times[i] = s.timeOn(day)
	}
	slices.SortFunc(times, time.Time.Compare)

	orders := make([]order, count)
	for i, at := range times {
		s.lastID++
		customer := 100 + s.random.IntN(400)
		orders[i] = order{
			id: s.lastID, customer: int64(customer), country: countries[customer%len(countries)],
			status: "paid", cents: s.basket(), placed: day, updated: at,
		}
	}
	return orders
}

func (s *shop) basket() (cents int64) {
	for range 1 + s.random.IntN(4) {
		cents += prices[s.random.IntN(len(prices))]
	}
	if cents < freeShipping {
		cents += shippingFee
	}
	return cents
}

// planUpdates ships about half of the orders, and refunds a few of those.
func (s *shop) planUpdates(o order, day int) {
	shipped := day + 1 + s.random.IntN(3)
	isShipped := s.random.IntN(2) == 0 && s.update(o, "shipped", shipped)
	if isShipped && s.random.IntN(8) == 0 {
		s.update(o, "refunded", shipped+3+s.random.IntN(7))
	}
}

// update adds a new version of the order to that day's export, and reports whether that had room for it.
func (s *shop) update(o order, status string, day int) bool {
	if day >= days || len(s.updates[day]) == maxUpdates {
		return false
	}
	o.status = status
	o.updated = s.timeOn(opening.AddDate(0, 0, day))
	s.updates[day] = append(s.updates[day], o)
	return true
}

func (s *shop) timeOn(day time.Time) time.Time {
	return day.Add(6*time.Hour + time.Duration(s.random.IntN(17*60*60))*time.Second)
}
