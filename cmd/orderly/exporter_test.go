package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/dev/testrig"
)

const (
	recipeBucket = "s3://exports/"
	// recipeSource is that of every recipe in the manual that has only one.
	recipeSource = recipeBucket + "orders/"
)

// exporter writes to the directory in/, which orderly loads by a recipe.
type exporter struct {
	*folder
	database string
	clock    time.Time // of the last file written; long ago, unless a test sets it
}

// newExporter takes the recipe under a heading of the manual, with each pair of
// edits replacing its first text by its second.
func newExporter(t *testing.T, heading string, edits ...string) *exporter {
	t.Helper()
	return newExporterFrom(t, "docs/exporters.md", heading, edits...)
}

// section returns what a page of the manual has under a heading.
func section(t *testing.T, page, heading string) string {
	t.Helper()
	_, text, _ := strings.Cut(readFile(t, filepath.Join(repository, page)), "\n## "+heading+"\n")
	text, _, _ = strings.Cut(text, "\n## ")
	return text
}

func newExporterFrom(t *testing.T, page, heading string, edits ...string) *exporter {
	t.Helper()
	testrig.SkipIfShort(t, "TestRecipeForDailyIncrements")
	e := &exporter{folder: newFolder(t), database: testrig.Database(t), clock: time.Now().Add(-24 * time.Hour)}
	e.env = []string{"DATABASE_URL=" + e.database}
	recipe := configBlock.FindStringSubmatch(section(t, page, heading))
	if recipe == nil {
		t.Fatalf("the manual has no recipe under %q", heading)
	}
	for i := 0; i < len(edits); i += 2 {
		has(t, recipe[1], edits[i])
	}
	e.write("orderly.yaml", strings.NewReplacer(append(edits, recipeSource, "in", recipeBucket, "in/")...).Replace(recipe[1]))
	return e
}

// put writes a file, a second after the one before.
func (e *exporter) put(path, content string) {
	e.t.Helper()
	e.write("in/"+path, content)
	e.clock = e.clock.Add(time.Second)
	if err := os.Chtimes(filepath.Join(e.dir, "in", path), e.clock, e.clock); err != nil {
		e.t.Fatal(err)
	}
}

// remove deletes files and folders.
func (e *exporter) remove(paths ...string) {
	e.t.Helper()
	for _, path := range paths {
		if err := os.RemoveAll(filepath.Join(e.dir, "in", path)); err != nil {
			e.t.Fatal(err)
		}
	}
}

// syncs expects the table to hold these rows afterwards, and returns what was printed.
func (e *exporter) syncs(rows ...string) string {
	e.t.Helper()
	out := e.orderly(0, "sync").stdout
	e.holds(rows...)
	return out
}

// isHeld expects a sync to hold something for that reason.
func (e *exporter) isHeld(kind string) {
	e.t.Helper()
	has(e.t, e.orderly(3, "sync", "--json").stdout, `"kind":"`+kind+`"`)
}

// holds compares the table with rows spelled like "id|month-day|amount".
func (e *exporter) holds(rows ...string) {
	e.t.Helper()
	got := testrig.Query(e.t, e.database, `select order_id, to_char(order_date, 'MM-DD'), coalesce(amount::text, 'null') from orders order by 1, 2, 3`)
	same(e.t, strings.Join(got, "\n"), strings.Join(rows, "\n"))
}

func lines(all ...string) string { return strings.Join(all, "\n") + "\n" }

func orders(rows ...string) string { return "order_id,order_date,amount\n" + lines(rows...) }
