package ingest

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

var (
	layouts    = []model.Layout{model.Computed, model.Computed, model.Untidy}
	modelModes = []model.Mode{model.NoKey, model.One, model.Many, model.Many}
)

// TestHistoryWithErasuresEndsAsTheModelSays is TestTableDependsOnFilesNotOnHistory with
// people in the rows. In most histories the key, version and day are computed.
func TestHistoryWithErasuresEndsAsTheModelSays(t *testing.T) {
	s, reached, histories := newShop(t, ""), map[string]bool{}, 0
	rapid.Check(t, func(t *rapid.T) {
		histories++
		s.source = s.bucket.URL(fmt.Sprint("h", histories))
		dice := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "dice"), 0))
		h := &history{shop: s, folder: fmt.Sprint("h", histories, "/"), reached: reached, layout: anyOf(dice, layouts)}
		h.play(t, anyOf(dice, modelModes), 1, 3)
	})
	for _, way := range []string{"by name", "by buyer", "by id", "without a key", "with one row per key", "with many", "under skip", "under rewrite"} {
		if !reached["erasure "+way] && !testing.Short() { // under -short, rapid plays a fifth of the histories
			t.Errorf("no history had an erasure %s that took a row out of the table", way)
		}
	}
}

// perhapsErase may do so while a file is missing, which then returns as it was.
func (h *history) perhapsErase(t *rapid.T) {
	if h.layout == model.NoPeople {
		return
	}
	dice := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "erasure"), uint64(len(h.stood))))
	switch path := paths.Draw(t, "path"); dice.IntN(6) {
	case 0, 1:
		h.erase(t, dice)
	case 2:
		if rows := h.present[path]; rows != nil {
			h.expire(path)
			h.sweep(t)
			h.erase(t, dice)
			h.write(t, path, rows)
		}
	}
}

func (h *history) erase(t *rapid.T, dice *rand.Rand) {
	var rows []model.Row
	for _, path := range slices.Sorted(maps.Keys(h.present)) {
		rows = append(rows, h.present[path]...)
	}
	e, allowed := model.AnyErasure(dice, rows), dice.IntN(4) == 0
	t.Logf("erase %v, allowing a mass delete: %t", e, allowed)
	before := h.stored.Table(h.rules.Mode)
	before.Rules = h.rules
	after := before
	done := after.Erase(e, allowed)
	options := EraseOptions{Column: e.Column, Values: e.Values, AllowMassDelete: allowed}
	if dice.IntN(3) == 0 {
		rehearseErasure(t, h.worker, options, len(after.Rows())-len(before.Rows()))
		h.compareTable(t)
	}

	h.bucket.Downloads()
	results, err := h.worker.Erase(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	result, read := results[0], h.bucket.Downloads()
	h.rules.Erasures, h.stored = after.Erasures, after.Files()
	for path, rows := range h.present {
		// It need not look at a file that has changed since the last sweep, but it may.
		if wasRead := slices.Contains(read, h.folder+path); done && h.loads(path) && (h.judged[path] || wasRead) {
			h.load(path)
		}
		if done && h.judged[path] && before.Stores(path, e) && !slices.Contains(result.SourceFiles, path) && before.Accepts(rows) && rows != nil {
			t.Fatalf("%s has the data, but is not among %q", path, result.SourceFiles)
		}
	}
	h.compareTable(t)
	gained := len(h.stored.Rows(h.rules.Mode)) - len(before.Rows())
	agree(t, "rows inserted less rows deleted", int64(gained), result.RowsInserted-result.RowsDeleted)
	agree(t, "whether the run needs attention", !done || len(result.Rejections) > 0, result.Status == Attention)
	agree(t, "days whose change_seq rose", result.Days, h.query(`select day from orderly.days where change_seq > `+h.seq+` order by 1`))
	h.seq = h.query(`select coalesce(max(change_seq), 0) from orderly.days`)[0]
	h.compareStored(t)
	if gained < 0 {
		mode := map[model.Mode]string{model.NoKey: "without a key", model.One.Unversioned(): "with one row per key", model.Many.Unversioned(): "with many"}
		setting := map[bool]string{true: "under skip", false: "under rewrite"}
		for _, way := range []string{"by " + e.Column, mode[h.rules.Mode.Unversioned()], setting[h.rules.Skips]} {
			h.reached["erasure "+way] = true
		}
	}
	if dice.IntN(4) == 0 {
		h.leftNoTrace(t, h.rules)
	}
}

// rehearseErasure checks a dry run, which reads no file again.
func rehearseErasure(t *rapid.T, worker *Worker, options EraseOptions, gained int) {
	options.DryRun = true
	results, err := worker.Erase(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	agree(t, "rows that would be gained", int64(gained), results[0].RowsInserted-results[0].RowsDeleted)
}

// leftNoTrace looks through a dump of the whole database.
func (s *shop) leftNoTrace(t *rapid.T, rules model.Rules) {
	dump := bytes.ToLower(s.dump())
	for _, value := range rules.Secrets() {
		if at := max(bytes.Index(dump, bytes.ToLower([]byte(value))), bytes.Index(dump, hex.AppendEncode(nil, []byte(value)))); at >= 0 {
			t.Fatalf("the dump has %s: %s", value, dump[bytes.LastIndexByte(dump[:at], '\n')+1:at+len(value)])
		}
	}
}

// TestHistoryOfDeliveriesWithErasuresEndsAsTheModelSays does the same for
// deliveries, snapshots, windows and files that accumulate.
func TestHistoryOfDeliveriesWithErasuresEndsAsTheModelSays(t *testing.T) {
	s := newShop(t, "")
	rapid.Check(t, func(t *rapid.T) {
		dice := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "dice"), 1))
		kind := anyOf(dice, model.Kinds)
		rules := model.AnyRules(dice, anyOf(dice, modelModes), kind.Delivery, kind.Replaces)
		rules.Layout = anyOf(dice, layouts)
		h := newExportHistory(t, s, dice, rules)
		defer h.stop()
		h.play(rapid.IntRange(3, 6).Draw(t, "rounds"))
		h.leftNoTrace(t, h.table.Rules)
	})
}

