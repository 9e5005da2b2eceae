package index

import (
	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
)

// Owners says whose rows count under `replaces`. The table, or each day, belongs
// to the greatest export that claims it, among the files that replace each other.
// A snapshot claims the table by being there, and a file claims a day by a row
// that is not dropped.
type Owners struct {
	order    Order
	greatest map[territory]int64 // a file of that export
}

type territory struct {
	per int32
	day calendar.Day // zero for the whole table
}

// NewOwners returns the owners among ranked files, before any has made a claim.
func NewOwners(order Order) Owners {
	return Owners{order: order, greatest: map[territory]int64{}}
}

func (o Owners) territory(file int64, day calendar.Day) territory {
	if o.order[file].Replaces == config.ReplacesTable {
		day = 0
	}
	return territory{o.order[file].Per, day}
}

// Claim notes that a file claims the day or, if it is a snapshot, the table.
func (o Owners) Claim(file int64, day calendar.Day) {
	claimed := o.territory(file, day)
	if o.order[file].Export > o.order[o.greatest[claimed]].Export {
		o.greatest[claimed] = file
	}
}

// Owner returns a file of the export that owns the day, among those that could replace this one.
func (o Owners) Owner(file int64, day calendar.Day) int64 { return o.greatest[o.territory(file, day)] }

// Replaced reports whether a file's row on a day gives way to a greater export.
func (o Owners) Replaced(file int64, day calendar.Day, dropped bool) bool {
	return Replaceable(o.order[file].Replaces, dropped) && o.order[file].Export < o.order[o.Owner(file, day)].Export
}

// Replaceable reports whether such a row is ever replaced. A dropped row may
// cancel an order of any day, so only a whole snapshot replaces it.
func Replaceable(replaces config.Replaces, dropped bool) bool {
	return replaces == config.ReplacesTable || replaces == config.ReplacesDays && !dropped
}
