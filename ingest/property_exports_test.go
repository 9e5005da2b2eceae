package ingest

import (
	"errors"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// TestHistoryOfDeliveriesAndSnapshotsEndsAsTheModelSays plays random histories
// of exports in a directory, and compares with the model after every command.
func TestHistoryOfDeliveriesAndSnapshotsEndsAsTheModelSays(t *testing.T) {
	t.Parallel()
	modes := map[string]model.Mode{"no key": model.NoKey, "one": model.One, "many": model.Many}
	for _, name := range oneIfShort(t, slices.Sorted(maps.Keys(modes))) {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, "")
			rapid.Check(t, func(t *rapid.T) {
				dice := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "dice"), uint64(len(name))))
				kind := anyOf(dice, model.Kinds)
				h := newExportHistory(t, s, dice, model.AnyRules(dice, modes[name], kind.Delivery, kind.Replaces))
				defer h.stop()
				h.play(rapid.IntRange(5, 12).Draw(t, "rounds"))
			})
		})
	}
}

// exportHistory plays producers against a table, and against the model of it.
type exportHistory struct {
	*shop
	*channel // the one at hand
	channels []*channel
	rapid    *rapid.T
	dice     *rand.Rand
	worker   *Worker
	twins    []string // rows that two parts of a delivery have held at once
	lastRun  int64

	isReferenced bool // a foreign key points at the table, if it can
}

// channel is one source. Its paths are without the mount.
type channel struct {
	*model.Producer
	table model.Table
}

func newExportHistory(t *rapid.T, s *shop, dice *rand.Rand, rules model.Rules) *exportHistory {
	s.query(`drop schema if exists orderly cascade; drop table if exists refunds, orders, totals cascade`)
	s.source, s.batchFiles = s.t.TempDir(), []int{100, 1, 2}[dice.IntN(3)]
	first := &channel{model.NewProducer(dice, s.source, rules), model.Table{Rules: rules}}
	h := &exportHistory{shop: s, channel: first, channels: []*channel{first}, rapid: t, dice: dice}
	h.Log = t.Logf
	h.start()
	return h
}

// union returns a copy of the model as it is now.
func (h *exportHistory) union() (u model.Union) {
	for _, c := range h.channels {
		u = append(u, c.table)
	}
	return u
}

func (h *exportHistory) become(u model.Union) {
	for i, c := range h.channels {
		c.table = u[i]
	}
}

// swept returns what a sweep would make of the model.
func (h *exportHistory) swept(run model.Run) (model.Union, model.Outcome) {
	var files []model.Source
	for _, c := range h.channels {
		files = append(files, c.Source)
	}
	after := h.union()
	return after, after.Sweep(files, run)
}

// turn takes any of the sources in hand.
func (h *exportHistory) turn() {
	if len(h.channels) > 1 {
		h.channel = anyOf(h.dice, h.channels)
	}
}

func (h *exportHistory) start() {
	var locations []string
	for _, c := range h.channels {
		locations = append(locations, c.Dir)
	}
	h.settings = h.union().Settings(locations)
	h.rapid.Logf("files in a batch: %d\n%s", h.batchFiles, h.settings)
	h.worker = h.open()
}

func (h *exportHistory) stop() { h.check(h.worker.Close()) }

func (h *exportHistory) play(rounds int) {
	late := h.table.Delivery != model.Delivery{} && h.dice.IntN(5) == 0 && h.table.Layout == model.NoPeople
	if late {
		h.stop()
		h.table.Delivery = model.Delivery{}
		h.start()
	}
	h.Step()
	for round := range rounds {
		if swept := h.playRound(round == 0); swept && late && round >= 2 {
			late = false
			h.addDelivery()
		}
	}
	h.finish()
}

// finish ends a history. Half the time it lets go of all that is remembered.
func (h *exportHistory) finish() {
	if h.dice.IntN(2) == 0 {
		h.reconfigure(func(rules *model.Rules) { rules.Forgets = true })
	}
	h.sweep(true)
	if h.table.Forgets {
		agree(h.rapid, "what is remembered", nil, h.query(model.LeftoversQuery))
	}
	h.verify()
}

