package main

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// These tests run the recipes of docs/columns.md and docs/privacy.md.

func TestRecipeForComputedColumns(t *testing.T) {
	e := newExporterFrom(t, "docs/columns.md", "Computed columns")
	e.put("a.csv", lines("order_id,date,time,total", "1,01.03.2026,00:30,12.50 DR", "2,01.07.2026,09:00,3 CR"))
	e.orderly(0, "sync")
	same(t, lines(testrig.Query(t, e.database, `select order_id, placed_at, amount, currency from orders order by 1`)...),
		lines("1|2026-02-28 23:30:00+00|-12.50|EUR", "2|2026-07-01 07:00:00+00|3.00|EUR"))

	e.write("orderly.yaml", strings.Replace(readFile(t, e.dir+"/orderly.yaml"), `"'EUR'"`, "now()", 1))
	has(t, e.orderly(exitUsage, "sync").stderr, "orderly.yaml: line 14", "currency", "now")
}

func TestRecipeForHashingAnAddress(t *testing.T) {
	e := newExporterFrom(t, "docs/privacy.md", "Columns that are not stored")
	e.env = append(e.env, "PEPPER=hunter2")
	e.put("a.csv", lines("order_id,order_date,email", "1,2026-03-01, Ann@example.com", "2,2026-03-01,bob@example.com"))
	e.orderly(0, "sync")
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte("hunter2ann@example.com")))
	same(t, lines(testrig.Query(t, e.database, `select order_id from orders where buyer = '`+hash+`'`)...), "1\n")

	e.orderly(0, "erase", "buyer", hash)
	same(t, lines(testrig.Query(t, e.database, `select order_id from orders`)...), "2\n")
	dump := e.run(0, testrig.RequireProgram(t, "pg_dump"), e.database).stdout
	for _, secret := range []string{"hunter2", "example.com", hash} {
		if strings.Contains(dump, secret) {
			t.Errorf("the dump has %s", secret)
		}
	}
}

func TestRecipeForAnErasureRequest(t *testing.T) {
	e := newExporterFrom(t, "docs/privacy.md", "An erasure request")
	const header = "order_id,order_date,email,amount"
	e.put("a.csv", lines(header, "1,2026-03-01,someone@example.com,10", "2,2026-03-01,other@example.com,20", "3,2026-03-02,third@example.com,30"))
	e.syncs("1|03-01|10.00", "2|03-01|20.00", "3|03-02|30.00")

	same(t, e.orderly(0, "erase", "email", "someone@example.com", "--dry-run").stdout,
		lines("orders (dry run): would erase 1 row of the files; 1 row deleted; on 2026-03-01", "  still has the data: a.csv", "  2026-03-01  0 in, 1 out"))
	e.holds("1|03-01|10.00", "2|03-01|20.00", "3|03-02|30.00")
	same(t, e.orderly(0, "erase", "email", "someone@example.com").stdout,
		lines("orders: erased 1 row of the files; 1 row deleted; on 2026-03-01", "  still has the data: a.csv"))

	e.write("requests.txt", "\ufeffthird@example.com\r\n\r\n")
	has(t, e.run(0, "sh", "-c", `"$0" erase email - --json < requests.txt`, testrig.Binary(t)).stdout, `"source_files":["a.csv"]`)
	e.put("b.csv", lines(header, "4,2026-03-03,someone@example.com,40"))
	has(t, e.syncs("2|03-01|20.00"), "dropped by erased: 1 row")
	e.orderly(0, "verify")
}
