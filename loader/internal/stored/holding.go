package stored

import (
	"bytes"
	"context"
	"iter"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/table"
)

// Holding says which rows of a day a file holds, and on which lines.
type Holding struct {
	Holder
	Packed []byte
}

// Entry is one row of a holding.
type Entry struct {
	Number int32
	Line   int64
}

var entryCounting = &counting{0, 1}

// Pack packs entries, which do best in the order of their lines.
func Pack(entries []Entry) []byte {
	p := packer{counting: entryCounting}
	for _, e := range entries {
		p.add(&record{int64(e.Number), e.Line})
	}
	return p.finish()
}

// Rows yields the number and place of each row that is held, of a day that has so many.
func (h Holding) Rows(count int) iter.Seq2[int32, Place] {
	return func(yield func(int32, Place) bool) {
		for _, r := range unpack(h.Packed, entryCounting, count) {
			if 0 <= r[0] && r[0] < int64(count) && !yield(int32(r[0]), Place{h.File, r[1]}) {
				return
			}
		}
	}
}

// Holdings returns those of a day, the greatest first: of the files given, or of all for nil.
func Holdings(ctx context.Context, t table.Table, day calendar.Day, files []int64) ([]Holding, error) {
	return readHoldings(ctx, t, day, files, nil)
}

// HoldingsOf returns those of one delivery.
func HoldingsOf(ctx context.Context, t table.Table, day calendar.Day, delivery string) ([]Holding, error) {
	return readHoldings(ctx, t, day, nil, &delivery)
}

func readHoldings(ctx context.Context, t table.Table, day calendar.Day, files []int64, delivery *string) (holdings []Holding, err error) {
	err = t.Query(ctx, "read holdings", func(f table.Fields) { holdings = append(holdings, holdingOf(f)) }, t.Name, day, files, delivery)
	slices.SortFunc(holdings, func(a, b Holding) int { return b.Compare(a.Holder) })
	return holdings, err
}

func holdingOf(f table.Fields) Holding {
	return Holding{Holder: holderOf(f), Packed: bytes.Clone(f[5])}
}

// Withdraw deletes the holdings of the files, on some days or for nil on all, and visits each.
func Withdraw(ctx context.Context, t table.Table, files []int64, days []calendar.Day, visit func(calendar.Day, Holding)) error {
	return t.Query(ctx, "withdraw holdings", func(f table.Fields) { visit(f.Day(6), holdingOf(f)) }, files, days)
}

// HoldingWriter gathers new holdings.
type HoldingWriter struct {
	days                    []calendar.Day
	files                   []int64
	paths, deliveries, pers []string
	ranks, packed           [][]byte
}

// Add adds a holding.
func (w *HoldingWriter) Add(day calendar.Day, h Holding) {
	w.days, w.files, w.packed = append(w.days, day), append(w.files, h.File), append(w.packed, h.Packed)
	w.paths, w.deliveries, w.pers = append(w.paths, h.Path), append(w.deliveries, h.Delivery), append(w.pers, h.Per)
	w.ranks = append(w.ranks, []byte(h.Rank))
}

// Flush writes what was added.
func (w *HoldingWriter) Flush(ctx context.Context, t table.Table) error {
	if len(w.days) == 0 {
		return nil
	}
	defer func() { *w = HoldingWriter{} }()
	return t.Exec(ctx, "write holdings", t.Name, w.days, w.files, w.paths, w.deliveries, w.pers, w.ranks, w.packed)
}
