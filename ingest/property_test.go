package ingest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// TestTableDependsOnFilesNotOnHistory plays random histories, and compares the
// table, its days, its summary and the counters with the model after every run.
func TestTableDependsOnFilesNotOnHistory(t *testing.T) {
	modes := map[string]model.Mode{"no key": model.NoKey, "one": model.One, "many": model.Many}
	for _, name := range oneIfShort(t, slices.Sorted(maps.Keys(modes))) {
		mode := modes[name]
		t.Run(name, func(t *testing.T) {
			s := newShop(t, "")
			reached := map[string]bool{}
			histories := 0
			rapid.Check(t, func(t *rapid.T) {
				histories++
				s.source = s.bucket.URL(fmt.Sprint("h", histories))
				h := &history{shop: s, folder: fmt.Sprint("h", histories, "/"), reached: reached}
				h.play(t, mode, 3, 8)
			})
			for way, keyedOnly := range ways {
				if !reached[way] && (mode != model.NoKey || !keyedOnly) && !testing.Short() {
					t.Errorf("no history led to: %s", way)
				}
			}
		})
	}
}

// TestTableWithoutADayDependsOnFilesNotOnHistory does the same for a plain table. Half of
// those with a primary key have a foreign key that points at it, and may write no more for that.
func TestTableWithoutADayDependsOnFilesNotOnHistory(t *testing.T) {
	s, histories := newShop(t, ""), 0
	rapid.Check(t, func(t *rapid.T) {
		histories++
		s.source = s.bucket.URL(fmt.Sprint("h", histories))
		dice := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "dice"), 5))
		h := &history{shop: s, folder: fmt.Sprint("h", histories, "/"), reached: map[string]bool{}, isUndated: true, isReferenced: dice.IntN(2) == 0}
		h.play(t, anyOf(dice, []model.Mode{model.NoKey, model.One, model.One, model.Many}), 2, 5)
	})
}

// ways are queries that show that the loader took one of its several ways, and
// whether that way is only for tables with a key.
var ways = map[string]bool{
	`select from pg_inherits i join orderly.manifest m on m.xmin = i.xmin`:                   false, // a month attached with its rows
	`select from orders o join pg_inherits i on inhrelid = o.tableoid and i.xmin <> o.xmin`:  false, // a month attached empty
	`select from orderly.months where low is not null`:                                       true,
	`select from orderly.orders_strays_1c168adb00d2`:                                         true,
	`select from {kept} where _out`:                                                          false,
	`select from {kept} where _dropped and not _out`:                                         true,
	`select from {kept} where not _dropped and not _out`:                                     true,
	`select from orderly.runs where batches > 1 and id = (select min(id) from orderly.runs)`: false,
	`select from orderly.runs where rows_unchanged > 0 and rows_bad > 0`:                     false,
	`select from orderly.runs where rows_unchanged > 0 and rows_bad = 0`:                     false,
}

const historyKeys = 15

type history struct {
	*shop
	folder   string
	rules    model.Rules
	worker   *Worker
	exporter *model.Exporter
	reached  map[string]bool
	layout   model.Layout

	isUndated, isReferenced bool

	present map[string][]model.Row // nil rows for a file that cannot be read
	stored  model.Files
	written model.Archive
	cleared model.Paths     // and not loaded since
	stood   map[string]bool // every path, line and row that was ever stored
	seq     string          // the latest change_seq
	judged  model.Paths     // loaded or rejected as they now are
}

