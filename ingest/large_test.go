package ingest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// Only so many rows fill several pages of a day, a cursor's fetch, and a month
// that is indexed after them, in a file that is decoded beside its digesting.
func TestLargeShuffledExportsEndAsTheModelSays(t *testing.T) {
	testrig.SkipIfShort(t)
	for name, rules := range map[string]model.Rules{"one, rewrite": {Mode: model.One}, "many, skip": {Mode: model.Many, Skips: true, Strict: true}} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, rules.Settings())
			files := model.Files{}
			load := func(path string, rows []model.Row) {
				files[path] = rows
				s.put(path, string(model.CSV(rows)))
				s.sync()
			}
			compare := func() {
				got, want := withoutOrigins(s.query(model.RowsQuery)), withoutOrigins(files.Rows(rules.Mode))
				if !slices.Equal(got, want) {
					t.Fatalf("the table's %d rows are not the model's %d", len(got), len(want))
				}
				s.want(model.DaysQuery, files.Days(rules.Mode)...)
			}
			load("0.csv", largeExport(0)[:10])
			load("1.csv", largeExport(0))
			load("2.csv", largeExport(1))
			compare()
			s.want(`select count(*) from pg_indexes where tablename like 'orders_2025%'`, "4")
			load("2.csv", largeExport(0)[:100])
			compare()
		})
	}
}

func withoutOrigins(rows []string) []string {
	for i, row := range rows {
		rows[i] = strings.SplitN(row, "|", 3)[2]
	}
	return slices.Sorted(slices.Values(rows))
}

// largeExport has a newer version of every other order each night.
func largeExport(night int) []model.Row {
	const rows = 60_000
	export := make([]model.Row, rows)
	for i := range export {
		id := int64(i * 2 / 3)
		export[i] = model.Row{
			ID: id, Day: fmt.Sprintf("2025-%02d-%02d", 1+id%2, 1+id%3), Version: 1 + night*int(id%2), Amount: 1 + i%7,
			Status: fmt.Sprintf("%0*d", decode.FetchedWhole/rows, 0),
		}
	}
	rand.New(rand.NewPCG(1, uint64(night))).Shuffle(rows/2, func(i, j int) { export[i], export[j] = export[j], export[i] })
	return export
}
