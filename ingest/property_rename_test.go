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

// TestHistoryWithRenamesEndsAsIfThereWereNone renames columns between uploads and
// expiries, also to names that others gave up. Then it undoes each run in turn, amid more renames. The model knows nothing of names.
func TestHistoryWithRenamesEndsAsIfThereWereNone(t *testing.T) {
	s := newShop(t, "")
	histories := 0
	rapid.Check(t, func(t *rapid.T) {
		histories++
		folder := fmt.Sprint("h", histories, "/")
		s.source = s.bucket.URL(folder)
		s.query(`drop schema if exists orderly cascade; drop table if exists orders`)
		rules := model.Rules{Mode: rapid.SampledFrom([]model.Mode{model.One, model.Many, model.NoKey}).Draw(t, "mode"), Skips: rapid.Bool().Draw(t, "skips")}
		exporter := model.NewExporter(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "exporter"), 1)), historyKeys, 12)
		columns := renamedColumns{names: slices.Clone(modelHeaders), former: make([]string, len(modelHeaders))}
		stored, present := model.Files{}, model.Files{}
		written := model.Archive{}
		var past []pastRun

		for round := range rapid.IntRange(3, 6).Draw(t, "rounds") {
			for range rapid.IntRange(1, 3).Draw(t, "uploads") {
				path := paths.Draw(t, "path")
				present[path] = exporter.Next(stored[path], rules)
				s.bucket.Put(folder+path, model.CSV(present[path]))
				written.Add(model.Data(present[path]))
			}
			before := maps.Clone(stored)
			for path, rows := range present {
				stored.Load(path, rows, func(path string) bool { _, there := present[path]; return there })
			}
			if round > 0 {
				columns.renameSome(t)
			}
			s.settings = columns.settings(rules)
			dry, wet := s.trySync(SyncOptions{DryRun: true}), s.trySync(SyncOptions{})
			agree(t, "the errors", []string{"", ""}, []string{dry.Error, wet.Error})
			agree(t, "the dry run", []any{wet.RowsInserted, wet.RowsDeleted, wet.Days}, []any{dry.RowsInserted, dry.RowsDeleted, dry.Days})

			if !maps.EqualFunc(before, stored, slices.Equal) {
				past = append(past, pastRun{wet.Run, before})
			}

			table := stored.Table(rules.Mode)
			rows := s.query(columns.asInModel("orders") + model.RowsQuery)
			agree(t, "the table", table.RowsLike(rows), rows)
			storage := model.ParseStorage(s.query(columns.asInModel("orders", s.kept()) + model.StorageQuery("kept")))
			agree(t, "the table and the kept rows", model.Union{table}.StoredLike(storage, written), storage.Rows)
			expired := rapid.SampledFrom(slices.Sorted(maps.Keys(stored))).Draw(t, "expires")
			s.bucket.Delete(folder + expired)
			delete(present, expired)
		}
		agree(t, "the differences", nil, s.verify(VerifyOptions{}).Differences)

		for _, run := range slices.Backward(past) {
			columns.renameSome(t)
			s.settings = columns.settings(rules)
			undone := s.try(func(w *Worker) ([]Result, error) { return w.Undo(t.Context(), UndoOptions{Run: run.number}) })
			agree(t, "the error", "", undone.Error)
			rows := s.query(columns.asInModel("orders") + model.RowsQuery)
			agree(t, "the table after an undo", run.before.Table(rules.Mode).RowsLike(rows), rows)
		}
	})
}

// pastRun is one that has changed the files that count.
type pastRun struct {
	number int64
	before model.Files
}

var modelHeaders = []string{"id", "day", "version", "amount", "status"}

// renamedColumns has the present name of each of the model's columns, and its `renamed_from`.
type renamedColumns struct{ names, former []string }

func (c renamedColumns) renameSome(t *rapid.T) {
	clear(c.former)
	for _, i := range rapid.SliceOfDistinct(rapid.IntRange(0, len(c.names)-1), rapid.ID).Draw(t, "renamed") {
		free := slices.DeleteFunc(slices.Concat(modelHeaders, strings.Fields("a b c d e f")), func(name string) bool {
			return slices.Contains(c.names, name) || slices.Contains(c.former, name)
		})
		c.former[i], c.names[i] = c.names[i], rapid.SampledFrom(free).Draw(t, "name")
	}
}

func (c renamedColumns) settings(rules model.Rules) string {
	text := "max_bad_rows: 100%\naccept: all\ncolumns:\n"
	for i, columnType := range []string{"bigint", "date", "integer", "integer", "text"} {
		text += fmt.Sprintf("  %s:\n    type: %s\n    from: %s\n", c.names[i], columnType, modelHeaders[i])
		if c.former[i] != "" {
			text += "    renamed_from: " + c.former[i] + "\n"
		}
	}
	text += fmt.Sprintf("day: %s\nchecks: {amount_ok: %s >= 0}\ndrop_rows: {cancelled: %s = 'cancelled'}\n", c.names[1], c.names[3], c.names[4])
	if !rules.Skips {
		text += rewriting
	}
	return text + strings.NewReplacer("key: id", "key: "+c.names[0], "version: version", "version: "+c.names[2]).Replace(string(rules.Mode))
}

// asInModel starts a query in which the relations are orders and kept, with the model's names.
func (c renamedColumns) asInModel(relations ...string) string {
	var views []string
	for i, relation := range relations {
		views = append(views, fmt.Sprintf("%s (%s) as (table %s)", []string{"orders", "kept"}[i], strings.Join(modelHeaders, ", "), relation))
	}
	return "with " + strings.Join(views, ", ") + " "
}
