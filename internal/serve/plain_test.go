package serve_test

import (
	"fmt"
	"testing"
)

func TestTableWithoutADayShowsNone(t *testing.T) {
	w := newWorld(t)
	w.tables = fmt.Sprintf("customers: {source: %q, key: id, columns: {id: bigint, name: text}}", w.bucket.URL("customers/"))
	receiver := w.notify()
	w.bucket.Put("customers/all.csv", []byte("id,name\n1,Ann\n2,Bo\n"))
	r := w.start()
	told := receiver.await("loaded customers [] []")[0]
	wantIn(t, string(told.body), `"text":"Table customers has changed."`, `"days":[]`)
	r.awaitMetrics(`orderly_table_rows{table="customers"} 2`, `orderly_table_problem{reason="edited",table="customers"} 0`)
	r.awaitPage("customers fresh", "Rows 2 ")
	_, page := r.get("/")
	wantNone(t, page, "1899", "1898")
	wantIn(t, w.run(0, "status", "--strict", "--json", "--table", "customers"), `"rows":2,`, `"days":[]`)
	wantNone(t, w.run(0, "status", "--table", "customers"), "1899", "day")

	w.query(`drop table customers`)
	wantIn(t, w.run(3, "status", "--json", "--table", "customers"), `"reasons":["edited"]`)
}
