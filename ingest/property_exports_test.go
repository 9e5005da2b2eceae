package ingest

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/testrig/model"
)

var exportKinds = []struct {
	delivery model.Delivery
	replaces model.Replaces
}{
	{model.Delivery{Marker: true}, ""},
	{model.Delivery{Listed: true}, ""},
	{model.Delivery{}, model.WholeDays},
	{model.Delivery{Marker: true}, model.WholeTable},
	{model.Delivery{Marker: true, Grouped: true}, ""},
	{model.Delivery{Marker: true}, model.WholeDays},
	{model.Delivery{}, ""},
	{model.Delivery{}, model.WholeTable},
	{model.Delivery{Listed: true}, model.WholeDays},
	{model.Delivery{Quiet: true}, ""},
	{model.Delivery{Marker: true, Quiet: true, Grouped: true}, model.WholeDays},
	{model.Delivery{Listed: true}, model.WholeTable},
	{model.Delivery{Quiet: true, Grouped: true}, model.WholeTable},
	{model.Delivery{Marker: true, Quiet: true}, ""},
}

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
				kind := anyOf(dice, exportKinds)
				h := newExportHistory(t, s, dice, model.AnyRules(dice, modes[name], kind.delivery, kind.replaces))
				defer h.stop()
				h.play(rapid.IntRange(5, 12).Draw(t, "rounds"))
			})
		})
	}
}

type exportHistory struct {
	*shop
	*model.Producer
	rapid  *rapid.T
	dice   *rand.Rand
	worker *Worker
	table  model.Table
	twins  []string // rows that two parts of a delivery have held at once
}

func newExportHistory(t *rapid.T, s *shop, dice *rand.Rand, rules model.Rules) *exportHistory {
	s.query(`drop schema if exists orderly cascade; drop table if exists orders, totals`)
	s.source, s.batchFiles = s.t.TempDir(), []int{100, 1, 2}[dice.IntN(3)]
	h := &exportHistory{shop: s, Producer: model.NewProducer(dice, s.source, rules), rapid: t, dice: dice, table: model.Table{Rules: rules}}
	h.Log = t.Logf
	h.start()
	return h
}

