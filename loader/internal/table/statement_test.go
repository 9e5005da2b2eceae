package table

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/sql"
)

var update = flag.Bool("update", false, "write the renderings in sql/rendered anew")

const settings = `database: embedded
tables:
  orders:
    source: exports
    columns: {id: bigint, day: date, version: integer, status: text}
    drop_rows: {test: status = 'test'}
    checks: {known: status is not null}
`

var statementName = regexp.MustCompile(`{{define "([^_][^"]*)"`)

// A change to a statement shows in sql/rendered as PostgreSQL will see it.
func TestStatementsRenderAsTheirGoldenFiles(t *testing.T) {
	const dated, undated = "    day: day\n", "    key: id\n    version: version\n"
	const keyed = dated + undated
	for mode, more := range map[string]string{
		"no_key": dated, "no_day": undated, "one_row_per_key": keyed, "many_rows_per_key": keyed + "    rows_per_key: many\n",
		"each": keyed + "    rows_per_key: many\n    read: {each: items}\n",
	} {
		file := filepath.Join(t.TempDir(), "orderly.yaml")
		must(t, os.WriteFile(file, []byte(settings+more), 0o600))
		cfg, err := config.Load(file)
		must(t, err)
		got, golden := renderAll(New(nil, cfg.Tables[0], cfg.Tables[0].Name)), "../../../sql/rendered/"+mode+".sql"
		if *update {
			must(t, os.WriteFile(golden, []byte(got), 0o644))
		}
		want, err := os.ReadFile(golden)
		must(t, err)
		if diff := cmp.Diff(string(want), got); diff != "" {
			t.Errorf("%s (-want +got; -update writes it anew):\n%s", golden, diff)
		}
	}
}

func renderAll(t Table) string {
	parts := Parts{
		Rows: "some_relation", Relations: []string{"some_relation"}, Name: "some_name", NewName: "new_name", Type: "text", Query: "SOME SQL",
		Typed: []Typed{{Name: "some_name", Type: "bigint"}}, From: "'2026-03-01'", To: "'2026-04-01'", Select: "SOME COLUMNS", Into: "superseded",
	}
	other := parts
	other.Scan, other.SparesDropped, other.Unlogged = true, true, true
	recording := t
	recording.Names = new(*t.Names)
	recording.Records = true
	other.Unless, other.HasDropped, other.WithReplaced, other.Into = true, true, true, "table"

	var text strings.Builder
	text.WriteString("-- The loader's statements for one table, as a test renders them from sql/statements/loader.\n")
	for _, file := range statementFiles {
		for _, name := range statementName.FindAllStringSubmatch(sql.Statement("loader/"+file), -1) {
			usual := t.With(parts).SQL(name[1])
			if usual != "" {
				fmt.Fprintf(&text, "\n-- == %s.sql: %s\n%s\n", file, name[1], usual)
			}
			if variant := recording.With(other).SQL(name[1]); variant != usual {
				fmt.Fprintf(&text, "\n-- == %s.sql: %s, in its other form\n%s\n", file, name[1], variant)
			}
		}
	}
	return text.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
