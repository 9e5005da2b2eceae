package stored

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/fileorder"
	"github.com/orderly/orderly/loader/internal/table"
)

// Holder is a file, as far as its rank goes. Its unit is its delivery, or else itself.
type Holder struct {
	File     int64
	Path     string
	Delivery string         // empty if it stands alone
	Per      string         // the same for files that agree on replaces_per
	Rank     fileorder.Rank // empty in a table that has yet to be upgraded, which goes by the bytes of the names
}

// Name is that of its unit.
func (h Holder) Name() string { return cmp.Or(h.Delivery, h.Path) }

// SameUnit reports whether the two are one file, or parts of one delivery.
func (h Holder) SameUnit(other Holder) bool {
	return h.Delivery == other.Delivery && (h.Delivery != "" || h.File == other.File)
}

// Compare orders files by rank, which keeps the parts of a unit together. The contents
// of one path come in the order of their ids; a negative one is not yet stored.
func (h Holder) Compare(other Holder) int {
	return cmp.Or(cmp.Compare(h.Rank, other.Rank), cmp.Compare(h.Name(), other.Name()), cmp.Compare(h.Delivery, other.Delivery),
		cmp.Compare(h.Path, other.Path), cmp.Compare(uint64(h.File), uint64(other.File)))
}

// Holders returns the files that hold rows on the days, by id.
func Holders(ctx context.Context, t table.Table, days []calendar.Day) (map[int64]Holder, error) {
	holders := map[int64]Holder{}
	return holders, t.Query(ctx, "holders", func(f table.Fields) { holders[f.Int8(0)] = holderOf(f) }, t.Name, days)
}

func holderOf(f table.Fields) Holder {
	return Holder{File: f.Int8(0), Path: string(f[1]), Delivery: string(f[2]), Per: string(f[3]), Rank: fileorder.Rank(f[4])}
}

// Rank is where a file stands among others.
type Rank struct {
	File int32 // from 1 up
	Unit int32 // the rank of the least file in its unit
	Per  int32 // the same for files that replace each other
}

// Order has the rank of each file. An unknown one is the least.
type Order map[int64]Rank

// OrderOf ranks files.
func OrderOf(holders map[int64]Holder) Order {
	order, pers := make(Order, len(holders)), map[string]int32{}
	var last Holder
	var rank Rank
	for _, h := range slices.SortedFunc(maps.Values(holders), Holder.Compare) {
		if rank.File++; !h.SameUnit(last) {
			rank.Unit = rank.File
		}
		if pers[h.Per] == 0 {
			pers[h.Per] = rank.File
		}
		rank.Per = pers[h.Per]
		order[h.File], last = rank, h
	}
	return order
}

// LoadOrder ranks the files that hold rows on the days.
func LoadOrder(ctx context.Context, t table.Table, days []calendar.Day) (Order, error) {
	holders, err := Holders(ctx, t, days)
	return OrderOf(holders), err
}

// AllHolders returns every file that holds rows, and every snapshot, by id.
func AllHolders(ctx context.Context, t table.Table) (map[int64]Holder, error) {
	days, err := AllDays(ctx, t)
	if err != nil {
		return nil, err
	}
	return Holders(ctx, t, append(days, table.NoDay))
}

// Compare orders places by file, and then by line.
func (o Order) Compare(a, b Place) int {
	if a.File == b.File {
		return cmp.Compare(a.Line, b.Line)
	}
	return cmp.Compare(o[a.File].File, o[b.File].File)
}

// SameUnit reports whether two places are in one file, or in parts of one delivery.
func (o Order) SameUnit(a, b Place) bool { return a.File == b.File || o[a.File].Unit == o[b.File].Unit }