func (h *exportHistory) start() {
	h.settings = h.table.Settings()
	h.Log("files in a batch: %d\n%s", h.batchFiles, h.settings)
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
		for range 1 + h.dice.IntN(3) {
			h.Step()
		}
		h.purgeStraddling(h.table)
		h.perhapsErase(false)
		if round > 0 && h.dice.IntN(2) == 0 {
			commands := []func(){h.syncPath, h.syncPath, h.purgeOne, h.purgeOne, h.reingestPath, h.dryRun}
			commands[h.dice.IntN(len(commands))]()
			if h.dice.IntN(2) == 0 {
				continue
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
		if late && round >= 2 {
			late = false
			h.addDelivery()
		}
	}
	h.sweep(true)
	h.verify()
}

func (h *exportHistory) one(results []Result, err error) Result {
	h.rapid.Helper()
	if err = errors.Join(err, h.Err()); err != nil {
		h.rapid.Fatal(err)
	}
	return results[0]
}

func anyOf[T any](dice *rand.Rand, choices []T) T { return choices[dice.IntN(len(choices))] }

func (h *exportHistory) sweep(allowsMassDelete bool) model.Outcome {
	return h.sweepFrom(h.table, allowsMassDelete)
}

// sweepFrom is given what the database holds, which differs from h.table once the settings have changed.
func (h *exportHistory) sweepFrom(before model.Table, allowsMassDelete bool) model.Outcome {
	h.Log("sync, allowing a mass delete: %t", allowsMassDelete)
	outcome := h.table.Sync(h.Source, model.Run{AllowsMassDelete: allowsMassDelete})
	result := h.one(h.worker.Sync(h.rapid.Context(), SyncOptions{AllowMassDelete: allowsMassDelete}))
	h.compare(before, result)
	h.compareOutcome(outcome, result)
	h.compareKept()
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
	before := h.table
	h.table.Sync(h.Source, model.Run{Only: unit})
	h.compare(before, h.one(h.worker.Sync(h.rapid.Context(), SyncOptions{Paths: []string{named}})))
}

func (h *exportHistory) reingestPath() {
	there := slices.DeleteFunc(h.contents(), func(c model.Content) bool { return !h.there(c) || h.table.UnitOf(h.Source, c.Path) != c.Unit })
	if len(there) == 0 {
		return
	}
	c, before := anyOf(h.dice, there), h.table
	h.Log("reingest %s", c.Path)
	h.table.Sync(h.Source, model.Run{Only: c.Unit})
	h.compare(before, h.one(h.worker.Reingest(h.rapid.Context(), ReingestOptions{Globs: []string{c.Path}})))
}

// reingestAll follows a sweep, and so has nothing to change.
func (h *exportHistory) reingestAll() {
	h.Log("reingest --all")
	h.compare(h.table, h.one(h.worker.Reingest(h.rapid.Context(), ReingestOptions{All: true})))
	h.compareKept()
}

// rebuild follows a sweep too. It has to refuse if it cannot read some content again.
func (h *exportHistory) rebuild() {
	h.Log("reingest --rebuild")
	outcome := h.table.Sync(h.Source, model.Run{AllowsMassDelete: true})
	results, err := h.worker.Reingest(h.rapid.Context(), ReingestOptions{Rebuild: true})
	_, refused := errors.AsType[*config.Error](err)
	switch lost := slices.ContainsFunc(h.table.Contents, func(c model.Content) bool { return !h.there(c) }); {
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
	after := h.table
	outcome := after.Sync(h.Source, model.Run{AllowsMassDelete: true})
	result := h.one(h.worker.Sync(h.rapid.Context(), SyncOptions{DryRun: true, AllowMassDelete: true}))
	agree(h.rapid, "rows that would be gained", int64(len(after.Rows())-len(h.table.Rows())), result.RowsInserted-result.RowsDeleted)
	h.compareOutcome(outcome, result)
	h.compareTable()
}

func (h *exportHistory) purgeOne() {
	if gone := slices.DeleteFunc(h.contents(), h.there); len(gone) > 0 {
		h.purgeContent(anyOf(h.dice, gone))
	}
}

func (h *exportHistory) purgeContent(c model.Content) {
	before := h.table
	if c.Former != 0 && h.dice.IntN(3) > 0 {
		h.Log("purge %s --etag %s", c.Path, c.ETag())
		h.table.PurgeContent(c.Path, c.ETag())
		h.compare(before, h.one(h.worker.PurgeWith(h.rapid.Context(), PurgeOptions{Globs: []string{c.Path}, ETag: c.ETag()})))
		return
	}
	h.Log("purge %s", c.Path)
	h.table.Purge(h.Source, c.Path)
	h.compare(before, h.one(h.worker.Purge(h.rapid.Context(), "", []string{c.Path})))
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
	before := h.table
	h.table.Adopt(h.Source, h.Rules.Delivery)
	h.start()
	h.sweepFrom(before, true)
}

// contents are in a fixed order, for the dice to pick from.
func (h *exportHistory) contents() []model.Content {
	return slices.SortedFunc(slices.Values(h.table.Contents), func(a, b model.Content) int { return strings.Compare(a.Label(), b.Label()) })
}

// there reports whether the source still has that content.
func (h *exportHistory) there(c model.Content) bool {
	file, there := h.table.Seen(h.Source)[c.Path]
	return there && file.Text == c.Text && c.Former == 0
}

// compare checks a run that should have taken the table from before to what it is now.
func (h *exportHistory) compare(before model.Table, result Result) {
	h.compareTable()
	agree(h.rapid, "rows inserted less rows deleted", int64(len(h.table.Rows())-len(before.Rows())), result.RowsInserted-result.RowsDeleted)

	loaded := map[string][]string{}
	for _, c := range h.table.Contents {
		if c.Former == 0 && !slices.ContainsFunc(before.Contents, func(b model.Content) bool { return b.Path == c.Path && b.Text == c.Text }) {
			loaded[c.Unit] = append(loaded[c.Unit], c.Path)
		}
	}
	for name, parts := range loaded {
		if len(parts) > 1 {
			agree(h.rapid, "transactions that loaded "+name, []string{"1"},
				h.query(`select count(distinct loaded_at) from orderly.files where path in ('`+strings.Join(parts, "', '")+`')`))
		}
	}
}

func (h *exportHistory) compareTable() {
	lines := h.query(strings.Join([]string{model.ETagsQuery, model.RowsQuery, model.DaysQuery, model.TotalsQuery}, "; select '--'; "))
	var got [4][]string
	for i := range got {
		end := slices.Index(append(lines, "--"), "--")
		got[i], lines = lines[:end], lines[min(end+1, len(lines)):]
	}
	h.twins = append(h.twins, h.table.Twins()...)
	agree(h.rapid, "the contents that count", h.table.ETags(), got[0])
	agree(h.rapid, "the faults of origins", nil, h.originFaults())
	agree(h.rapid, "the table", h.table.RowsLike(got[1]), got[1])
	agree(h.rapid, "the days", h.table.Days(), got[2])
	agree(h.rapid, "the summary", h.table.Totals(), got[3])
}

// compareOutcome checks what a sweep says of the files and deliveries that it left.
func (h *exportHistory) compareOutcome(want model.Outcome, result Result) {
	var waiting, rejected []string
	for _, w := range result.Waiting {
		if waiting = append(waiting, w.Name); w.Reason == "" {
			h.rapid.Fatalf("%s waits for no reason", w.Name)
		}
	}
	for _, r := range result.Rejections {
		name, file := r.Path, h.Source[r.Path]
		if path.Base(name) != model.List {
			name = h.table.UnitOf(h.Source, r.Path)
		}
		isSound := (model.Rules{Strict: true}).Accepts(file.Rows) && !file.Broken && file.Text != ""
		isUnread := slices.Contains(want.Waiting, name) // it was corrected, and the marker is yet to come
		if isSound && !isUnread && !strings.Contains(r.Error, "waits for another part") {
			h.rapid.Fatalf("%s is not at fault, but stands rejected: %s", r.Path, r.Error)
		}
		if !slices.Contains(want.Waiting, name) {
			rejected = append(rejected, name)
		} else if !slices.Contains(waiting, name) { // it was rejected before it became incomplete, and may say either
			waiting = append(waiting, name)
		}
	}
	agree(h.rapid, fmt.Sprint("waiting, of ", result.Waiting), want.Waiting, slices.Sorted(slices.Values(waiting)))
	agree(h.rapid, fmt.Sprint("rejected, of ", result.Rejections), want.Rejected, slices.Compact(slices.Sorted(slices.Values(rejected))))
	var held []string
	for _, hold := range result.Held {
		held = append(held, hold.Name+"|"+hold.Kind)
	}
	agree(h.rapid, fmt.Sprint("held, of ", result.Held), slices.Sorted(slices.Values(want.Held)), slices.Sorted(slices.Values(held)))
	agree(h.rapid, "whether the run needs attention", len(result.Rejections)+len(want.Held) > 0, result.Status == Attention)
}

// compareKept checks what is stored beside the table, and what explain makes of it.
func (h *exportHistory) compareKept() {
	if h.table.Mode == model.NoKey && h.table.Replaces == "" {
		return
	}
	if h.table.Mode != model.NoKey {
		compareExplanations(h.rapid, h.worker, h.table, anyOf(h.dice, model.Shops), model.Orders)
	}
	want, got := h.table.Stored(), h.query(model.StoredQuery(h.kept()))
	copies := func(rows []string, row string) int {
		return len(slices.DeleteFunc(slices.Clone(rows), func(r string) bool { return r != row }))
	}
	for _, twin := range h.twins { // a part that goes may leave a spare copy
		if at, spare := slices.Index(got, twin), copies(got, twin)-copies(want, twin); spare > 0 && slices.Contains(want, twin) {
			got = slices.Delete(got, at, at+spare)
		}
	}
	agree(h.rapid, "the table and the kept rows", want, got)
}

// verify follows a sweep. It may find no difference, and has to own up to what it cannot read.
func (h *exportHistory) verify() (unverifiable []string) {
	h.Log("verify")
	audits, err := h.worker.Verify(h.rapid.Context(), VerifyOptions{})
	if err != nil || len(audits[0].Differences) > 0 {
		h.rapid.Fatalf("verify disagrees with the model: %v %+v", err, audits)
	}
	after, unverifiable := h.table, audits[0].Unverifiable
	outcome := after.Sync(h.Source, model.Run{})
	left := slices.Concat(outcome.Waiting, outcome.Rejected)
	for _, held := range outcome.Held {
		left = append(left, strings.Split(held, "|")[0])
	}
	for _, c := range h.table.Contents {
		listed := slices.Contains(unverifiable, c.Label())
		if listed == h.there(c) && (!listed || !slices.Contains(left, c.Unit) && !slices.Contains(left, h.table.UnitOf(h.Source, c.Path))) {
			h.rapid.Fatalf("%s is in the source: %t; unverifiable: %q", c.Label(), h.there(c), unverifiable)
		}
	}
	return unverifiable
}
