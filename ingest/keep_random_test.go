package ingest

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// keepHistory loads files, lets them expire and rebuilds under other settings, all at random.
type keepHistory struct {
	*archive
	random *rand.Rand
	rows   []string // few, so that files repeat them

	// anyTable lets the settings lack a day and have sources. adds has files bring columns.
	anyTable, adds bool
}

func TestKeepMissingEqualsAFirstLoadInRandomHistories(t *testing.T) {
	for _, seed := range oneIfShort(t, historySeeds(t)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h := keepHistory{archive: newArchive(t, ""), random: rand.New(rand.NewPCG(seed, 0)), anyTable: seed%3 > 0, adds: seed%2 == 0}
			h.play()
		})
	}
}

func (h *keepHistory) pick(choices ...string) string { return anyOf(h.random, choices) }

// anySettings are some under which the files load. keeps says that they store every row, dropped ones too.
func (h *keepHistory) anySettings(keeps bool) string {
	pick := h.pick
	settings := fmt.Sprintf("columns: {id: %s, day: date, version: %s, amount: %s, at: timestamptz, shop: text, code: {type: text, sql: \"%s\"}}\n",
		pick("bigint", "text", "numeric"), pick("integer", "text"), pick("integer", "double", "numeric"), pick("shop || id", "upper(shop)"))
	replaces := []string{"", "", "replaces: table"}
	if hasDay := !h.anyTable || h.random.IntN(3) > 0; hasDay {
		settings += pick("day: day\n", "day: at\n")
		replaces = append(replaces, "replaces: days")
	}
	key := pick("", "id", "id", "[shop, id]", "code")
	if key != "" {
		settings += "key: " + key + "\n" + pick("", "version: version\n", "version: at\n") + pick("", "rows_per_key: many\n")
	}
	if key != "" || !keeps {
		settings += pick("", "drop_rows: {void: amount = 0}\n", "drop_rows: {other: shop = 'b'}\n")
	}
	if h.adds {
		settings += "on_new_column: add\n"
	}
	return settings + h.anySources(replaces) + pick("", "timezone: America/Lima\n") + pick(rewriting, "") + unjudged
}

// anySources has one for all the files, or one for each of the folders a and b, under any names.
func (h *keepHistory) anySources(replaces []string) string {
	own := func(indent string) string {
		return indent + h.pick(replaces...) + "\n" + indent + h.pick("", "", "delivery: {quiet: 1ms}") + "\n"
	}
	if !h.anyTable || h.random.IntN(3) == 0 {
		return own("")
	}
	names := anyOf(h.random, [][2]string{{"a", "b"}, {"a", "b"}, {"z", "b"}, {"y", "x"}})
	return fmt.Sprintf("sources:\n  %s:\n    source: $IN/a\n%s  %s:\n    source: $IN/b\n%s", names[0], own("    "), names[1], own("    "))
}

func (h *keepHistory) anyRow(id int) string {
	random := h.random
	return fmt.Sprintf("%d,2026-0%d-01,%d,%d,2026-03-0%dT0%d:00:00Z,%c",
		id, 2+random.IntN(3), random.IntN(3), random.IntN(4), 1+random.IntN(2), random.IntN(9), 'a'+random.IntN(2))
}

// anyFile has no rows, or one of its own among them, so that it is not taken for another that was moved.
func (h *keepHistory) anyFile() string {
	var rows []string
	for range h.random.IntN(6) {
		rows = append(rows, anyOf(h.random, h.rows))
	}
	if len(rows) > 0 {
		rows = append(rows, h.anyRow(10+len(h.contents)))
	}
	if !h.adds || len(rows) == 0 || h.random.IntN(2) == 0 {
		return wideCSV(rows...)
	}
	for i := range rows {
		rows[i] = h.pick("", "", "x") + "," + rows[i]
	}
	return h.pick("giftnote", "Gift Note", "Tier") + "," + wideCSV(rows...)
}

func (h *keepHistory) play() {
	h.settings, h.batchFiles = h.anySettings(true), 1+h.random.IntN(4)
	for range 10 {
		h.rows = append(h.rows, h.anyRow(h.random.IntN(4)))
	}
	for round := range 3 {
		var paths []string
		for i := range 3 {
			paths = append(paths, fmt.Sprintf("%s/%d/%d.csv", h.pick("a", "b"), round, i))
			h.add(paths[i], h.anyFile())
		}
		h.ends(Success, h.trySync(SyncOptions{AllowMassDelete: true}))
		for _, path := range paths[h.random.IntN(2):] {
			h.delete(path)
		}
		if h.random.IntN(2) == 0 {
			h.sync()
		}
		h.t.Log("from\n", h.settings)
		h.settings = h.anySettings(round < 2)
		h.t.Log("to\n", h.settings)
		h.carries(Success)
		h.equalsFirstLoad()
	}
	h.matchesItsFiles()
}
