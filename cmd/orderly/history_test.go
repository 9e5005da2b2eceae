package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

const historyRecipe = "Moving from a hand-written loader, with the old table's history"

// newMover has the table of a hand-written loader, and the recipe for leaving that.
func newMover(t *testing.T, edits ...string) *exporter {
	t.Helper()
	e := newExporterFrom(t, "docs/extract.md", historyRecipe, edits...)
	testrig.Query(t, e.database, `create table orders (order_id integer, order_date date, total numeric, loaded_at timestamptz default now());
		insert into orders values (1, '2019-05-01', 10), (2, '2026-03-01', 20), (3, '2026-03-01', 30)`)
	return e
}

// moves runs the recipe's commands, and returns what they print.
func (e *exporter) moves() string {
	e.t.Helper()
	commands := regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(section(e.t, "docs/extract.md", historyRecipe))[1]
	e.env = append(e.env, "ORDERLY="+testrig.Binary(e.t), "PSQL="+testrig.RequireProgram(e.t, "psql"))
	return e.run(0, "sh", "-ec", `orderly() { "$ORDERLY" "$@"; }; psql() { "$PSQL" "$@"; }; `+commands).stdout
}

func TestRecipeForAnOldTablesHistory(t *testing.T) {
	for name, variant := range map[string]struct {
		key, export string
		rows        []string
	}{
		"a key":      {"key: order_id", "2026-03-02.csv", []string{"1|05-01|10.00", "2|03-01|22.00", "3|03-01|30.00", "4|03-02|40.00"}},
		"whole days": {"replaces: days", "000_part.csv", []string{"1|05-01|10.00", "2|03-01|22.00", "4|03-02|40.00"}},
		"neither":    {"exclude: loaded.csv", "loaded.csv", []string{"1|05-01|10.00", "2|03-01|20.00", "3|03-01|30.00"}},
	} {
		t.Run(name, func(t *testing.T) {
			e := newMover(t, "key: order_id", variant.key)
			e.put(variant.export, orders("2,2026-03-01,22", "4,2026-03-02,40"))
			has(t, e.orderly(2, "extract").stderr, "--full")
			has(t, e.moves(), "orders: wrote 3 rows to 0-history-orders.parquet\n")
			e.holds(variant.rows...)

			testrig.Query(t, e.database, `update orders_old set total = 11 where order_id = 1`)
			e.orderly(0, "extract", "--full")
			variant.rows[0] = "1|05-01|11.00"
			e.syncs(variant.rows...)

			settings, _, _ := strings.Cut(readFile(t, filepath.Join(e.dir, "orderly.yaml")), "    extract:")
			e.write("orderly.yaml", settings)
			testrig.Query(t, e.database, `drop table orders_old`)
			e.orderly(0, "reingest", "--rebuild")
			e.holds(variant.rows...)
		})
	}
}

func TestRecipeForAHistoryThatLacksTheVersion(t *testing.T) {
	e := newMover(t, "key: order_id", "key: order_id\n    version: updated_at", "order_date: date", "order_date: date\n      updated_at: timestamptz",
		"table: orders_old", "table: history")
	testrig.Query(t, e.database, `create view history as select *, null::timestamptz as updated_at from orders`)
	e.put("2026-03-02.csv", lines("order_id,order_date,amount,updated_at", "2,2026-03-01,22,2026-03-02T09:00:00Z"))
	has(t, e.moves(), "wrote 3 rows to extract-")
	e.holds("1|05-01|10.00", "2|03-01|22.00", "3|03-01|30.00")

	e.put("2026-03-03.csv", lines("order_id,order_date,amount,updated_at", "3,2026-03-01,33,2026-03-03T09:00:00Z"))
	e.syncs("1|05-01|10.00", "2|03-01|22.00", "3|03-01|33.00")
}

func TestTheNewTableIsNotTakenForTheOldOne(t *testing.T) {
	e := newMover(t, "table: orders_old", "table: orders", "    key: order_id\n", "")
	e.orderly(0, "extract", "--full")
	testrig.Query(t, e.database, `alter table orders rename to orders_old`)
	e.put("2026-03-02.csv", orders("4,2026-03-02,40"))
	rows := []string{"1|05-01|10.00", "2|03-01|20.00", "3|03-01|30.00", "4|03-02|40.00"}
	e.syncs(rows...)
	has(t, e.orderly(2, "extract", "--full").stderr, "a table which orderly loads")
	e.syncs(rows...)
}
