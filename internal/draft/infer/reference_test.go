package infer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/draft/infer"
)

const datedCustomers = "customers-2006-01-02.csv"

// customers lists those with numbers from one to another, but for some.
func customers(from, to int, omitted ...int) string {
	content := "customer_id,name,country\n"
	for id := from; id <= to; id++ {
		if !slices.Contains(omitted, id) {
			content += fmt.Sprintf("%d,Customer %[1]d,DE\n", id)
		}
	}
	return content
}

// wantPlain is wantSettings for a table without a day.
func wantPlain(t *testing.T, want string, files ...string) {
	t.Helper()
	lacks(t, wantSettings(t, want, files...).yaml, "day:", "file_date")
}

func TestReferenceDataHasAKeyAndNoDay(t *testing.T) {
	for _, c := range []struct{ path, content, want string }{
		{"a.csv", "id,name\n1,Ann\n2,Bo\n", "key: [id]"},
		{"a.csv", "id\n1\n", "key: [id]"},
		{"a.csv", "sku,title,price,supplier_id\nA-1,Mug,5.00,7\nB-2,Tea,3.00,8\n", "key: [sku]"},
		{"a.csv", "Customer No,Name,Birth Date\n1,Ann,1980-01-31\n2,Bo,1990-02-28\n", "key: [customer_no]"},
		{"a.csv", "id,tier,updated_at\n1,gold,2026-01-31 10:00\n", "key: [id]; version: updated_at"},
		{"a.csv", "id,tier,created_at\n1,gold,\n2,none,2026-01-31\n3,none,\n", "key: [id]"},
		{"a.csv", "customer_id,first_name,created_at\n1,Ann,2026-01-31\n", "key: [customer_id]"},
		{"export-2026-03-01.csv", "product_id,price\n1,5.00\n", "key: [product_id]"},
		{"products.csv", "category_id,product_id,price,created_at\n1,1,5.00,2026-01-31\n2,2,6.00,2026-01-31\n", "key: [product_id]"},
		{"products.csv", "product_id,sku,size\n1,A-S,S\n1,A-M,M\n2,B-S,S\n", "key: [sku]"},
		{"customers.csv", "id,email,last_order_id,last_order_date,total_spent\n1,a@example.com,9,2026-01-31,5.00\n", "key: [id]"},
		{"customers.csv", "email,name\na@example.com,Ann\nb@example.com,Bo\n", "decide key: [email]"},
		{"customers.csv", "country,name\nDE,Ann\nDE,Bo\n", ""},
		{"customers.csv", "id,name\n1,Ann\n1,Anna\n", "key: [id]; decide accept: [ties]"},
		{"customers.csv", "id,name\n1,Ann\n1,Ann\n", "key: [id]"},
		{"customers.csv", "store_id,name\n1,Ann\n2,Bo\n", "decide key: [store_id]"},
		{"countries.csv", "code,name\nDE,Germany\nNA,Namibia\n", "key: [code]"},
		{"categories.csv", "id,name,order\n1,Tea,2\n2,Mugs,1\n", "key: [id]"},
		{"a.csv", "id,price,lead_time\n1,5.00,3 days\n", "key: [id]"},
		{"customers.jsonl", `{"id": "c_1", "created": 1769335200, "address": {"city": "Ulm"}}`, "key: [id]"},
	} {
		wantPlain(t, c.want, c.path, c.content)
	}
}

func TestOrdersKeepTheirDayWhateverTheyAreCalled(t *testing.T) {
	for path, content := range map[string]string{
		"customers.csv":           "order_id,name,created_at\n1,Ann,2026-01-31\n",
		"customer_orders.csv":     "id,name,created_at\n1,Ann,2026-01-31\n",
		"customer_export.csv":     "id,amount,created_at\n1,5.00,2026-01-31\n",
		"products.csv":            "sku,date,stock\nA,2026-01-31,4\n",
		"a.csv":                   "customer_id,name,sku,created_at\n1,Ann,A,2026-01-31\n",
		"b.csv":                   "id,name,price,created_at\n1,Ann,5.00,2026-01-31\n",
		"c.csv":                   "order_id,amount,updated_at\n1,5.00,2026-01-31\n",
		"product-2026-01-31.csv":  "sku,qty\nA,2\n",
		"stores/a.csv":            "id,name,total,created_at\n1,Ann,5.00,2026-01-31\n",
		"shop/2026-01-31/all.csv": "sku,qty\nA,2\n",
	} {
		if d := draftFor(t, path, content); !strings.Contains(d.yaml, "\n    day: ") {
			t.Errorf("%s has no day in\n%s", path, d.yaml)
		}
	}
}