// reconfigure changes a setting that the sources have in common.
func (h *exportHistory) reconfigure(change func(*model.Rules)) {
	h.stop()
	for _, c := range h.channels {
		change(&c.table.Rules)
	}
	h.start()
}

// playRound changes some files, and runs some commands. Mostly a sweep is among them.
func (h *exportHistory) playRound(isFirst bool) (swept bool) {
	h.produce()
	h.purgeStraddling(h.union())
	h.perhapsErase(false)
	if !isFirst && h.dice.IntN(2) == 0 {
		h.turn()
		anyOf(h.dice, []func(){h.syncPath, h.syncPath, h.purgeOne, h.purgeOne, h.reingestPath, h.dryRun})()
		if h.dice.IntN(2) == 0 {
			return false
		}
	}
	h.sweep(true)
	h.perhapsErase(true)
	switch h.dice.IntN(12) {
	case 0, 1:
		h.verify()
	case 2:
		h.reingestAll()
	case 3:
		h.rebuild()
	}
	return true
}

func (h *exportHistory) produce() {
	for range len(h.channels) + h.dice.IntN(3) {
		former := h.channel
		if h.turn(); h.channel != former && h.dice.IntN(6) == 0 {
			h.TakeFrom(former.Producer)
		} else {
			h.Step()
		}
	}
}

func (h *exportHistory) one(results []Result, err error) Result {
	h.rapid.Helper()
	for _, c := range h.channels {
		err = errors.Join(err, c.Err())
	}
	if err != nil {
		h.rapid.Fatal(err)
	}
	h.lastRun = results[0].Run
	return results[0]
}

func anyOf[T any](dice *rand.Rand, choices []T) T { return choices[dice.IntN(len(choices))] }

func (h *exportHistory) sweep(allowsMassDelete bool) model.Outcome {
	return h.sweepFrom(h.union(), allowsMassDelete)
}

// sweepFrom is given what the database holds, which differs from the model once the settings have changed.
func (h *exportHistory) sweepFrom(before model.Union, allowsMassDelete bool) model.Outcome {
	h.Log("sync, allowing a mass delete: %t", allowsMassDelete)
	after, outcome := h.swept(model.Run{AllowsMassDelete: allowsMassDelete})
	h.become(after)
	result := h.one(h.worker.Sync(h.rapid.Context(), SyncOptions{AllowMassDelete: allowsMassDelete}))
	h.compare(before, result)
	h.compareOutcome(outcome, result)
	h.compareKept()
	h.reference()
	return outcome
}

// syncPath names a part, a list, or a marker that is for one delivery.
func (h *exportHistory) syncPath() {
	parts := h.Source.Parts(".")
	if len(parts) == 0 {
		return
	}
	named := anyOf(h.dice, parts)
	unit := h.table.UnitOf(h.Source, named)
	marker := path.Join(path.Dir(named), model.Marker)
	_, marked := h.Source[marker]
	foreign := func(part string) bool { return path.Dir(part) != path.Dir(named) }
	switch d := h.table.Delivery; {
	case unit == "":
		return
	case h.dice.IntN(2) == 0:
	case d.Listed:
		named = unit
	case d.Marker && marked && !slices.ContainsFunc(h.Source.Parts(path.Dir(named)), foreign):
		named = marker
	}
	h.Log("sync %s", named)
	before := h.union()
	h.table.Sync(h.Source, model.Run{Only: unit})
	h.compare(before, h.one(h.worker.Sync(h.rapid.Context(), SyncOptions{Paths: []string{h.table.Mount + named}})))
}

func (h *exportHistory) reingestPath() {
	there := slices.DeleteFunc(h.contents(), func(c model.Content) bool { return !h.there(c) || h.table.UnitOf(h.Source, c.Path) != c.Unit })
	if len(there) == 0 {
		return
	}
	c, before := anyOf(h.dice, there), h.union()
	h.Log("reingest %s", c.Path)
	h.table.Sync(h.Source, model.Run{Only: c.Unit})
	h.compare(before, h.one(h.worker.Reingest(h.rapid.Context(), ReingestOptions{Globs: []string{h.table.Mount + c.Path}})))
}