func (h *history) play(t *rapid.T, mode model.Mode, fewestRounds, mostRounds int) {
	h.query(`drop schema if exists orderly cascade; drop table if exists refunds, orders, totals`)
	h.present, h.stored, h.cleared, h.stood, h.seq = map[string][]model.Row{}, model.Files{}, model.Paths{}, map[string]bool{}, "0"
	h.judged = model.Paths{}
	h.written = model.Archive{}
	h.batchFiles = rapid.SampledFrom([]int{100, 1, 2, 100}).Draw(t, "files in a batch")
	h.exporter = h.layout.Exporter(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "exporter"), uint64(len(mode)))), historyKeys, 12)
	if rapid.Bool().Draw(t, "no version") {
		mode = mode.Unversioned()
	}
	h.rules = model.Rules{
		Mode:    mode,
		Undated: h.isUndated,
		Layout:  h.layout,
		Skips:   rapid.Bool().Draw(t, "unchanged_rows: skip"),
		Strict:  rapid.Bool().Draw(t, "max_bad_rows: 0"),
		Removes: rapid.Bool().Draw(t, "on_delete: remove"),
	}
	h.start()
	defer func() { h.check(h.worker.Close()) }()

	for range rapid.IntRange(1, 6).Draw(t, "first files") {
		h.upload(t, paths.Draw(t, "path"))
	}
	h.sweep(t)
	if h.isReferenced && h.rules.HasPrimaryKey() {
		h.query(h.rules.ForeignKey())
	}
	for range rapid.IntRange(fewestRounds, mostRounds).Draw(t, "rounds") {
		for range rapid.IntRange(1, 4).Draw(t, "changes") {
			h.change(t)
		}
		h.perhapsErase(t)
		h.sweep(t)
		h.perhapsErase(t)
	}
	if h.layout != model.NoPeople {
		h.sweep(t)
		h.leftNoTrace(t, h.rules)
	}
	if rapid.Bool().Draw(t, "undo_within: 0s") {
		h.forget(t)
	}
	audits, err := h.worker.Verify(t.Context(), VerifyOptions{})
	if err != nil || len(audits[0].Differences) > 0 {
		t.Fatalf("verify disagrees with the model: %v %v", err, audits)
	}
}

func (h *history) start() {
	h.settings = h.rules.Settings()
	h.worker = h.open()
}

var (
	paths      = rapid.SampledFrom([]string{"a.csv", "B.csv", "a/b.csv", "a-b.csv", "é.csv", "z9.csv", "z10.csv"})
	happenings = rapid.SampledFrom([]string{"upload", "upload", "upload", "switch", "delete", "upload", "event", "spoil", "clear", "clear all", "purge", "move"})
)

func (h *history) upload(t *rapid.T, path string) {
	h.write(t, path, h.exporter.Next(h.present[path], h.rules))
}

func (h *history) write(t *rapid.T, path string, rows []model.Row) {
	t.Logf("%s: %q", path, h.layout.CSV(rows))
	h.bucket.Put(h.folder+path, h.layout.CSV(rows))
	h.written.Add(h.layout.Data(rows))
	delete(h.judged, path)
	h.present[path] = append([]model.Row{}, rows...)
}

func (h *history) change(t *rapid.T) {
	path := paths.Draw(t, "path")
	switch happenings.Draw(t, "change") {
	case "upload":
		h.upload(t, path)
	case "spoil":
		h.bucket.Put(h.folder+path, []byte("id,day\n1,\"2025-01-01\n"))
		h.present[path] = nil
		delete(h.judged, path)
	case "delete":
		h.expire(path)
	case "move":
		if rows := h.present[path]; rows != nil {
			h.expire(path)
			h.write(t, paths.Draw(t, "new path"), rows)
		}
	case "clear":
		h.clear(`path = '` + path + `'`)
	case "clear all":
		h.clear(`true`)
	case "switch":
		h.check(h.worker.Close())
		h.rules.Skips = !h.rules.Skips
		h.start()
	case "purge":
		before := maps.Clone(h.stored)
		if !h.isThere(path) {
			delete(h.stored, path)
		}
		h.run(t, before, func() ([]Result, error) { return h.worker.Purge(t.Context(), PurgeOptions{Globs: []string{path}}) })
	case "event":
		before := maps.Clone(h.stored)
		if h.loads(path) {
			h.load(path)
		}
		h.run(t, before, func() ([]Result, error) { return h.worker.Sync(t.Context(), SyncOptions{Paths: []string{path}}) })
	}
}

func (h *history) expire(path string) {
	h.bucket.Delete(h.folder + path)
	delete(h.present, path)
	delete(h.judged, path)
}

func (h *history) clear(where string) {
	for _, path := range h.query(`delete from orderly.manifest where ` + where + ` returning path`) {
		h.cleared[path] = true
		delete(h.judged, path)
	}
}

