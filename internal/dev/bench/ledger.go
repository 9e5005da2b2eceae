package main

import (
	"fmt"
	"math/rand/v2"
)

const (
	revisedEvery  = 100 // one order in so many differs between a ledger's two exports
	replacedShare = 10  // of those, one in so many is cancelled and a new one placed
)

// shuffles has a prime for each export. It divides no day's number of rows, so multiplying by it permutes a day's orders.
var shuffles = [...]int{7919, 104729}

// ledger is all the orders of some days, and is exported twice: 0 and 1.
type ledger struct{ days, rowsPerDay int }

// order returns the one at an index. Numbers are even, which leaves room for the second export to add some.
func (l ledger) order(export, index int) order {
	o := newOrder(2*int64(index+1), firstDay.AddDate(0, 0, index/l.rowsPerDay))
	random := rand.NewPCG(seed+2, uint64(index))
	switch {
	case export == 0 || random.Uint64()%revisedEvery != 0:
		return o
	case random.Uint64()%replacedShare == 0:
		return newOrder(o.number+1, o.placed)
	}
	return o.amended()
}

// snapshot is an export as one file, in the order of the keys.
func (l ledger) snapshot(export int) dataset {
	orders := func(yield func(order) bool) {
		for i := range l.days * l.rowsPerDay {
			if !yield(l.order(export, i)) {
				return
			}
		}
	}
	return dataset{fmt.Sprintf("snapshot %d of %+v", export, l), orderedKeys, []file{{fmt.Sprintf("snapshot-%d", export), orders}}}
}

// delivery is an export as Spark writes one after a shuffle. Every part has rows
// of every day, and the two exports share neither the parts' names nor their rows.
func (l ledger) delivery(export, parts int) dataset {
	data := dataset{name: fmt.Sprintf("delivery %d of %+v in %d parts", export, l, parts), key: orderedKeys}
	for part := range parts {
		orders := func(yield func(order) bool) {
			for slot := part; slot < l.days*l.rowsPerDay; slot += parts {
				if !yield(l.order(export, l.shuffled(export, slot))) {
					return
				}
			}
		}
		data.files = append(data.files, file{fmt.Sprintf("orders/part-%05d-job%d", part, export), orders})
	}
	return data
}

// shuffled returns the index of the order that an export has in a slot. That is always one of the same day.
func (l ledger) shuffled(export, slot int) int {
	inDay := slot % l.rowsPerDay
	dayStart := slot - inDay
	return dayStart + (inDay*shuffles[export])%l.rowsPerDay
}
