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

// isTotal reports whether every order is lost. The counts are sums of fractions, so they are not exact.
func (l loss) isTotal() bool { return l.lost > 0 && l.had-l.lost < 1e-6 }

// isMass reports whether more than a few orders are lost, and over half of all.
func (l loss) isMass() bool {
	had, lost := math.Round(l.had), math.Round(l.lost)
	return lost > plan.Few && 2*lost > had
}

// doubtLosses raises the doubts about orders that would leave the table: hold.Shrinks, hold.Window, and
// hold.Cut for an export that starts within its earliest day.
func (j *judgement) doubtLosses(ctx context.Context, evidence loader.Evidence) error {
	var slid []int64
	for _, a := range j.arrivals {
		days := j.lossesOfOverwritten(a, evidence)
		j.doubtOverwrite(a, days)
		if j.doubtWindow(a, days) {
			slid = append(slid, a.parts[0].id())
		}
	}
	for _, share := range evidence.Shares {
		j.doubtShare(share.Files, share.Days, evidence)
	}
	for _, cut := range evidence.Cuts {
		a := j.byFile[cut.File]
		if a == nil || j.earlierPart(a, cut.Day, evidence) == 0 {
			continue
		}
		j.raise(a, hold.Doubt{
			Kind:     hold.Cut,
			Evidence: fmt.Sprintf("it would take the first %.0f orders out of its earliest day, %s", cut.Orders, cut.Day),
			Answer:   "if the export starts within a day, set `key` in place of `replaces`, and run `" + hold.Command("reingest --rebuild", j.cfg.Argument()) + "`",
		})
	}
	return j.book.NoteSlid(ctx, j.tx, slid)
}

// lossesOfOverwritten returns, by day, what becomes of the orders of the contents that an arrival replaces.
func (j *judgement) lossesOfOverwritten(a *arrival, evidence loader.Evidence) map[calendar.Day]loader.Orders {
	days := map[calendar.Day]loader.Orders{}
	brings := map[calendar.Day]int64{}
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
	if len(j.cfg.Key) > 0 {
		return days
	}
	// Without a key, a row that leaves while another comes may only have changed.
	for day, orders := range days {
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

func (j *judgement) doubtOverwrite(a *arrival, days map[calendar.Day]loader.Orders) {
	var all loader.Orders
	for _, orders := range days {
		all = all.Plus(orders)
	}
	if all.Lost == 0 {
		return
	}
	l := lossOf(all)
	what := "the file that it overwrites"
	if a.parts[0].Delivery != nil {
		before, _ := rowCountsOf(a.parts)
		l.had *= float64(max(before.good, all.Rows)) / float64(all.Rows) // scaled up for the parts that were not read
		what = "the delivery that it rewrites"
	}
	j.doubtLoss(a, what, l)
}

func (j *judgement) doubtLoss(a *arrival, what string, l loss) {
	if l.isMass() {
		j.raise(a, hold.Doubt{
			Kind:     hold.Shrinks,
			Evidence: fmt.Sprintf("it would take %.0f of the %.0f orders out of %s", l.lost, l.had, what),
			Answer:   "if it is incomplete, upload it again",
		})
	}
}

// doubtWindow raises hold.Window for an overwrite that loses its earliest day and brings a later one, as a
// rolling export does. A small file may do that once without a doubt. The result says whether it just has,
// which is then recorded.
func (j *judgement) doubtWindow(a *arrival, days map[calendar.Day]loader.Orders) (slid bool) {
	f := a.parts[0]
	isExplained := a.source.OverwriteIsSet || hasSnapshots(a.source) || f.Delivery != nil
	if isExplained || len(days) == 0 || len(f.tally.Days) == 0 {
		return false
	}
	was := calendar.Days(days)
	first, last := was[0], was[len(was)-1]
	next := slices.Max(calendar.Days(f.tally.Days))
	if next <= last || !lossOf(days[first]).isTotal() {
		return false
	}
	if f.File.StoredRows <= plan.Few && !f.overwrites.Slid {
		return true
	}
	keep := "`on_overwrite: accumulate`"
	if len(j.cfg.Key) == 0 && a.source.Replaces == "" {
		keep += " with `key` or `replaces: days`"
	}
	j.raise(a, hold.Doubt{
		Kind:     hold.Window,
		Evidence: fmt.Sprintf("it overwrites a file so that all orders of %s would leave the table, and those of %s come", first, next),
		Answer:   "to keep what the name had before, set " + keep + "; if each overwrite is a correction, set `on_overwrite: replace`",
	})
	return false
}

// doubtShare raises hold.Shrinks for the orders that some files take out of the table under `replaces`. It
// blames the greatest of those files that is new.
func (j *judgement) doubtShare(files []int64, days map[calendar.Day]loader.Orders, evidence loader.Evidence) {
	var blamed *arrival
	isAmongThem := func(f *file) bool { return f.loading() && slices.Contains(files, f.id()) }
	for _, a := range j.arrivals {
		if slices.ContainsFunc(a.parts, isAmongThem) && !a.moved && !a.isOutranked(evidence) {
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
		had := now.had * j.earlierPart(blamed, day, evidence)
		remaining := now.had - now.lost
		byDay[day] = loss{had: had, lost: max(had-remaining, 0)}
		all = all.plus(byDay[day])
	}
	if hasSnapshots(blamed.source) {
		j.doubtLoss(blamed, "the table", all)
		return
	}
	for day, l := range calendar.InOrder(byDay) {
		j.doubtLoss(blamed, day.String(), l)
	}
	j.doubtLoss(blamed, "the days that it replaces", all)
}

// earlierPart returns how much of a day, from 0 to 1, was there when the run began.
func (j *judgement) earlierPart(a *arrival, day calendar.Day, evidence loader.Evidence) float64 {
	if len(j.cfg.Sources) > 1 && !j.total.of(a.source).hasLoaded { // all that the run has added came from other sources
		return 1
	}
	return min(1, float64(j.total.earlier[day])/float64(evidence.RowsBefore[day]))
}
