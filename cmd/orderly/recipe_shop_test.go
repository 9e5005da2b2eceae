package main

import (
	"regexp"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

const shopRecipe = "A shop with three channels"

var sqlBlock = regexp.MustCompile("(?s)```sql\n(.*?)```")

// sqlUnder returns the statements that a section of the manual has.
func sqlUnder(t *testing.T, page, heading string) string {
	t.Helper()
	return sqlBlock.FindStringSubmatch(section(t, page, heading))[1]
}

func TestRecipeForAShopWithThreeChannels(t *testing.T) {
	e := newExporterFrom(t, shopPage, shopRecipe)
	shows := func(query string, rows ...string) {
		t.Helper()
		same(t, lines(testrig.Query(t, e.database, query)...), lines(rows...))
	}
	const allOrders = `select channel, order_id, customer_id, amount from orders order by 1, 2`
	revenue := sqlUnder(t, shopPage, "Revenue by channel")

	e.put("customers/customers-2026-03-01.csv", under(customersHeader, "1,Customer 1,DE", "2,Customer 2,AT", "3,Customer 3,DE"))
	e.put("web/2026-03-01.jsonl", lines(webOrder(1, "2026-03-01", 1, "10", "paid"), webOrder(2, "2026-03-01", 2, "20", "paid")))
	e.put("market/Bestellungen-01.03.2026.csv", under(marketHeader, "1;01.03.2026;2;1.030,50", "2;01.03.2026;3;40,00"))
	e.put("till/dt=2026-03-01/part-0.parquet", receipts(t, receipt{1, 3, 5.25}))
	e.put("till/_SUCCESS", "")
	e.put("refunds/refunds-2026-03-01.csv", under(refundsHeader, "1,2026-03-01,web,1,2026-03-01,4"))
	e.orderly(0, "sync")
	testrig.Query(t, e.database, sqlUnder(t, shopPage, "Foreign keys"))
	shows(revenue, "market|1070.50", "till|5.25", "web|26.00")

	// Customer 3 is merged into a new one, and two channels cancel or correct an order.
	e.put("customers/customers-2026-03-02.csv", under(customersHeader, "1,Customer 1,DE", "2,Customer 2,AT", "4,Customer 4,DE"))
	e.put("web/2026-03-02.jsonl", lines(webOrder(1, "2026-03-01", 1, "12", "paid"), webOrder(2, "2026-03-01", 2, "20", "cancelled")))
	e.put("market/Bestellungen-02.03.2026.csv", under(marketHeader, "1;01.03.2026;2;1.030,50", "3;02.03.2026;4;7,00"))
	e.remove("till/dt=2026-03-01")
	e.put("till/dt=2026-03-01/part-1.parquet", receipts(t, receipt{1, 4, 5.25}))
	e.put("till/_SUCCESS", "")
	e.orderly(0, "sync", "--atomic")
	shows(allOrders, "market|1|2|1030.50", "market|3|4|7.00", "till|1|4|5.25", "web|1|1|12.00")
	shows(`select customer_id from customers order by 1`, "1", "2", "4")

	// A refund comes before its order, in a new month.
	e.put("refunds/refunds-2026-04-01.csv", under(refundsHeader, "2,2026-04-01,web,3,2026-04-01,1"))
	has(t, e.orderly(3, "sync", "--atomic").stdout, "refunds_channel_order_id_order_date_fkey")
	shows(`select refund_id from refunds`, "1")
	e.put("web/2026-04-01.jsonl", lines(webOrder(3, "2026-04-01", 4, "100", "paid")))
	e.orderly(0, "sync", "--atomic")
	shows(revenue, "market|1037.50", "till|5.25", "web|107.00")
	e.orderly(0, "verify")
}
