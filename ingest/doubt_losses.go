package ingest

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/loader"
)

// loss is how many orders something had, and how many of those would leave the table.
type loss struct{ had, lost float64 }

func lossOf(orders loader.Orders) loss { return loss{orders.Had(), orders.Lost} }

func (l loss) plus(more loss) loss { return loss{l.had + more.had, l.lost + more.lost} }

func (l loss) isTotal() bool { return l.lost > 0 && l.had-l.lost < 1e-6 }

func (l loss) isMass() bool {
	had, lost := math.Round(l.had), math.Round(l.lost)
	return lost > plan.Few && 2*lost > had
}

// doubtLosses raises hold.Shrinks and hold.Window, and hold.Cut for an earliest day.
func (h *hearing) doubtLosses(ctx context.Context, evidence loader.Evidence) error {
	var slid []int64
	for _, a := range h.arrivals {
		days := h.lossesOfOverwritten(a, evidence)
		h.doubtOverwrite(a, days)
		if h.doubtWindow(a, days) {
			slid = append(slid, a.parts[0].id())
		}
	}
	for _, share := range evidence.Shares {
		h.doubtShare(share.Files, share.Days, evidence)
	}
	for _, cut := range evidence.Cuts {
		if a := h.byFile[cut.File]; a == nil || h.earlierPart(a, cut.Day, evidence) == 0 {
			continue
		}
		h.raise(h.byFile[cut.File], hold.Doubt{
			Kind:     hold.Cut,
			Evidence: fmt.Sprintf("it would take the first %.0f orders out of its earliest day, %s", cut.Orders, cut.Day),
			Answer:   "if the export starts within a day, set `key` in place of `replaces`, and run `" + hold.Command("reingest --rebuild", h.cfg.Argument()) + "`",
		})
	}
	return h.book.NoteSlid(ctx, h.tx, slid)
}

// lossesOfOverwritten returns, by day, those of the contents that an arrival takes the place of.
func (h *hearing) lossesOfOverwritten(a *arrival, evidence loader.Evidence) map[calendar.Day]loader.Orders {
	days, brings := map[calendar.Day]loader.Orders{}, map[calendar.Day]int64{}
	for _, f := range a.parts {
		expires := f.Action == plan.Remove && !f.Delivery.IsRewritten()
		for day, orders := range evidence.Withdrawn[f.File.ID] {
			if expires {
				orders.Lost, orders.Outgoing = 0, 0
			}
			days[day] = days[day].Plus(orders)
		}
		if f.loading() {
			for day, rows := range f.tally.Days {
				brings[day] += rows
			}
		}
	}
	if len(h.cfg.Key) > 0 {
		return days
	}
	for day, orders := range days { // a row that another takes the place of may only have changed
		orders.Lost = min(orders.Lost, float64(max(orders.Rows-brings[day], 0)))
		for _, share := range evidence.Shares {
			if slices.Contains(share.Files, somePart(a.parts).id()) {
				orders.Lost = min(orders.Lost, share.Days[day].Lost)
			}
		}
		orders.Outgoing = orders.Lost
		days[day] = orders
	}
	return days
}

func (h *hearing) doubtOverwrite(a *arrival, days map[calendar.Day]loader.Orders) {
	var all loader.Orders
	for _, orders := range days {
		all = all.Plus(orders)
	}
	if all.Lost == 0 {
		return
	}
	l, what := lossOf(all), "the file that it overwrites"
	if a.parts[0].Delivery != nil {
		before, _ := sizes(a.parts)
		l.had *= float64(max(before.good, all.Rows)) / float64(all.Rows) // for the parts that were not read
		what = "the delivery that it rewrites"
	}
	h.doubtLoss(a, what, l)
}

func (h *hearing) doubtLoss(a *arrival, what string, l loss) {
	if l.isMass() {
		h.raise(a, hold.Doubt{
			Kind:     hold.Shrinks,
			Evidence: fmt.Sprintf("it would take %.0f of the %.0f orders out of %s", l.lost, l.had, what),
			Answer:   "if it is incomplete, upload it again",
		})
	}
}

// doubtWindow reports whether a small file has used up its one overwrite of that kind.
func (h *hearing) doubtWindow(a *arrival, days map[calendar.Day]loader.Orders) (slid bool) {
	f := a.parts[0]
	isExplained := a.source.OverwriteIsSet || hasSnapshots(a.source) || f.Delivery != nil
	if isExplained || len(days) == 0 || len(f.tally.Days) == 0 {
		return false
	}
	was := calendar.Days(days)
	first, last, next := was[0], was[len(was)-1], slices.Max(calendar.Days(f.tally.Days))
	if next <= last || !lossOf(days[first]).isTotal() {
		return false
	}
	if f.File.StoredRows <= plan.Few && !f.overwrites.Slid {
		return true
	}
	keep := "`on_overwrite: accumulate`"
	if len(h.cfg.Key) == 0 && a.source.Replaces == "" {
		keep += " with `key` or `replaces: days`"
	}
	h.raise(a, hold.Doubt{
		Kind:     hold.Window,
		Evidence: fmt.Sprintf("it overwrites a file so that all orders of %s would leave the table, and those of %s come", first, next),
		Answer:   "to keep what the name had before, set " + keep + "; if each overwrite is a correction, set `on_overwrite: replace`",
	})
	return false
}

// doubtShare is for what the files replace, and blames the greatest of them that is new.
func (h *hearing) doubtShare(files []int64, days map[calendar.Day]loader.Orders, evidence loader.Evidence) {
	var blamed *arrival
	isAmongThem := func(f *file) bool { return f.loading() && slices.Contains(files, f.id()) }
	for _, a := range h.arrivals {
		if slices.ContainsFunc(a.parts, isAmongThem) && !a.moved && !a.isSuperseded(evidence) {
			blamed = a
		}
	}
	if blamed == nil {
		return
	}
	var all loss
	byDay := map[calendar.Day]loss{}
	for day, orders := range days {
		now := lossOf(orders)
		had := now.had * h.earlierPart(blamed, day, evidence)
		byDay[day] = loss{had, max(had-(now.had-now.lost), 0)}
		all = all.plus(byDay[day])
	}
	if hasSnapshots(blamed.source) {
		h.doubtLoss(blamed, "the table", all)
		return
	}
	for day, l := range calendar.InOrder(byDay) {
		h.doubtLoss(blamed, day.String(), l)
	}
	h.doubtLoss(blamed, "the days that it replaces", all)
}

// earlierPart returns how much of a day, from 0 to 1, was there when the run began.
func (h *hearing) earlierPart(a *arrival, day calendar.Day, evidence loader.Evidence) float64 {
	if len(h.cfg.Sources) > 1 && !h.total.of(a.source).hasLoaded { // what the run has added is of the others
		return 1
	}
	return min(1, float64(h.total.earlier[day])/float64(evidence.RowsBefore[day]))
}