func (h *history) loads(path string) bool {
	return h.present[path] != nil && h.rules.Accepts(h.present[path])
}

func (h *history) load(path string) {
	h.stored.Load(path, h.rules.Read(h.present[path]), h.isThere)
}

func (h *history) isThere(path string) bool {
	_, there := h.present[path]
	return there
}

func (h *history) sweep(t *rapid.T) {
	before := maps.Clone(h.stored)
	var entries []string
	for path := range h.present {
		if h.judged[path] = true; h.loads(path) {
			h.load(path)
			entries = append(entries, path+"|loaded")
		} else {
			entries = append(entries, path+"|rejected")
		}
	}
	for path := range h.stored {
		if !h.isThere(path) && h.rules.Removes {
			delete(h.stored, path)
		} else if !h.isThere(path) {
			entries = append(entries, path+"|missing")
		}
	}
	h.run(t, before, func() ([]Result, error) { return h.worker.Sync(t.Context(), SyncOptions{AllowMassDelete: true}) })

	// A rejected file may also have an entry for its last good content.
	slices.Sort(entries)
	agree(t, "the manifest", entries, slices.Sorted(slices.Values(h.query(`select path, status from orderly.manifest m
		where status = 'rejected' or not exists (select from orderly.manifest where path = m.path and status = 'rejected')`))))

	h.compareStored(t)
	if h.rules.Mode != model.NoKey {
		compareExplanations(t, h.worker, model.Union{h.stored.Table(h.rules.Mode)}, "", historyKeys)
	}
	kept := h.kept()
	for way, keyedOnly := range ways {
		if !h.reached[way] && (h.rules.Mode != model.NoKey || !keyedOnly) {
			h.reached[way] = h.query(`select exists (` + strings.ReplaceAll(way, "{kept}", kept) + `)`)[0] == "t"
		}
	}
}

// compareStored checks the table together with the kept rows.
func (h *history) compareStored(t *rapid.T) {
	storage := model.ParseStorage(h.query(model.StorageQuery(h.kept())))
	agree(t, "the table and the kept rows", model.Union{h.stored.Under(h.rules)}.StoredLike(storage, h.written), storage.Rows)
}

// forget has a sweep let go of all that is remembered.
func (h *history) forget(t *rapid.T) {
	h.check(h.worker.Close())
	h.rules.Forgets = true
	h.start()
	h.sweep(t)
	agree(t, "what is remembered", nil, h.query(model.LeftoversQuery))
}

// run makes a run that should take the table from the files before to those now stored.
func (h *history) run(t *rapid.T, before model.Files, command func() ([]Result, error)) {
	step := model.Step{Mode: h.rules.Mode, Undated: h.isUndated, Before: before, After: h.stored, Loaded: model.Paths{}}
	unlisted := model.Paths{}
	if len(h.cleared) > 0 {
		listed := h.query(`select path from orderly.manifest`)
		for path := range before {
			unlisted[path] = !slices.Contains(listed, path)
		}
	}
	h.bucket.Downloads()
	results, err := command()
	if err != nil {
		t.Fatal(err)
	}
	result := results[0]

	var tally model.Tally
	for _, key := range slices.Compact(slices.Sorted(slices.Values(h.bucket.Downloads()))) {
		path := strings.TrimPrefix(key, h.folder)
		step.Loaded[path] = h.loads(path)
		tally.Add(h.rules.Read(h.present[path]))
	}
	agree(t, "rows counted", tally, model.Tally{
		Read: result.RowsRead, Bad: result.RowsBad, Negative: result.FailedChecks["amount_ok"],
		Dropped: result.Dropped["cancelled"], Erased: result.Dropped["erased"], Warned: result.FailedChecks["modest"],
	})
	h.compareTable(t)
	h.compareWrites(t, step, unlisted, result)
	maps.DeleteFunc(h.cleared, func(path string, _ bool) bool { return step.Loaded[path] })
}

