package main

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestInitShowsWhatSyncThenLoads(t *testing.T) {
	testrig.SkipIfShort(t)
	f := newFolder(t)
	database := testrig.EmptyDatabase(t)
	f.write("exports/report.txt", "Column1\tColumn2\tColumn3\tColumn4\nRef\tStart\tPosted\tFee\nS\t2026-01-01\t\t--\nA1 \t\t2026-01-02\t'-10.68'\n\n2 record(s) downloaded\n")
	has(t, f.orderly(0, "init", "exports", "--database", database, "--table", "shop.fees", "--key", "Ref").stdout, `tried it on 1 file: 2 rows would load
  report.txt           line 3      line 4
  ref         text     S           A1
  start       date     2026-01-01  ∅
  posted      date     ∅           2026-01-02
  fee         numeric  ∅           -10.68
  row_date    date     2026-01-01  2026-01-02
`)
	address, err := url.Parse(database)
	if err != nil {
		t.Fatal(err)
	}
	password, _ := address.User.Password()
	f.env = []string{"PGPASSWORD=" + password}
	f.orderly(0, "sync")
	same(t, strings.Join(testrig.Query(t, database, "select ref, coalesce(fee, 0), row_date from shop.fees order by 1"), "\n"), "A1|-10.68|2026-01-02\nS|0|2026-01-01")
}

func TestInitKeepsThePasswordOutOfItsFileAndOutput(t *testing.T) {
	f := newFolder(t)
	f.write("exports/a.csv", "id,day\n1,03/04/2026\n")
	out := f.orderly(0, "init", "exports", "--json", "--database", "postgres://ann:sesame@127.0.0.1:1/shop")
	written := readFile(t, filepath.Join(f.dir, "orderly.yaml"))
	has(t, written, `database: "postgres://ann@127.0.0.1:1/shop"`)
	has(t, out.stdout, `{"file":"orderly.yaml","table":"orders","doubts":[`, "PGPASSWORD", `"text":"decide date_order: dmy`,
		`"trial":{"files":1,"files_rejected":0,"files_held":0,"rows":1,"rows_bad":0}`, `"first_rows":[{"path":"a.csv","line":2,"values":{"day":"2026-04-03","id":"1"}}]`)
	if strings.Contains(written+out.stdout+out.stderr, "sesame") {
		t.Errorf("the password is in %s%v", written, out)
	}
}

func TestInitWritesNothingForFlagsThatCannotHold(t *testing.T) {
	f := newFolder(t)
	f.write("exports/a.csv", "id,day\n1,2026-01-31\n1,2026-02-28\n")
	has(t, f.orderly(2, "init", "exports", "--key", "id").stderr, "lines 2 and 3", "add a column")
	has(t, f.orderly(2, "init", "exports", "--table", "a.b.c").stderr, "--table")
	has(t, f.orderly(2, "init", "exports", "--table", "orderly.orders").stderr, "reserved")
	has(t, f.orderly(2, "init", "exports", "--database", "shop").stderr, "--database")
	if _, err := os.Stat(filepath.Join(f.dir, "orderly.yaml")); err == nil {
		t.Error("a file was written")
	}
}

func TestNothingRunsUntilALineIsDecided(t *testing.T) {
	f := newFolder(t)
	f.write("exports/a.csv", "order_id,day,amount\n1,2026-01-31,5\n1,2026-01-31,3\n")
	has(t, f.orderly(0, "init", "exports").stdout, "will not run until you have decided 1 line", "orderly.yaml: line 13: decide rows_per_key: many")
	for _, command := range []string{"sync", "status", "verify"} {
		has(t, f.orderly(2, command).stderr, "orderly.yaml: line 13: decide rows_per_key: many", "or one, with `accept: [ties]`")
	}

	testrig.SkipIfShort(t)
	f.write("orderly.yaml", strings.Replace(readFile(t, filepath.Join(f.dir, "orderly.yaml")), "decide ", "", 1))
	f.orderly(0, "sync")
	same(t, f.orderly(0, "query", "--csv", "select sum(amount) from orders").stdout, "sum\n8\n")
}

// tillLine is a line of an order, as the shop itself has it.
type tillLine struct {
	day, quantity, cents int
	sku                  string
}

// till is a shop's own record of its orders, by number.
type till map[int][]tillLine

