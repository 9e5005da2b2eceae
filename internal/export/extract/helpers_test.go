package extract_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestMain(m *testing.M) { testrig.Main(m) }

const (
	createOrders = `create table orders (
		id bigint, note text, placed date default '2026-03-01', updated_at timestamptz default now())`
	ordinary = "columns: {id: bigint, note: text, placed: date, updated_at: timestamptz}"
)

// site is a live shop, and a table that is extracted from it.
type site struct {
	*testing.T
	dir, source    string
	database, shop string
}

// newSite has no lookback, so that nothing but the rule under test catches a row.
func newSite(t *testing.T) *site {
	testrig.SkipIfShort(t, "TestEveryTypeLoadsAsTheSourceHoldsIt", "TestTheWatermarkFollowsTheRowsAndAnIdleSourceGivesNoFile")
	t.Parallel()
	s := &site{T: t, dir: t.TempDir(), source: "in", database: testrig.Database(t), shop: testrig.EmptyDatabase(t)}
	s.inShop(createOrders)
	s.configure("lookback: 0s", ordinary)
	return s
}

func (s *site) must(err error) {
	s.Helper()
	testrig.Must(s, err)
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

// configure takes more settings for `extract`, and for the table.
func (s *site) configure(extract, table string) {
	s.must(os.WriteFile(s.path("orderly.yaml"), fmt.Appendf(nil, `
database: %q
retry: {attempts: 3, base: 1ms, cap: 1ms}
tables:
  orders: {source: %q, day: placed, key: id, version: updated_at, extract: {database: %q, table: orders, %s},
    %s}`, s.database, s.source, s.shop, extract, table), 0o666))
}

func (s *site) worker() *ingest.Worker {
	cfg, err := ingest.LoadConfig(s.path("orderly.yaml"))
	s.must(err)
	worker, err := ingest.Open(s.Context(), cfg, ingest.Options{Logger: slog.New(slog.DiscardHandler)})
	s.must(err)
	s.Cleanup(func() { s.must(worker.Close()) })
	return worker
}

// extract expects a file of that many rows, or none for zero.
func (s *site) extract(rows int64) ingest.Extraction {
	s.Helper()
	return s.extractWith(ingest.ExtractOptions{}, rows)
}

func (s *site) extractWith(options ingest.ExtractOptions, rows int64) ingest.Extraction {
	s.Helper()
	found, err := s.worker().Extract(s.Context(), options)
	s.must(err)
	if e := found[0]; e.Rows != rows || (e.File == "") != (rows == 0) || e.Status != ingest.Success {
		s.Fatalf("got %+v; want %d rows", e, rows)
	}
	return found[0]
}

func (s *site) sync() ingest.Result {
	s.Helper()
	results, err := s.worker().Sync(s.Context(), ingest.SyncOptions{})
	s.must(err)
	return results[0]
}

// loads syncs, and expects these orders, spelled id|note.
func (s *site) loads(orders ...string) {
	s.Helper()
	s.sync()
	s.equal(s.query(`select id, note from orders order by 1, 2`), orders...)
}

func (s *site) query(sql string) []string { return testrig.Query(s, s.database, sql) }

func (s *site) inShop(sql string) []string { return testrig.Query(s, s.shop, sql) }

// begin runs sql in a transaction on the shop, and leaves that open.
func (s *site) begin(sql string) pgx.Tx {
	conn, err := pgx.Connect(s.Context(), s.shop)
	s.must(err)
	s.Cleanup(func() { conn.Close(s.Context()) })
	tx, err := conn.Begin(s.Context())
	s.must(err)
	_, err = tx.Exec(s.Context(), sql)
	s.must(err)
	return tx
}

func (s *site) equal(got []string, want ...string) {
	s.Helper()
	if !slices.Equal(got, want) {
		s.Fatalf("got  %q\nwant %q", got, want)
	}
}

func (s *site) warns(e ingest.Extraction, words ...string) {
	s.Helper()
	for _, word := range words {
		if !strings.Contains(strings.Join(e.Warnings, "\n"), word) {
			s.Errorf("no warning says %q: %q", word, e.Warnings)
		}
	}
}
