package ingest

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// TestLineItemsDependOnFilesNotOnHistory plays random histories under `each`, and
// compares the table and the dead letters with the model after every run.
func TestLineItemsDependOnFilesNotOnHistory(t *testing.T) {
	for _, seed := range oneIfShort(t, historySeeds(t)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h := &itemHistory{shop: newShop(t, ""), Rand: rand.New(rand.NewPCG(seed, 0)), stored: model.EachFiles{}, present: model.EachFiles{}}
			h.rules = model.EachRules{
				Keyed: seed%4 > 0, Skips: seed/4%2 == 0, Replaces: []string{"", "days", "", "table", ""}[seed%5], InParts: h.oneIn(4),
				KeyInItem: h.oneIn(6), VersionInItem: h.oneIn(4), DayInItem: h.oneIn(4), ErasedNotes: map[string]bool{},
			}
			h.rules.Tolerant = h.rules.Replaces == "" && h.oneIn(2)
			// What a file that is gone had held back cannot be erased, as it was never stored.
			h.expires = !h.rules.Tolerant || h.oneIn(2)
			h.erases = !h.rules.Tolerant || !h.expires
			h.exporter = model.EachShop{Dice: h.Rand, Tolerant: h.rules.Tolerant}
			h.play()
		})
	}
}

// historySeeds are for the tests that do without rapid, but heed its flags.
func historySeeds(t *testing.T) (seeds []uint64) {
	for i := range flagNumber(t, "rapid.checks") {
		seeds = append(seeds, flagNumber(t, "rapid.seed")+i)
	}
	return seeds
}

func flagNumber(t *testing.T, name string) uint64 {
	t.Helper()
	n, err := strconv.ParseUint(flag.Lookup(name).Value.String(), 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

type itemHistory struct {
	*shop
	*rand.Rand
	rules           model.EachRules
	expires, erases bool

	stored, present model.EachFiles
	exporter        model.EachShop
	log             []string
}

func (h *itemHistory) oneIn(n int) bool { return h.IntN(n) == 0 }

func (h *itemHistory) did(format string, args ...any) {
	h.log = append(h.log, fmt.Sprintf(format, args...))
}

func (h *itemHistory) play() {
	defer func() {
		if h.t.Failed() {
			h.t.Logf("%s\n%s", h.settings, strings.Join(h.log, "\n"))
		}
	}()
	h.settings = h.rules.Settings()
	for step := range 12 {
		h.batchFiles = []int{1, 2, 100}[h.IntN(3)]
		unit := fmt.Sprint("f", h.IntN(4))
		switch choice := h.IntN(14); {
		case step == 0 || choice > 4:
			for range 1 + h.IntN(2) {
				h.write(fmt.Sprint("f", h.IntN(4)))
			}
		case choice == 0 && h.expires:
			h.expire(unit)
		case choice == 1 && h.erases:
			note := fmt.Sprint("n", h.IntN(4))
			h.did("erase %s", note)
			h.rules.ErasedNotes[note] = true
			h.ends(Success, h.tryErase(EraseOptions{Column: "note", Values: []string{note}, AllowMassDelete: true}))
			h.compare()
		case choice == 2:
			h.did("switch unchanged_rows")
			h.rules.Skips = !h.rules.Skips
			h.settings = h.rules.Settings()
		case choice == 3 && h.stored[h.partsOf(unit)[0]] != nil:
			h.remove(unit)
		default:
			h.did("reingest")
			h.ends(Success, h.tryReingest(ReingestOptions{All: true}))
		}
		h.did("sync, %d at a time", h.batchFiles)
		h.ends(Success, h.trySync(SyncOptions{AllowMassDelete: true}))
		if h.compare(); step%4 == 3 {
			if audit := h.verify(VerifyOptions{}); len(audit.Differences) > 0 {
				h.t.Fatalf("verify: %+v", audit)
			}
		}
	}
}

func (h *itemHistory) partsOf(unit string) []string {
	if h.rules.InParts {
		return []string{unit + "/1.jsonl", unit + "/2.jsonl"}
	}
	return []string{unit + ".jsonl"}
}

func (h *itemHistory) write(unit string) {
	for _, path := range h.partsOf(unit) {
		orders := h.exporter.Export(h.stored[path])
		h.stored[path], h.present[path] = orders, orders
		h.did("put %s\n%s", path, model.EachContent(orders))
		h.put(path, model.EachContent(orders))
	}
	if h.rules.InParts {
		h.put(unit+"/_SUCCESS", "")
	}
}

func (h *itemHistory) expire(unit string) {
	h.did("expire %s", unit)
	for _, path := range h.partsOf(unit) {
		h.delete(path)
		delete(h.present, path)
	}
}

func (h *itemHistory) remove(unit string) {
	h.expire(unit)
	h.did("purge %s", unit)
	h.ends(Success, h.trySync(SyncOptions{AllowMassDelete: true}))
	h.purge(h.partsOf(unit)...)
	maps.DeleteFunc(h.stored, func(path string, _ []model.EachOrder) bool { return slices.Contains(h.partsOf(unit), path) })
}

func (h *itemHistory) compare() {
	h.t.Helper()
	same := func(what, query string, want []string) {
		h.t.Helper()
		if diff := cmp.Diff(want, slices.Sorted(slices.Values(h.query(query))), cmpopts.EquateEmpty()); diff != "" {
			h.t.Fatalf("%s (-want +got):\n%s", what, diff)
		}
	}
	same("the table", `select id, version, day, sku, qty, coalesce(note, '') from orders`, h.rules.Table(h.stored))
	same("the dead letters", `select path, line from orderly.dead_letters join orderly.manifest using (table_name, path) where status <> 'missing'`, h.rules.DeadLetters(h.present))
	for note := range h.rules.ErasedNotes {
		same("letters with "+note, `select path, line from orderly.bad_rows where record::text like '%"`+note+`"%'`, nil)
	}
}
