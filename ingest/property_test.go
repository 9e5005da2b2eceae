package ingest

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/orderly/orderly/internal/testrig/model"
)

// TestTableDependsOnFilesNotOnHistory plays random histories, and compares the
// table, its days and its summary with the model after every sync.
func TestTableDependsOnFilesNotOnHistory(t *testing.T) {
	for name, mode := range map[string]model.Mode{"no key": model.NoKey, "one": model.One, "many": model.Many} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, "")
			reached := map[string]bool{}
			histories := 0
			rapid.Check(t, func(t *rapid.T) {
				histories++
				s.source = s.bucket.URL(fmt.Sprint("h", histories))
				h := &history{shop: s, folder: fmt.Sprint("h", histories, "/"), mode: mode, reached: reached}
				h.play(t)
			})
			for way, keyedOnly := range ways {
				if !reached[way] && (mode != model.NoKey || !keyedOnly) {
					t.Errorf("no history led to: %s", way)
				}
			}
		})
	}
}

// ways are queries that show that the loader took one of its several ways, and
// whether that way is only for tables with a key.
var ways = map[string]bool{
	`select from orders o join pg_inherits i on inhrelid = o.tableoid and i.xmin = o.xmin`:   false, // a month attached with its rows
	`select from orders o join pg_inherits i on inhrelid = o.tableoid and i.xmin <> o.xmin`:  false, // a month attached empty
	`select from orderly.months where low is not null`:                                       true,
	`select from orderly.orders_strays_1c168adb00d2`:                                         true,
	`select from orderly.orders_aside_1c168adb00d2 where _dropped`:                           true,
	`select from orderly.orders_aside_1c168adb00d2 where not _dropped`:                       true,
	`select from orderly.runs where batches > 1 and id = (select min(id) from orderly.runs)`: false,
}

type history struct {
	*shop
	folder  string
	mode    model.Mode
	removes bool
	reached map[string]bool

	present map[string][]model.Row // nil rows for a file that cannot be read
	stored  model.Files
}

func (h *history) play(t *rapid.T) {
	h.query(`drop schema if exists orderly cascade; drop table if exists orders, totals`)
	h.present, h.stored = map[string][]model.Row{}, model.Files{}
	h.batchFiles = rapid.SampledFrom([]int{1, 2, 100}).Draw(t, "files in a batch")
	h.settings = model.Settings + "\n" + string(h.mode)
	if h.removes = rapid.Bool().Draw(t, "on_delete: remove"); h.removes {
		h.settings += "\non_delete: remove"
	}
	worker := h.open()
	defer func() { h.check(worker.Close()) }()

	for range rapid.IntRange(1, 6).Draw(t, "first files") {
		h.upload(t)
	}
	h.sweep(t, worker)
	for range rapid.IntRange(3, 8).Draw(t, "rounds") {
		for range rapid.IntRange(1, 4).Draw(t, "changes") {
			h.change(t, worker)
		}
		h.sweep(t, worker)
	}
	audits, err := worker.Verify(t.Context(), VerifyOptions{})
	if err != nil || len(audits[0].Differences) > 0 {
		t.Fatalf("verify disagrees with the model: %v %v", err, audits)
	}
}

var (
	paths = rapid.SampledFrom([]string{"a.csv", "B.csv", "a/b.csv", "a-b.csv", "é.csv", "z.csv"})
	rows  = rapid.Custom(func(t *rapid.T) model.Row {
		return model.Row{
			ID:      rapid.Int64Range(0, 14).Draw(t, "id"),
			Day:     fmt.Sprintf("2025-%02d-%02d", rapid.IntRange(1, 12).Draw(t, "month"), rapid.SampledFrom([]int{1, 28}).Draw(t, "day")),
			Version: rapid.IntRange(0, 2).Draw(t, "version"),
			Amount:  rapid.SampledFrom([]int{10, 20, 30, 40, 50, 60, 0, -1}).Draw(t, "amount"),
			Status:  rapid.SampledFrom([]string{"paid", "sent", "open", "cancelled"}).Draw(t, "status"),
		}
	})
)

func (h *history) upload(t *rapid.T) {
	path, content := paths.Draw(t, "path"), rapid.SliceOfN(rows, rapid.SampledFrom([]int{4, 12, 0}).Draw(t, "at least"), 24).Draw(t, "rows")
	h.bucket.Put(h.folder+path, model.CSV(content))
	h.present[path] = append([]model.Row{}, content...)
}

func (h *history) change(t *rapid.T, worker *Worker) {
	path := paths.Draw(t, "path")
	switch rapid.SampledFrom([]string{"upload", "upload", "upload", "delete", "event", "spoil", "clear", "clear all", "purge"}).Draw(t, "change") {
	case "upload":
		h.upload(t)
	case "spoil":
		h.bucket.Put(h.folder+path, []byte("id,day\n1,\"2025-01-01\n"))
		h.present[path] = nil
	case "delete":
		h.bucket.Delete(h.folder + path)
		delete(h.present, path)
	case "clear":
		h.query(`delete from orderly.manifest where path = '` + path + `'`)
	case "clear all":
		h.query(`delete from orderly.manifest`)
	case "purge":
		_, err := worker.Purge(t.Context(), "", []string{path})
		if _, there := h.present[path]; !there {
			delete(h.stored, path)
		}
		h.compare(t, err)
	case "event":
		_, err := worker.Sync(t.Context(), SyncOptions{Paths: []string{path}})
		if rows := h.present[path]; rows != nil {
			h.stored[path] = rows
		}
		h.compare(t, err)
	}
}

func (h *history) sweep(t *rapid.T, worker *Worker) {
	results, err := worker.Sync(t.Context(), SyncOptions{AllowMassDelete: true})
	var entries []string
	for path, rows := range h.present {
		if rows != nil {
			h.stored[path] = rows
			entries = append(entries, path+"|loaded")
		} else {
			entries = append(entries, path+"|rejected")
		}
	}
	for path := range maps.Clone(h.stored) {
		if _, there := h.present[path]; !there && h.removes {
			delete(h.stored, path)
		} else if !there {
			entries = append(entries, path+"|missing")
		}
	}
	h.compare(t, err)

	// A rejected file may also have an entry for its last good content.
	got := h.query(`select path, status from orderly.manifest m
		where status = 'rejected' or not exists (select from orderly.manifest where path = m.path and status = 'rejected')`)
	slices.Sort(entries)
	slices.Sort(got)
	if !slices.Equal(entries, got) {
		t.Fatalf("the manifest has %q, want %q; result: %+v", got, entries, results)
	}
	for way, keyedOnly := range ways {
		if !h.reached[way] && (h.mode != model.NoKey || !keyedOnly) {
			h.reached[way] = h.query(`select exists (` + way + `)`)[0] == "t"
		}
	}
}

func (h *history) compare(t *rapid.T, err error) {
	if err != nil {
		t.Fatal(err)
	}
	want := slices.Concat(h.stored.Rows(h.mode), []string{"days"}, h.stored.Days(h.mode), []string{"totals"}, h.stored.Totals(h.mode))
	got := h.query(model.RowsQuery + `; select 'days'; ` + model.DaysQuery + `; select 'totals'; ` + model.TotalsQuery)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-model +table):\n%s", diff)
	}
}