func (h *history) compareTable(t *rapid.T) {
	table := h.stored.Under(h.rules)
	for _, row := range table.Offered() {
		h.stood[row] = true
	}
	lines := h.query(model.RowsQuery + `; select 'days'; ` + model.DaysQuery + `; select 'totals'; ` + h.rules.TotalsQuery())
	rows := lines[:slices.Index(lines, "days")]
	agree(t, "the table", slices.Concat(table.RowsLike(rows),
		[]string{"days"}, table.Days(), []string{"totals"}, table.Totals()), lines)
	agree(t, "the faults of origins", nil, h.originFaults())
	for _, row := range rows {
		if !h.stood[strings.Replace(row, model.Retired, "", 1)] {
			t.Fatalf("%s never stood on that line of that file", row)
		}
	}
}

// compareWrites checks that a run wrote what changed and no more.
// unlisted are the stored files that had no manifest entry when it began.
func (h *history) compareWrites(t *rapid.T, step model.Step, unlisted model.Paths, result Result) {
	lines := h.query(`select batches <= 1 from orderly.runs order by id desc limit 1;
		select coalesce(max(change_seq), 0) from orderly.days;
		select day from orderly.days where change_seq > ` + h.seq + ` order by 1`)
	oneBatch := lines[0] == "t"
	h.seq = lines[1]
	if h.isUndated {
		agree(t, "the days in the result", nil, result.Days)
		result.Days = lines[2:]
	}
	agree(t, "days whose change_seq rose", result.Days, lines[2:])
	agree(t, "rows inserted less rows deleted", int64(len(step.After.Table(step.Mode).Rows())-len(step.Before.Table(step.Mode).Rows())), result.RowsInserted-result.RowsDeleted)
	cleared := h.cleared
	if !h.rules.Skips {
		unlisted, cleared = step.Loaded, step.Loaded
	}

	// One batch may write what the next undoes.
	if !oneBatch {
		unlisted = nil
	}
	wrote := model.Writes{Inserted: result.RowsInserted, Days: result.Days}
	if least := step.Least(unlisted); !wrote.Covers(least) {
		t.Fatalf("the run wrote %+v, want at least %+v", wrote, least)
	}
	if !oneBatch {
		return
	}
	if most := step.Most(cleared); !most.Covers(wrote) {
		t.Fatalf("the run wrote %+v, want at most %+v", wrote, most)
	}
	if least, most := step.Unchanged(result.RowsInserted); result.RowsUnchanged < least || result.RowsUnchanged > most {
		t.Fatalf("%d rows unchanged, want from %d to %d", result.RowsUnchanged, least, most)
	}
}

// compareExplanations looks up the orders from 0 to orders-1, in a shop if that is in the key.
func compareExplanations(t *rapid.T, worker *Worker, table model.Union, shop string, orders int64) {
	var keys []string
	for id := range orders {
		if table.Rules().ShopInKey {
			keys = append(keys, shop)
		}
		keys = append(keys, fmt.Sprint(id))
	}
	explanations, err := worker.Explain(t.Context(), "", keys)
	if err != nil {
		t.Fatal(err)
	}
	for id := range orders {
		var versions []model.Version
		for _, v := range explanations[id].Versions {
			row, err := model.ParseRow(v.Row)
			if err != nil {
				t.Fatal(err)
			}
			label := strings.TrimSuffix(v.Path+"@"+v.ETag, "@")
			versions = append(versions, model.Version{
				Row: fmt.Sprintf("%s|%d|%s", label, v.Line, row), InTable: v.InTable, Replaced: strings.HasPrefix(v.Reason, "replaced"),
			})
		}
		agree(t, fmt.Sprint("explain ", shop, " ", id), table.Explain(shop, id), sortRecords(versions))
	}
}

// sortRecords puts the rows of each line in the order of their spelling. They have none of their own.
func sortRecords(versions []model.Version) []model.Version {
	place := func(v model.Version) string { return strings.Join(strings.Split(v.Row, "|")[:2], "|") }
	for start, end := 0, 0; start < len(versions); start = end {
		for end < len(versions) && place(versions[end]) == place(versions[start]) {
			end++
		}
		slices.SortFunc(versions[start:end], func(a, b model.Version) int { return strings.Compare(a.Row, b.Row) })
	}
	return versions
}

func agree[T any](t *rapid.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-model +got):\n%s", what, diff)
	}
}
