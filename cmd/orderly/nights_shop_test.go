package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// openDays is how many days' orders may still change, today's included.
const openDays = 3

// sale is an order as the shop knows it.
type sale struct {
	id        int
	day       time.Time
	cents     int
	note      string
	updated   time.Time
	cancelled bool
}

func (s sale) date() string { return s.day.Format(time.DateOnly) }

func (s sale) amount() string { return inUnits(s.cents) }

func (s sale) status() string {
	if s.cancelled {
		return "cancelled"
	}
	return "paid"
}

func inUnits(cents int) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }

// change is a sale as one commit left it.
type change struct {
	sale
	isNew bool
}

// business is a shop that knows nothing of files or of orderly.
type business struct {
	random  *rand.Rand
	cancels bool
	today   time.Time
	clock   time.Time
	sales   []sale
	log     []change // for the reader to empty
}

// trade passes a day.
func (b *business) trade() {
	b.today = b.today.AddDate(0, 0, 1)
	b.clock = b.today.Add(6 * time.Hour)
	b.amend()
	for range b.demand() {
		b.sales = append(b.sales, sale{
			id:    len(b.sales) + 1,
			day:   b.today,
			cents: b.price(),
			note:  awkwardNotes[b.random.IntN(len(awkwardNotes))],
		})
		b.commit(&b.sales[len(b.sales)-1], true)
	}
}

func (b *business) demand() int {
	switch {
	case b.today.YearDay() == 1:
		return 0
	case b.today.Day() == 27:
		return 40
	case b.today.Weekday() == time.Sunday:
		return 3
	}
	return 12 + b.random.IntN(8)
}

func (b *business) price() int { return 500 + b.random.IntN(20000) }

// amend corrects and cancels some open orders. A day's last two stay, one for each
// shop of byShop, as no window can tell of a day without orders.
func (b *business) amend() {
	for _, open := range b.window() {
		s := &b.sales[open.id-1]
		luck := b.random.IntN(100)
		switch {
		case b.cancels && luck < 10 && !b.isAmongLastTwo(*s):
			s.cancelled = true
		case luck >= 65:
			s.cents = b.price()
		default:
			continue
		}
		b.commit(s, false)
	}
}

func (b *business) isAmongLastTwo(s sale) bool {
	nextButOne := s.id + 1 // as an index
	return nextButOne >= len(b.sales) || !b.sales[nextButOne].day.Equal(s.day)
}

func (b *business) commit(s *sale, isNew bool) {
	b.clock = b.clock.Add(time.Minute)
	s.updated = b.clock
	b.log = append(b.log, change{*s, isNew})
}

func (b *business) where(keep func(sale) bool) []sale {
	return slices.DeleteFunc(slices.Clone(b.sales), func(s sale) bool { return !keep(s) })
}

func (b *business) standing() []sale {
	return b.where(func(s sale) bool { return !s.cancelled })
}

func (b *business) salesOn(day time.Time) []sale {
	return b.where(func(s sale) bool { return !s.cancelled && s.day.Equal(day) })
}

// ofLast returns the standing orders of so many days.
func (b *business) ofLast(days int) []sale {
	before := b.today.AddDate(0, 0, -days)
	return b.where(func(s sale) bool { return !s.cancelled && s.day.After(before) })
}

func (b *business) window() []sale { return b.ofLast(openDays) }

// changedToday has the cancelled orders too.
func (b *business) changedToday() []sale {
	return b.where(func(s sale) bool { return s.updated.After(b.today) })
}

func daysOf(sales []sale) (days []time.Time) {
	for _, s := range sales {
		days = append(days, s.day)
	}
	return slices.Compact(days)
}

func spell(sales []sale, line func(sale) string) (rows []string) {
	for _, s := range sales {
		rows = append(rows, line(s))
	}
	return rows
}

// dealt shares sales out among parts, differently each time.
func (b *business) dealt(sales []sale, parts int) [][]sale {
	hands := make([][]sale, parts)
	for _, s := range sales {
		part := b.random.IntN(parts)
		hands[part] = append(hands[part], s)
	}
	return hands
}
