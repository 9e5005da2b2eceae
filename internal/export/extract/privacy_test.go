package extract_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/dev/testrig"
)

const hashed = `columns: {id: bigint, placed: date, updated_at: timestamptz, email: {type: text, from: note, store: false, required: true},
      plain: {type: text, sql: lower(email), store: false}, note: {type: text, sql: "md5(plain)"}, size: {type: numeric, sql: "10.50 / (length(email) - 1)"},
      twice: {type: text, sql: "note || note"}}`

// inFiles returns every value in the source's files.
func (s *site) inFiles() string {
	paths, err := filepath.Glob(s.path("in/*.parquet"))
	s.must(err)
	var all strings.Builder
	for _, path := range paths {
		rows, err := parquet.ReadFile[any](path)
		s.must(err)
		fmt.Fprintf(&all, "%s", rows)
	}
	return all.String()
}

func TestColumnThatIsNotStoredIsInNoFile(t *testing.T) {
	s := newSite(t)
	s.configure("lookback: 0s", "max_bad_rows: 5, "+hashed)
	s.inShop(`insert into orders (id, note) values (1, 'Ann@secret'), (2, null), (3, 'x')`)
	s.extract(3)
	if strings.Contains(s.inFiles(), "secret") {
		t.Fatalf("the files have %s", s.inFiles())
	}
	result := s.sync()
	s.equal(s.query(`select id, note = md5('ann@secret'), size = 10.50 / 9, twice = note || note from orders`), "1|t|t|t")
	s.equal(s.query(`select record ->> 'id' from orderly.dead_letters order by 1`), "2", "3")
	if text := fmt.Sprint(result.Warnings); strings.Contains(text, "column") {
		t.Errorf("the load warns: %s", text)
	}
}

func TestRuleThatReadsAColumnWhichIsNotStoredIsRefused(t *testing.T) {
	s := newSite(t)
	s.configure("lookback: 0s", `drop_rows: {tests: "plain like '%@test'"}, `+hashed)
	_, err := s.worker().Extract(t.Context(), ingest.ExtractOptions{})
	testrig.WantError(t, err, "store: false", "tests reads plain")
}

func TestErasedRowsAreInNoLaterFile(t *testing.T) {
	for settings, want := range map[string][]string{
		ordinary:                          {"1|other line", "2|bob"},
		"rows_per_key: many, " + ordinary: {"2|bob"},
	} {
		t.Run(settings, func(t *testing.T) {
			s := newSite(t)
			s.configure("lookback: 0s", settings)
			_, err := s.worker().Erase(t.Context(), ingest.EraseOptions{Column: "note", Values: []string{"secret"}})
			s.must(err)
			s.inShop(`insert into orders (id, note) values (1, 'other line'), (2, 'bob'), (1, 'secret ')`)
			s.extract(int64(len(want)))
			if text := s.inFiles(); strings.Contains(text, "secret") || !strings.Contains(text, "bob") {
				t.Fatalf("the files have %s", text)
			}
			s.loads(want...)
		})
	}
}
