package ingest

import (
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// TestHistoryWithUndosEndsAsIfThoseLoadsHadNeverBeen undoes any earlier run or path, between exports, purges,
// erasures and rebuilds. Half of the tables keep a history, which has to show what was seen after each command.
func TestHistoryWithUndosEndsAsIfThoseLoadsHadNeverBeen(t *testing.T) {
	t.Parallel()
	for name, sources := range map[string]int{"one source": 1, "several sources": 2} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, "")
			changed := 0
			rapid.Check(t, func(t *rapid.T) {
				dice := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "dice"), uint64(7+sources)))
				h := newUndoHistory(t, s, dice, anyTableToUndo(dice, sources))
				defer h.stop()
				h.play(rapid.IntRange(3, 7).Draw(t, "rounds"))
				changed += h.changed
			})
			if changed == 0 {
				t.Error("no undo changed a row")
			}
		})
	}
}

func anyTableToUndo(dice *rand.Rand, sources int) model.Union {
	table := model.AnySources(dice, model.Rules{
		Mode:    anyOf(dice, []model.Mode{model.NoKey, model.One, model.Many}),
		Undated: dice.IntN(4) == 0,
		Adds:    dice.IntN(5) == 0,
		Layout:  anyOf(dice, []model.Layout{model.NoPeople, model.NoPeople, model.AsRead}),
	}, sources)
	records := dice.IntN(2) == 0
	for i := range table {
		table[i].Records = records
		// An undo only warns of an order that a bad row in another part has held back.
		mayHoldBack := !table[i].Strict && table[i].Mode.Unversioned() == model.Many.Unversioned()
		table[i].IsSound = mayHoldBack && table[i].Delivery != model.Delivery{}
	}
	if sources == 1 {
		table[0].Mount = ""
	}
	return table
}

// undoHistory is an exportHistory in which the model is told the number of each run.
type undoHistory struct {
	*exportHistory
	lastSeen  []model.Source  // by source, its files at the last sweep
	undone    map[string]bool // the names of all loads that were
	held      []string
	sightings []model.Sighting
	changed   int // how many undos changed a row
}

func newUndoHistory(t *rapid.T, s *shop, dice *rand.Rand, table model.Union) *undoHistory {
	h := &undoHistory{exportHistory: newExportHistory(t, s, dice, table[0].Rules), undone: map[string]bool{}}
	for _, source := range table[1:] {
		h.addSource(source.Rules)
	}
	h.isReferenced = dice.IntN(2) == 0
	h.lastSeen = make([]model.Source, len(table))
	return h
}

func (h *undoHistory) play(rounds int) {
	for round := range rounds {
		h.produce()
		h.do(func() { h.purgeStraddling(h.union()) })
		if round > 0 && h.dice.IntN(5) == 0 {
			h.do(h.undo)
		}
		h.do(h.sweep)
		h.do(func() { h.perhapsErase(true) })
		h.turn()
		h.do(anyOf(h.dice, []func(){h.purgeOne, h.purgeUnused, h.purgeUnused, h.readAgain, h.rename}))
		if round > 0 && h.dice.IntN(3) > 0 {
			h.undoAndAnswer()
		}
	}
	h.acceptAll()
	h.do(h.finish)
	h.compareHistory()
}

func (h *undoHistory) undoAndAnswer() {
	for range 1 + h.dice.IntN(2) {
		h.do(h.undo)
	}
	h.do(h.sweep)
	switch h.dice.IntN(4) {
	case 0:
		h.verify()
	case 1, 2:
		h.acceptAll()
	}
}

// do has the model note the run that a command made, if any, and what a reader then sees.
func (h *undoHistory) do(command func()) {
	command()
	for _, c := range h.channels {
		c.table.Number(h.lastRun)
	}
	if h.table.Records && h.lastRun != 0 {
		h.sightings = append(h.sightings, h.union().SeenAt(h.query(`select clock_timestamp()`)[0]))
	}
}

// undo takes back any run, or the last load of any name, while the source is out of reach.
func (h *undoHistory) undo() {
	loads := h.union().Loads()
	if len(loads) == 0 {
		return
	}
	options, chosen := h.anyUndo(loads)
	before, after := h.union(), h.union()
	after.Undo(chosen)
	for _, c := range h.channels {
		h.check(os.Rename(c.Dir, c.Dir+".away"))
		defer func() { h.check(os.Rename(c.Dir+".away", c.Dir)) }()
	}
	if h.dice.IntN(5) == 0 {
		h.rehearseUndo(options, len(after.Rows())-len(before.Rows()))
	}
	h.Log("undo %+v: %v", options, chosen)
	result := h.one(h.worker.Undo(h.rapid.Context(), options))
	h.become(after)
	h.compareTable()
	agree(h.rapid, "rows inserted less rows deleted", int64(len(after.Rows())-len(before.Rows())), result.RowsInserted-result.RowsDeleted)
	h.compareKept()
	for _, load := range chosen {
		h.undone[load.Name] = true
	}
	if !slices.Equal(before.Values(), after.Values()) {
		h.changed++
	}
	if options.Run != 0 && h.dice.IntN(5) == 0 {
		_, err := h.worker.Undo(h.rapid.Context(), options)
		if _, isRefused := errors.AsType[*config.Error](err); !isRefused {
			h.rapid.Fatalf("run %d was undone twice: %v", options.Run, err)
		}
	}
}