// sell adds a day's orders, of one to three lines. Some have the same line twice.
func (s till) sell(day int) {
	for id := 1000 + 10*day; id < 1008+10*day; id++ {
		for n := range 1 + id%3 {
			item := (id + n*(id%4)) % 7
			s[id] = append(s[id], tillLine{day: day, quantity: 1 + item%3, cents: 499 + 250*item, sku: fmt.Sprintf("SKU-%d", item)})
		}
	}
}

// rows spells the lines of the orders from a day on.
func (s till) rows(from int, separator string) (rows []string) {
	for _, id := range slices.Sorted(maps.Keys(s)) {
		for _, line := range s[id] {
			if line.day >= from {
				fields := []string{fmt.Sprint(id), fmt.Sprintf("2026-03-%02d", line.day), line.sku, fmt.Sprint(line.quantity), money(line.cents)}
				rows = append(rows, strings.Join(fields, separator))
			}
		}
	}
	return rows
}

func (s till) revenue() (cents int) {
	for _, order := range s {
		for _, line := range order {
			cents += line.quantity * line.cents
		}
	}
	return cents
}

func money(cents int) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }

func TestInitAndSyncGiveTheRightTableForOverlappingLineItems(t *testing.T) {
	testrig.SkipIfShort(t)
	f := newFolder(t)
	bucket, database := testrig.NewBucket(t), testrig.Database(t)
	f.env = []string{"DATABASE_URL=" + database}
	shop := till{}
	night := func(day int) {
		shop.sell(day)
		export := "Order ID,Order Date,SKU,Quantity,Unit Price\n" + lines(shop.rows(day-2, ",")...)
		bucket.Put(fmt.Sprintf("orders/export-%d.csv", day), []byte(export))
	}
	syncs := func() {
		t.Helper()
		f.orderly(0, "sync")
		got := testrig.Query(t, database, "select order_id, order_date, sku, quantity, unit_price from orders")
		same(t, lines(slices.Sorted(slices.Values(got))...), lines(slices.Sorted(slices.Values(shop.rows(0, "|")))...))
		same(t, testrig.Query(t, database, "select sum(quantity * unit_price) from orders")[0], money(shop.revenue()))
	}

	for day := 1; day <= 9; day++ {
		night(day)
	}
	has(t, f.orderly(0, "init", bucket.URL("orders/"), "--database", "${DATABASE_URL}").stdout, "then run `orderly sync`")
	syncs()

	// One order's price is corrected, one loses a line and one gains a line.
	shop[1090][0].cents -= 100
	shop[1091] = shop[1091][1:]
	shop[1083] = append(shop[1083], tillLine{day: 8, quantity: 2, cents: 1250, sku: "GIFT"})
	night(10)
	syncs()
}

func TestInitAddsCustomersBesideOrders(t *testing.T) {
	testrig.SkipIfShort(t)
	f := newFolder(t)
	database := testrig.Database(t)
	const header = "Customer ID,Name,Birth Date,Created At"
	f.write("exports/orders/a.csv", orders("1,2026-03-01,10"))
	f.write("exports/crm/2026-03-01.csv", under(header, "1,One,1980-01-31,", "2,Two,1990-02-28,2026-01-31", "3,Three,2000-03-31,"))
	f.write("exports/crm/2026-03-02.csv", under(header, "1,One,1980-01-31,", "3,Three,2000-03-31,", "4,Four,1970-04-30,"))
	f.orderly(0, "init", "exports/orders", "--database", "${DATABASE_URL}")
	before := readFile(t, filepath.Join(f.dir, "orderly.yaml"))

	has(t, f.orderly(2, "init", "exports/crm").stderr, "already exists", "--table")
	has(t, f.orderly(2, "init", "exports/crm", "--table", "orders").stderr, "already declares orders")
	has(t, f.orderly(0, "init", "exports/crm", "--table", "customers").stdout, "added customers to orderly.yaml; read it")
	has(t, readFile(t, filepath.Join(f.dir, "orderly.yaml")), before)

	f.env = []string{"DATABASE_URL=" + database}
	f.orderly(0, "sync")
	f.write("exports/crm/2026-03-03.csv", under(header, "1,Uno,,", "4,Four,1970-04-30,"))
	f.orderly(0, "sync")
	same(t, lines(testrig.Query(t, database, "select customer_id, name from customers order by 1")...), lines("1|Uno", "4|Four"))
	same(t, lines(testrig.Query(t, database, "select order_id from orders")...), lines("1"))
}