// reingestAll follows a sweep, and so has nothing to change.
func (h *exportHistory) reingestAll() {
	h.Log("reingest --all")
	h.compare(h.union(), h.one(h.worker.Reingest(h.rapid.Context(), ReingestOptions{All: true})))
	h.compareKept()
}

// rebuild follows a sweep too. It has to refuse if it cannot read some content again.
func (h *exportHistory) rebuild() {
	h.Log("reingest --rebuild")
	h.query(`drop table if exists refunds`)
	defer h.reference()
	after, outcome := h.swept(model.Run{AllowsMassDelete: true})
	h.become(after)
	results, err := h.worker.Reingest(h.rapid.Context(), ReingestOptions{Rebuild: true})
	_, refused := errors.AsType[*config.Error](err)
	switch lost := slices.ContainsFunc(h.channels, (*channel).hasLost); {
	case lost && !refused:
		h.rapid.Fatalf("the rebuild was not refused: %v", err)
	case !refused || !lost && len(outcome.Waiting)+len(outcome.Rejected) == 0:
		h.one(results, err)
	}
	h.compareTable()
	h.compareKept()
}

func (h *exportHistory) dryRun() {
	h.Log("sync --dry-run")
	after, outcome := h.swept(model.Run{AllowsMassDelete: true})
	result := h.one(h.worker.Sync(h.rapid.Context(), SyncOptions{DryRun: true, AllowMassDelete: true}))
	agree(h.rapid, "rows that would be gained", int64(len(after.Rows())-len(h.union().Rows())), result.RowsInserted-result.RowsDeleted)
	h.compareOutcome(outcome, result)
	h.compareTable()
}

func (h *exportHistory) purgeOne() {
	if gone := slices.DeleteFunc(h.contents(), h.there); len(gone) > 0 {
		h.purgeContent(anyOf(h.dice, gone))
	}
}

func (h *exportHistory) purgeContent(c model.Content) {
	before := h.union()
	if c.Former != 0 && h.dice.IntN(3) > 0 {
		h.Log("purge %s --etag %s", c.Path, c.ETag())
		h.table.PurgeContent(c.Path, c.ETag())
		h.compare(before, h.one(h.worker.Purge(h.rapid.Context(), PurgeOptions{Globs: []string{h.table.Mount + c.Path}, ETag: c.ETag()})))
		return
	}
	h.Log("purge %s", c.Path)
	h.table.Purge(h.Source, c.Path)
	h.compare(before, h.one(h.worker.Purge(h.rapid.Context(), PurgeOptions{Globs: []string{h.table.Mount + c.Path}})))
}

// addDelivery follows a sweep. Missing files that share a row would count it
// once, which the model does not know, so one of them is purged first.
func (h *exportHistory) addDelivery() {
	seen := map[model.Row]string{}
	for _, c := range slices.DeleteFunc(h.contents(), h.there) {
		if slices.ContainsFunc(c.Rows, func(row model.Row) bool { return seen[row] != "" }) {
			h.purgeContent(c)
		}
		for _, row := range c.Rows {
			seen[row] = c.Path
		}
	}
	h.stop()
	before := h.union()
	h.table.Adopt(h.Source, h.Rules.Delivery)
	h.start()
	h.sweepFrom(before, true)
}

// contents are in a fixed order, for the dice to pick from.
func (ch *channel) contents() []model.Content {
	return slices.SortedFunc(slices.Values(ch.table.Contents), func(a, b model.Content) int { return strings.Compare(a.Label(), b.Label()) })
}

// there reports whether the source still has that content.
func (ch *channel) there(c model.Content) bool {
	file, there := ch.table.Seen(ch.Source)[c.Path]
	return there && file.Text == c.Text && c.Former == 0
}

func (ch *channel) hasLost() bool {
	return slices.ContainsFunc(ch.table.Contents, func(c model.Content) bool { return !ch.there(c) })
}