func TestOrdersWithoutADateGetNoDay(t *testing.T) {
	wantPlain(t, "key: [order_id]; rows_per_key: many", "a.csv", "order_id,sku,qty\n1,A,1\n1,B,2\n")
	wantPlain(t, "key: [order_id]", "a.csv", "order_id,amount,shipped_at,birth_date\n1,5,2026-01-31,1980-01-31\n2,6,,1990-01-31\n")
	soFar := func(night int) string { return strings.Replace(customers(1, 20+night), "customer_id", "order_id", 1) }
	wantPlain(t, "key: [order_id]", nights(dated, 3, soFar)...)
	wantPlain(t, "key: [order_id]; replaces: table", nights("all-2006-01-02.csv", 3, soFar)...)
}

func TestADayInAnUnknownSpellingIsLeftToDecide(t *testing.T) {
	wantDecision(t, one("a.csv", "order_id,order_date\n1,the last of January\n"), "decide day: order_date", "1|the last of January")
}

func TestSnapshotsOfReferenceDataReplaceTheTable(t *testing.T) {
	const replaced, undecided = "key: [customer_id]; replaces: table", "key: [customer_id]; decide replaces: table"
	growing := func(night int) string { return customers(1, 20+night) }
	wantPlain(t, replaced, nights(datedCustomers, 2, growing)...)
	wantPlain(t, replaced, nights(datedCustomers, 30, func(night int) string { return customers(1, 20+night, 2+night/3) })...)
	wantPlain(t, replaced, "1.csv", customers(1, 3), "2.csv", customers(1, 4, 2))
	wantPlain(t, replaced+`; file_order: "%d.%m.%Y"`, nights("customers-02.01.2006.csv", 25, growing)...)
	wantPlain(t, replaced+`; decide file_order: "%d.%m.%Y"`, nights("customers-02.01.2006.csv", 3, growing)...)

	wantPlain(t, undecided, nights(datedCustomers, 5, func(night int) string { return customers(1+2*night, 20+2*night) })...)
	wantPlain(t, undecided, "1.csv", customers(1, 9), "2.csv", customers(1, 9, 2, 4, 6, 8))
	wantPlain(t, undecided, "1.csv", "customer_id,points\n1,5\n2,6\n", "2.csv", "customer_id,points\n1,7\n2,8\n")
}

func TestIncrementsOfReferenceDataReplaceNothing(t *testing.T) {
	const keyOnly = "key: [customer_id]"
	wantPlain(t, keyOnly, "customers-2026-03-01.csv", customers(1, 20))
	wantPlain(t, keyOnly, nights(datedCustomers, 9, func(night int) string { return customers(5*night, 5*night+4) })...)
	wantPlain(t, keyOnly, "1.csv", customers(1, 30), "2.csv", customers(30, 31), "3.csv", customers(1, 32))
	wantPlain(t, keyOnly, nights("changed-2006-01-02.csv", 3, func(night int) string { return customers(night, 20+night) })...)
	wantPlain(t, "decide key: [id]; decide replaces: table", "1.csv", "id,name\n1,a\n2,b\n3,c\n", "2.csv", "id,name\n1,d\n2,e\n3,f\n")
}

func TestAFirstRowWithoutADateIsNoHeader(t *testing.T) {
	for _, content := range []string{"1,Ann\n2,Bo\n", "SKU-1,Mug\nSKU-2,Tea\n", "Mug,5.00\nTea,3.00\n", "Ann,a@example.com\nBo,b@example.com\n"} {
		wantDraft(t, one("a.csv", content), 2, "header: false")
	}
	wantDraft(t, one("a.csv", "sku,36,38\nA1,4,5\n"), 1, "sku: text")
}

func TestTheTablesNameChoosesAmongKindsOfFile(t *testing.T) {
	files := []decode.File{file("customers-1.csv", customers(1, 3)), file("orders-1.csv", increment(0)), file("products-1.csv", "sku,name\nA,Mug\n")}
	draftAs := func(table string, files ...decode.File) string {
		return string(must(infer.Config(t.Context(), infer.Source{Setting: "in", Files: files}, infer.Flags{Table: table})).YAML)
	}
	for table, key := range map[string]string{"shop.customers": "customer_id", "products": "sku", "orders": "order_id"} {
		yaml := draftAs(table, files...)
		contains(t, yaml, "key: ["+key+"]", "exclude:")
		lacks(t, yaml, "decide")
	}
	contains(t, draftAs("", files[0], files[2]), "decide exclude")
}

func TestAddingColumnsIsOnlyOffered(t *testing.T) {
	yaml := draftFor(t, "a.csv", increment(0)).yaml
	for text, want := range map[string]string{yaml: "warn", strings.Replace(yaml, "# on_new_column", "on_new_column", 1): "add"} {
		if got := must(parse(t, text)).Tables[0].OnNewColumn; string(got) != want {
			t.Errorf("on_new_column is %s in\n%s", got, text)
		}
	}
}
