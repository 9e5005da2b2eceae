package ingest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// TestHistoryOfEventsInAnyOrderGivesTheSameTable has no sweep until the end. The notifications of
// several sources come shuffled, repeated and bundled, and their files bring columns under many spellings.
func TestHistoryOfEventsInAnyOrderGivesTheSameTable(t *testing.T) {
	s, histories := newShop(t, ""), 0
	rapid.Check(t, func(t *rapid.T) {
		histories++
		dice := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "dice"), 6))
		table := model.AnySources(dice, model.Rules{Mode: anyOf(dice, modelModes), Undated: dice.IntN(3) == 0, Adds: true}, 3)
		exporter := model.NewExporter(dice, model.Orders, 2)
		var locations, keys []string
		var files []model.Source
		for i := range table {
			table[i].Delivery = model.Delivery{}
			folder := fmt.Sprintf("h%d/%d/", histories, i)
			locations, files = append(locations, s.bucket.URL(folder)), append(files, model.Source{})
			for n := range 1 + dice.IntN(3) {
				path := fmt.Sprint(anyOf(dice, model.Shops), "/", n, table[i].Extension())
				files[i][path] = table[i].Data(dice, exporter.Next(nil, table[i].Rules))
			}
			for _, path := range slices.Sorted(maps.Keys(files[i])) {
				t.Logf("%s%s: %q", table[i].Mount, path, files[i][path].Text)
				s.bucket.Put(folder+path, []byte(files[i][path].Text))
				keys = append(keys, slices.Repeat([]string{folder + path}, 1+dice.IntN(2))...)
			}
		}
		table.Sweep(files, model.Run{})

		s.query(`drop schema if exists orderly cascade; drop table if exists orders, totals`)
		s.settings = table.Settings(locations)
		t.Log(s.settings)
		dice.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		for bundle := range slices.Chunk(keys, 1+dice.IntN(3)) {
			t.Logf("event %q", bundle)
			result := s.try(func(w *Worker) ([]Result, error) { return w.HandleEvent(t.Context(), s.notification(bundle)) })
			agree(t, "the error", "", result.Error)
		}
		rows := s.query(model.RowsQuery)
		agree(t, "the table", table.RowsLike(rows), rows)
		agree(t, "the added columns", table.Columns(), s.query(model.ColumnsQuery))
		agree(t, "files that a sweep loads", 0, s.trySync(SyncOptions{}).FilesLoaded)
	})
}

// notification is what S3 sends for the objects.
func (s *shop) notification(keys []string) []byte {
	var records []string
	for _, key := range keys {
		records = append(records, fmt.Sprintf(`{"s3":{"bucket":{"name":%q},"object":{"key":%q}}}`, s.bucket.Name, key))
	}
	return []byte(`{"Records":[` + strings.Join(records, ",") + `]}`)
}
