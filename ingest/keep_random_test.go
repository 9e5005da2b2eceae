package ingest

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// randomSettings are some under which wideCSV loads. keeps says that they store every row, dropped ones too.
func randomSettings(random *rand.Rand, keeps bool) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	settings := fmt.Sprintf("columns: {id: %s, day: date, version: %s, amount: %s, at: timestamptz, shop: text, code: {type: text, sql: \"%s\"}}\nday: %s\n",
		pick("bigint", "text", "numeric"), pick("integer", "text"), pick("integer", "double", "numeric"), pick("shop || id", "upper(shop)"), pick("day", "at"))
	key := pick("", "id", "id", "[shop, id]", "code")
	if key != "" {
		settings += "key: " + key + "\n" + pick("", "version: version\n", "version: at\n") + pick("", "rows_per_key: many\n")
	}
	if key != "" || !keeps {
		settings += pick("", "drop_rows: {void: amount = 0}\n", "drop_rows: {other: shop = 'b'}\n")
	}
	return settings + pick("", "timezone: America/Lima\n") + pick("", "", "replaces: days\n", "replaces: table\n") +
		pick("", "", "delivery: {quiet: 1ms}\n") + pick(rewriting, "") + unjudged
}

func TestKeepMissingEqualsAFirstLoadInRandomHistories(t *testing.T) {
	seeds := make([]uint64, 12)
	for i := range seeds {
		seeds[i] = uint64(i)
	}
	for _, seed := range oneIfShort(t, seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			a := newArchive(t, randomSettings(random, true))
			a.batchFiles = 1 + random.IntN(4)
			rows := make([]string, 10) // few, so that files repeat them
			for i := range rows {
				rows[i] = fmt.Sprintf("%d,2026-0%d-01,%d,%d,2026-03-0%dT0%d:00:00Z,%c",
					random.IntN(4), 2+random.IntN(3), random.IntN(3), random.IntN(4), 1+random.IntN(2), random.IntN(9), 'a'+random.IntN(2))
			}
			for round := range 3 {
				var paths []string
				for range 3 {
					var some []string
					for range random.IntN(6) {
						some = append(some, rows[random.IntN(len(rows))])
					}
					paths = append(paths, fmt.Sprintf("%c%d/%d.csv", 'a'+random.IntN(2), round, len(paths)))
					a.add(paths[len(paths)-1], wideCSV(some...))
				}
				a.ends(Success, a.trySync(SyncOptions{AllowMassDelete: true}))
				for _, path := range paths[random.IntN(2):] {
					a.delete(path)
				}
				if random.IntN(2) == 0 {
					a.sync()
				}
				t.Log("from\n", a.settings)
				a.settings = randomSettings(random, round < 2)
				t.Log("to\n", a.settings)
				a.carries(Success)
				a.equalsFirstLoad()
			}
			a.matchesItsFiles()
		})
	}
}
