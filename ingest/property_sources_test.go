package ingest

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// TestHistoryOfSeveralSourcesEndsAsTheModelSays gives each source settings of its own, and all the same orders.
// The table may lack a day and may gain columns. It often starts with one `source`, and its sources come and are renamed on the way.
func TestHistoryOfSeveralSourcesEndsAsTheModelSays(t *testing.T) {
	t.Parallel()
	for name, layouts := range map[string][]model.Layout{"plain": {model.NoPeople}, "with erasures": {model.AsRead, model.AsRead, model.Computed}} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, "")
			rapid.Check(t, func(t *rapid.T) {
				dice := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "dice"), uint64(len(name))))
				given := model.Rules{Mode: anyOf(dice, modelModes), Undated: dice.IntN(3) == 0, Adds: dice.IntN(3) == 0, Layout: anyOf(dice, layouts)}
				sources := model.AnySources(dice, given, 2+dice.IntN(2))
				first := sources[0].Rules
				if dice.IntN(2) == 0 {
					first.Mount = ""
				}
				h := newExportHistory(t, s, dice, first)
				defer h.stop()
				h.isReferenced = dice.IntN(2) == 0
				h.playSources(sources, rapid.IntRange(4, 8).Draw(t, "rounds"))
			})
		})
	}
}

// TestHistoryWithoutADayEndsAsTheModelSays has one source, and half the time a foreign key that points at the table.
func TestHistoryWithoutADayEndsAsTheModelSays(t *testing.T) {
	s := newShop(t, "")
	rapid.Check(t, func(t *rapid.T) {
		dice := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "dice"), 3))
		given := model.Rules{
			Mode: anyOf(dice, []model.Mode{model.NoKey, model.One, model.One, model.Many}), Undated: true, Adds: dice.IntN(3) == 0,
			Layout: anyOf(dice, []model.Layout{model.NoPeople, model.NoPeople, model.Computed}),
		}
		rules := model.AnySources(dice, given, 1)[0].Rules
		rules.Mount = ""
		h := newExportHistory(t, s, dice, rules)
		defer h.stop()
		h.isReferenced = dice.IntN(2) == 0
		h.play(rapid.IntRange(3, 8).Draw(t, "rounds"))
	})
}

// TestHistoryOfSeveralSourcesInWhichAllIsAcceptedEndsAsIfNothingWereHeld has some sources accept everything by their settings.
func TestHistoryOfSeveralSourcesInWhichAllIsAcceptedEndsAsIfNothingWereHeld(t *testing.T) {
	s := newShop(t, "")
	kinds := map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		dice := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "dice"), 4))
		sources := model.AnySources(dice, model.Rules{Mode: anyOf(dice, modelModes), Undated: dice.IntN(3) == 0, Adds: dice.IntN(3) == 0}, 3)
		sources[0].Judges, sources[1].Judges = model.Doubts, model.Doubts
		h := newExportHistory(t, s, dice, sources[0].Rules)
		defer h.stop()
		h.addSource(sources[1].Rules)
		h.addSource(sources[2].Rules)
		for range rapid.IntRange(2, 4).Draw(t, "rounds") {
			h.produce()
			h.sweepAndAccept(kinds)
		}
		h.reingestAll()
		h.verify()
	})
	if !kinds["order"] && !testing.Short() {
		t.Errorf("nothing was held for its order, only for %v", kinds)
	}
}

// playSources starts with the first of them.
func (h *exportHistory) playSources(sources model.Union, rounds int) {
	h.Step()
	for round := range rounds {
		if swept := h.playRound(round == 0); !swept {
			continue
		}
		switch {
		case h.table.Mount == "" && h.dice.IntN(3) > 0:
			h.remount(sources[0].Mount)
		case h.table.Mount != "" && h.dice.IntN(5) == 0:
			h.remount(h.anyFreeMount(sources))
		}
		for h.table.Mount != "" && len(h.channels) < len(sources) && h.dice.IntN(5) > 0 {
			h.addSource(sources[len(h.channels)].Rules)
		}
	}
	h.finish()
}

// anyFreeMount is none, for a source that is the only one.
func (h *exportHistory) anyFreeMount(planned model.Union) string {
	if len(h.channels) == 1 {
		return ""
	}
	return anyOf(h.dice, slices.DeleteFunc(slices.Clone(model.Mounts), func(mount string) bool {
		return slices.ContainsFunc(slices.Concat(planned[len(h.channels):], h.union()), func(t model.Table) bool { return t.Mount == mount })
	}))
}

// remount gives the source at hand another name. Some files may change meanwhile.
func (h *exportHistory) remount(mount string) {
	before := h.union()
	h.stop()
	h.table.Mount = mount
	h.start()
	if h.dice.IntN(2) == 0 && h.table.Layout == model.NoPeople {
		h.produce()
	}
	h.sweepFrom(before, true)
}

func (h *exportHistory) addSource(rules model.Rules) {
	h.stop()
	rules.Erasures = h.table.Erasures
	added := &channel{h.Beside(h.t.TempDir(), rules), model.Table{Rules: rules}}
	added.Log = func(format string, args ...any) { h.rapid.Logf("in "+added.table.Mount+": "+format, args...) }
	h.channels = append(h.channels, added)
	h.start()
}

// reference has an empty table point at one without a day, which changes how rows enter and leave that.
func (h *exportHistory) reference() {
	if h.isReferenced && h.table.HasPrimaryKey() {
		h.query(h.table.ForeignKey())
	}
}
