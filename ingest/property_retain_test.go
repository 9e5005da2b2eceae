package ingest

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// TestHistoryWithRetainEndsAsTheModelWithoutTheRetiredMonth retires the first of two months, and has exports go on for both.
func TestHistoryWithRetainEndsAsTheModelWithoutTheRetiredMonth(t *testing.T) {
	s := newShop(t, "")
	var late int64
	rapid.Check(t, func(t *rapid.T) {
		dice := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "dice"), 10))
		rules := model.AnySources(dice, model.Rules{Mode: anyOf(dice, []model.Mode{model.NoKey, model.One, model.One, model.Many})}, 1)[0].Rules
		rules.Mount = ""
		rules.Records = true
		rules.IsSound = true
		h := &retainHistory{exportHistory: newExportHistory(t, s, dice, rules), forgotten: model.Forgotten{}}
		defer h.stop()
		h.play(rapid.IntRange(2, 5).Draw(t, "rounds"))
		late += h.late
	})
	if late == 0 {
		t.Error("no row came for a retired month")
	}
}

type retainHistory struct {
	*exportHistory
	forgotten model.Forgotten
	totals    []string // of the retired days, when they were
	late      int64    // rows that were dropped as retired
}

func isOfRetiredDay(line string) bool { return line < model.FirstRetained }

func (h *retainHistory) play(rounds int) {
	h.fill()
	h.retire()
	for range rounds {
		h.produce()
		if h.table.MayMove(h.Source) {
			return
		}
		h.sweep()
		switch h.dice.IntN(6) {
		case 0:
			h.readAgain(ReingestOptions{All: true})
		case 1:
			h.readAgain(ReingestOptions{Rebuild: true, KeepMissing: true})
		case 2:
			h.verify()
		case 3:
			h.dropUnused()
			h.compareRetained()
		}
	}
	h.verify()
	h.undo()
}

// verify reads the retired rows again, and has them compete. So it is left out while a version shows
// that came after its winner was forgotten, and where a retired row may have been replaced.
func (h *retainHistory) verify() {
	isExact := slices.Equal(h.query(model.ValuesQuery("orders")), h.union().Retained())
	mayBeReplaced := h.table.Replaces == model.WholeDays && h.table.Mode != model.NoKey
	if isExact && !mayBeReplaced {
		h.exportHistory.verify()
	}
}

// undo takes back any run, from before the retirement or after it.
func (h *retainHistory) undo() {
	table := h.union()
	loads := table.Loads()
	run := anyOf(h.dice, loads).Run
	h.Log("undo %d", run)
	table.Undo(loadsOf(run, loads))
	h.become(table)
	h.one(h.worker.Undo(h.rapid.Context(), UndoOptions{Run: run}))
	h.compareRetained()
}

// fill goes on until there is something to retire.
func (h *retainHistory) fill() {
	for round := 0; round < 2 || !slices.ContainsFunc(h.union().Days(), isOfRetiredDay); round++ {
		h.produce()
		h.exportHistory.sweep(true)
		h.table.Number(h.lastRun)
	}
}

func (h *retainHistory) retire() {
	h.reconfigure(func(rules *model.Rules) { rules.Retains = true })
	h.Log("sync, without leave to retire")
	result := h.one(h.worker.Sync(h.rapid.Context(), SyncOptions{}))
	agree(h.rapid, "how many are held", 1, len(result.Held))
	h.compareTable()
	h.totals = filterLines(h.union().Totals(), isOfRetiredDay)
	h.sweep()
}

func filterLines(lines []string, keeps func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !keeps(line) })
}

func (h *retainHistory) sweep() {
	h.Log("sync")
	after, outcome := h.swept(model.Run{AllowsMassDelete: true})
	h.become(after)
	result := h.one(h.worker.Sync(h.rapid.Context(), SyncOptions{AllowMassDelete: true}))
	h.table.Number(result.Run)
	h.late += result.Dropped["retired"]
	h.compareOutcome(outcome, result)
	h.compareRetained()
}

func (h *retainHistory) readAgain(options ReingestOptions) {
	h.Log("reingest %+v", options)
	h.one(h.worker.Reingest(h.rapid.Context(), options))
	h.compareRetained()
}

func (h *retainHistory) compareRetained() {
	rows := h.query(model.ValuesQuery("orders"))
	agree(h.rapid, "the contents that count", h.union().ETags(), h.query(model.ETagsQuery))
	agree(h.rapid, "the table", h.union().RetainedLike(rows, h.forgotten), rows)
	agree(h.rapid, "the table by its history", rows, h.query(model.ValuesQuery("orders_at(clock_timestamp())")))
	agree(h.rapid, "what is left of the retired month", nil, h.query(model.RetiredTracesQuery(h.kept())))
	agree(h.rapid, "the summary of the retired month", h.totals, filterLines(h.query(model.TotalsQuery), isOfRetiredDay))
	agree(h.rapid, "the faults of origins", nil, h.originFaults())
	h.forgotten.Add(h.union())
}
