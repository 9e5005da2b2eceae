package ingest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// TestHistoryOfDoubtfulExportsIsHeldAsTheModelSays makes one change for each
// sweep, with sizes on both sides of the bounds of `shrinks` and `overlap`.
func TestHistoryOfDoubtfulExportsIsHeldAsTheModelSays(t *testing.T) {
	s := newShop(t, "")
	held := 0
	rapid.Check(t, func(t *rapid.T) {
		dice := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "dice"), 0))
		mode := anyOf(dice, []model.Mode{model.NoKey, model.One, model.Many})
		replaces := anyOf(dice, []model.Replaces{model.WholeTable, model.WholeDays, ""})
		rules := model.AnyRules(dice, mode, model.Delivery{Marker: dice.IntN(2) == 0}, replaces)
		rules.Judges = []model.Doubt{model.Shrinks, model.Overlap}
		h := newExportHistory(t, s, dice, rules)
		defer h.stop()
		for range rapid.IntRange(3, 6).Draw(t, "exports") {
			if h.exportAndAnswer(anyOf(dice, []string{"n/a", "n/a", "n/a", "n/b", "S/a"})) {
				held++
			}
		}
		h.verify()
	})
	if held == 0 {
		t.Error("no history led to an export that is held")
	}
}

// exportAndAnswer writes an export and, if that is held, deals with it.
func (h *exportHistory) exportAndAnswer(folder string) (wasHeld bool) {
	parts := h.exportOrders(folder, anyOf(h.dice, []int{0, 1, 9, 10, 11, 12, 21, 22, 23, 24, 24, 46}))
	held := h.sweep(false).Held
	if len(held) == 0 {
		return false
	}
	if unverifiable := h.verify(); !slices.Contains(unverifiable, parts[0]) {
		h.rapid.Fatalf("%s is held, but only %q are unverifiable", parts[0], unverifiable)
	}
	switch h.dice.IntN(4) {
	case 0:
		held = h.sweep(false).Held
	case 1:
		held = h.sweep(true).Held
	case 2:
		h.exportOrders(folder, 46)
		held = h.sweep(false).Held
	}
	if len(held) > 0 {
		name, _, _ := strings.Cut(held[0], "|")
		h.Log("accept %s", name)
		before := h.union()
		h.table.Sync(h.Source, model.Run{Only: name, Accepts: true})
		h.compare(before, h.one(h.worker.Accept(h.rapid.Context(), AcceptOptions{Paths: []string{name}})))
	}
	h.reingestAll()
	h.sweep(false)
	return true
}

// exportOrders writes so many orders, on one day or two. Its content is like no other.
func (h *exportHistory) exportOrders(folder string, orders int) (parts []string) {
	rows, days, first := make([]model.Row, orders), 1+h.dice.IntN(2), anyOf(h.dice, []int{0, 0, 0, 8, 22})
	for i := range rows {
		rows[i] = model.Row{ID: int64(first + i), Day: fmt.Sprint("2021-01-0", 1+i%days), Version: 1, Amount: 10, Status: "paid"}
	}
	mark := h.dice.IntN(1 << 30)
	rows = append(rows, model.Row{ID: 99, Day: "2021-01-01", Amount: mark, Status: "cancelled"})
	if !h.table.Delivery.Marker {
		h.Put(folder+".csv", model.Data(rows))
		return []string{folder + ".csv"}
	}
	for _, part := range h.Source.Parts(folder) {
		h.Delete(part)
	}
	for part := range slices.Chunk(rows, 15) {
		parts = append(parts, fmt.Sprintf("%s/%d-%d.csv", folder, mark, len(parts)))
		h.Put(parts[len(parts)-1], model.Data(part))
	}
	h.Put(folder+"/"+model.Marker, model.File{})
	return parts
}

// TestHistoryInWhichAllIsAcceptedEndsAsIfNothingWereHeld raises every doubt among random
// exports. Content that is held must leave no trace, and none may be held once it has loaded.
func TestHistoryInWhichAllIsAcceptedEndsAsIfNothingWereHeld(t *testing.T) {
	s := newShop(t, "")
	kinds := map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		dice := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "dice"), 2))
		kind := anyOf(dice, model.Kinds)
		rules := model.AnyRules(dice, anyOf(dice, modelModes), kind.Delivery, kind.Replaces)
		rules.Judges = model.Doubts
		h := newExportHistory(t, s, dice, rules)
		defer h.stop()
		for range rapid.IntRange(3, 6).Draw(t, "rounds") {
			h.produce()
			h.sweepAndAccept(kinds)
		}
		h.reingestAll()
		h.verify()
	})
	if len(kinds) < 2 && !testing.Short() {
		t.Errorf("the histories led to few kinds of hold: %v", kinds)
	}
}

func (h *exportHistory) sweepAndAccept(kinds map[string]bool) {
	h.Log("sync, and accept what is held")
	after, outcome := h.swept(model.Run{Accepts: true})
	h.become(after)
	for {
		result := h.one(h.worker.Sync(h.rapid.Context(), SyncOptions{AllowMassDelete: true}))
		if len(result.Held) == 0 {
			h.compareTable()
			h.compareOutcome(outcome, result)
			h.compareKept()
			return
		}
		held := result.Held[0]
		h.Log("accept %s: %s", held.Name, held.Reason)
		if c, _ := h.channelOf(held.Name); !slices.Contains(c.table.Judges, model.Doubt(held.Kind)) {
			h.rapid.Fatalf("%s is held for a reason that its source accepts", held.Name)
		}
		kinds[held.Kind] = true
		h.one(h.worker.Accept(h.rapid.Context(), AcceptOptions{Paths: []string{held.Name}}))
	}
}