func (h *undoHistory) anyUndo(loads []model.Load) (options UndoOptions, chosen []model.Load) {
	picked := anyOf(h.dice, loads)
	if h.dice.IntN(3) > 0 {
		return UndoOptions{Run: picked.Run}, loadsOf(picked.Run, loads)
	}
	ofName := slices.DeleteFunc(loads, func(l model.Load) bool { return l.Name != picked.Name })
	return UndoOptions{Path: picked.Name}, ofName[len(ofName)-1:]
}

func loadsOf(run int64, loads []model.Load) []model.Load {
	return slices.DeleteFunc(loads, func(l model.Load) bool { return l.Run != run })
}

func (h *undoHistory) rehearseUndo(options UndoOptions, gained int) {
	options.DryRun = true
	h.Log("undo %+v", options)
	result := h.one(h.worker.Undo(h.rapid.Context(), options))
	agree(h.rapid, "rows that would be gained", int64(gained), result.RowsInserted-result.RowsDeleted)
	h.compareTable()
}

// sweep may load nothing that the last one saw too. Of what has changed since, it may hold only what was once undone.
func (h *undoHistory) sweep() { h.sweepFrom(h.union()) }

func (h *undoHistory) sweepFrom(before model.Union) {
	h.Log("sync")
	result := h.one(h.worker.Sync(h.rapid.Context(), SyncOptions{AllowMassDelete: true}))
	mayBeHeld := h.unchanged()
	h.held = nil
	for _, held := range result.Held {
		h.held = append(h.held, held.Name)
		if h.undone[held.Name] {
			mayBeHeld = append(mayBeHeld, held.Name)
		}
	}
	h.hold(mayBeHeld)
	after, outcome := h.swept(model.Run{AllowsMassDelete: true})
	h.become(after)
	h.hold(h.held)
	h.compare(before, result)
	h.compareOutcome(outcome, result)
	h.compareKept()
	h.reference()
	for i, c := range h.channels {
		h.lastSeen[i] = maps.Clone(c.Source)
	}
}

// unchanged returns the names of the single files that are as at the last sweep, and all of a source in which nothing has changed.
func (h *undoHistory) unchanged() (names []string) {
	isSame := func(a, b model.File) bool { return a.Text == b.Text && a.Time == b.Time }
	for i, c := range h.channels {
		if maps.EqualFunc(c.Source, h.lastSeen[i], isSame) {
			// A part that two lists name may load by the other, once the one that was undone is gone.
			isOtherList := func(name string) bool { return c.table.Delivery.Listed && !h.undone[name] }
			names = append(names, slices.DeleteFunc(c.table.Names(c.Source), isOtherList)...)
		}
		for path, file := range h.lastSeen[i] {
			if c.table.Delivery == (model.Delivery{}) && c.Source[path].Text == file.Text {
				names = append(names, c.table.Mount+path)
			}
		}
	}
	return names
}

func (h *undoHistory) hold(names []string) {
	for _, c := range h.channels {
		c.table.Hold(names)
	}
}

func (h *undoHistory) acceptAll() {
	for len(h.held) > 0 {
		h.do(h.acceptOne)
		h.do(h.sweep)
	}
}

func (h *undoHistory) acceptOne() {
	name := anyOf(h.dice, h.held)
	h.Log("accept %s", name)
	before := h.union()
	c, within := h.channelOf(name)
	c.table.Sync(c.Source, model.Run{Only: within, Accepts: true})
	h.compare(before, h.one(h.worker.Accept(h.rapid.Context(), AcceptOptions{Paths: []string{name}})))
}

// rename gives the source at hand another name, if it has one.
func (h *undoHistory) rename() {
	if h.table.Mount == "" {
		return
	}
	before := h.union()
	mount := h.anyFreeMount(before)
	for _, name := range slices.Collect(maps.Keys(h.undone)) {
		if within, isInside := strings.CutPrefix(name, h.table.Mount); isInside {
			h.undone[mount+within] = true
		}
	}
	h.stop()
	h.table.Mount = mount
	h.start()
	h.sweepFrom(before)
}

// readAgain follows a sweep. As it changes no value, it may add no history.
func (h *undoHistory) readAgain() {
	command := anyOf(h.dice, []func(){h.reingestAll, h.rebuildKeepingMissing})
	if !h.table.Records {
		command()
		return
	}
	before := h.query(model.HistoryQuery)
	command()
	agree(h.rapid, "the history", before, h.query(model.HistoryQuery))
}

func (h *undoHistory) rebuildKeepingMissing() {
	h.Log("reingest --rebuild --keep-missing")
	h.query(`drop table if exists refunds`)
	defer h.reference()
	h.one(h.worker.Reingest(h.rapid.Context(), ReingestOptions{Rebuild: true, KeepMissing: true}))
	h.compareTable()
	h.compareKept()
}

func (h *undoHistory) compareHistory() {
	for i, sighting := range h.sightings {
		got := h.query(sighting.Query())
		h.Log("sighting %d of %d", i+1, len(h.sightings))
		agree(h.rapid, "the table at "+sighting.At, sighting.RowsLike(got, h.table.Rules, h.Written), got)
	}
}