// perhapsErase is told whether a sweep has just ended. If not, there is no saying
// which changes the erasure comes across, so a sweep follows before any comparison.
func (h *exportHistory) perhapsErase(swept bool) {
	if h.table.Layout == model.NoPeople || h.dice.IntN(4) > 0 {
		return
	}
	var rows []model.Row
	for _, c := range h.channels {
		for _, part := range c.Source.Parts(".") {
			rows = append(rows, c.Source[part].Rows...)
		}
	}
	e, allowed := model.AnyErasure(h.dice, rows), h.dice.IntN(4) == 0
	regardless := h.union()
	regardless.Erase(e, true)
	h.purgeStraddling(regardless)

	h.Log("erase %v, allowing a mass delete: %t", e, allowed)
	before, after := h.union(), h.union()
	options := EraseOptions{Column: e.Column, Values: e.Values, AllowMassDelete: allowed}
	done := after.Erase(e, allowed)
	if swept && h.dice.IntN(3) == 0 {
		rehearseErasure(h.rapid, h.worker, options, len(after.Rows())-len(before.Rows()))
	}
	result := h.one(h.worker.Erase(h.rapid.Context(), options))
	if !done {
		agree(h.rapid, "the status", Attention, result.Status)
	}
	h.become(after)
	after, _ = h.swept(model.Run{AllowsMassDelete: !swept})
	if h.become(after); !swept {
		sweep := h.one(h.worker.Sync(h.rapid.Context(), SyncOptions{AllowMassDelete: true}))
		result.RowsInserted, result.RowsDeleted = result.RowsInserted+sweep.RowsInserted, result.RowsDeleted+sweep.RowsDeleted
	}
	h.compare(before, result)
	h.compareKept()
}

// purgeStraddling keeps a history off the one case in which the road shows.
func (h *exportHistory) purgeStraddling(tables model.Union) {
	if tables.Rules().Layout == model.NoPeople {
		return
	}
	for i, table := range tables {
		h.channel = h.channels[i]
		straddling := table.Straddling(h.Source)
		for _, c := range h.contents() {
			if slices.ContainsFunc(straddling, func(s model.Content) bool { return s.Path == c.Path }) {
				h.purgeContent(c)
			}
		}
	}
}
