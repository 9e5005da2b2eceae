package model

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// EachShop draws random orders with line items.
type EachShop struct {
	Dice     *rand.Rand
	Tolerant bool // some rows may be bad

	orders []EachOrder // all so far, for later files to repeat
}

func (s *EachShop) oneIn(n int) bool { return oneIn(s.Dice, n) }

// Export returns a file's next content. That is often a correction of the old, which shifts the lines.
func (s *EachShop) Export(old []EachOrder) []EachOrder {
	orders := []EachOrder{}
	if s.oneIn(2) {
		mayDrop := min(len(old), 1)
		dropped := s.Dice.IntN(mayDrop + 1)
		orders = append(orders, old[dropped:]...)
	}
	for range s.Dice.IntN(5) {
		orders = slices.Insert(orders, s.Dice.IntN(len(orders)+1), s.order())
	}
	return orders
}

func (s *EachShop) day() string { return pick(s.Dice, "2026-03-01", "2026-03-02", "2026-04-01") }

// order returns a new order, or often an earlier one, with all or some of its items.
func (s *EachShop) order() EachOrder {
	order := EachOrder{ID: s.Dice.IntN(4), Version: s.Dice.IntN(3), Day: s.day(), Void: s.oneIn(10), Items: []EachItem{}}
	if len(s.orders) > 0 && s.oneIn(2) {
		order = pick(s.Dice, s.orders...)
		if s.oneIn(2) {
			return order
		}
		order.Items = slices.DeleteFunc(append([]EachItem{}, order.Items...), func(EachItem) bool { return s.oneIn(3) })
	}
	for range s.Dice.IntN(4) {
		order.Items = append(order.Items, s.item())
	}
	if (order.Void || s.Tolerant) && s.oneIn(10) {
		order.Items = nil
	}
	s.orders = append(s.orders, order)
	return order
}

// item is now and then dropped, bad, or has a note that an erasure may match.
func (s *EachShop) item() EachItem {
	item := EachItem{SKU: fmt.Sprint("s", s.Dice.IntN(2)), Qty: 1, Version: s.Dice.IntN(2), Day: s.day()}
	choice := s.Dice.IntN(12)
	switch {
	case choice == 0:
		item.Qty = 0
	case choice == 1 && s.Tolerant:
		item.Qty = -1
	case choice < 5:
		item.Note = fmt.Sprint("n", s.Dice.IntN(4))
	}
	return item
}
