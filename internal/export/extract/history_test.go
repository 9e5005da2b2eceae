package extract_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/orderly/orderly/ingest"
)

var full = ingest.ExtractOptions{Full: true}

// withoutCursor configures the table with these settings in place of its key and version.
func (s *site) withoutCursor(settings string) {
	s.configure("", settings)
	text, err := os.ReadFile(s.path("orderly.yaml"))
	s.must(err)
	s.must(os.WriteFile(s.path("orderly.yaml"), bytes.Replace(text, []byte("key: id, version: updated_at, "), nil, 1), 0o666))
}

func (s *site) fieldsIn(file string) (names []string) {
	content, err := os.ReadFile(s.path("in/" + file))
	s.must(err)
	opened, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	s.must(err)
	for _, field := range opened.Schema().Fields() {
		names = append(names, field.Name())
	}
	return names
}

func TestWithoutACursorEachExtractTakesThePlaceOfTheLast(t *testing.T) {
	for name, key := range map[string]string{"no key": "", "many": "key: id, rows_per_key: many, ", "a version that is no time": "key: id, version: note, rows_per_key: many, "} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.withoutCursor(key + ordinary)
			s.inShop(`insert into orders values (1, 'twin'), (1, 'twin'), (2, 'gone')`)
			if _, err := s.worker().Extract(t.Context(), ingest.ExtractOptions{}); err == nil || !strings.Contains(err.Error(), "--full") {
				t.Fatalf("got %v, want an error that names --full", err)
			}
			s.equal(s.extractWith(full, 3).Warnings)
			s.loads("1|twin", "1|twin", "2|gone")

			s.inShop(`delete from orders where id = 2; insert into orders values (3, 'new')`)
			s.extractWith(full, 3)
			s.loads("1|twin", "1|twin", "3|new")

			s.inShop(`truncate orders`)
			s.warns(s.extractWith(full, 0), "has no rows")
			s.loads("1|twin", "1|twin", "3|new")
			s.equal(s.query(`table orderly.watermarks`))
		})
	}
}

func TestAHistoryWarnsOfAbsentColumns(t *testing.T) {
	s := newSite(t)
	s.inShop(`insert into orders values (1, 'a')`)
	s.withoutCursor("key: id, columns: {id: bigint, placed: date, remark: text}")
	s.warns(s.extractWith(full, 1), "no column for remark")
}

func TestAHistoryLosesToAnExportOfAnyName(t *testing.T) {
	s := newSite(t)
	s.inShop(`insert into orders values (1, 'old'), (2, 'old')`)
	s.withoutCursor("key: id, columns: {id: bigint, placed: date, note: text}")
	s.must(os.MkdirAll(s.path("in"), 0o777))
	s.must(os.WriteFile(s.path("in/#1.csv"), []byte("id,placed,note\n1,2026-03-01,new\n"), 0o666))
	s.extractWith(full, 2)
	s.loads("1|new", "2|old")
}

func TestComputedColumnsAreNotReadAndTheirInputsAre(t *testing.T) {
	const columns = `columns: {id: bigint, placed: date, email: {type: text, store: false}, buyer: {type: text, sql: md5(email), required: true},
      remark: {type: text, renamed_from: note}, updated_at: {type: timestamptz, sql: "to_timestamp(0)"}}`
	s := newSite(t)
	s.inShop(`alter table orders add email text, add buyer text; insert into orders values (1, 'a')`)
	s.configure("", columns)
	s.equal(s.fieldsIn(s.extractWith(full, 1).File), "id", "note", "placed", "_orderly_computed")

	s.configure("", strings.Replace(columns, `, sql: "to_timestamp(0)"`, "", 1))
	s.equal(s.fieldsIn(s.extract(1).File), "id", "note", "placed", "updated_at", "_orderly_computed")
}
