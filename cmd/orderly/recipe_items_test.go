package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestRecipeForOrdersWithTheirLineItems(t *testing.T) {
	testrig.SkipIfShort(t, "TestRecipeForDailyIncrements")
	page := readFile(t, filepath.Join(repository, "docs/line-items.md"))
	e := &exporter{folder: newFolder(t), database: testrig.Database(t), clock: time.Now().Add(-24 * time.Hour)}
	e.env = []string{"DATABASE_URL=" + e.database}
	e.write("orderly.yaml", strings.ReplaceAll(configBlock.FindStringSubmatch(page)[1], recipeSource, "in"))
	hasItems := func(rows ...string) {
		t.Helper()
		same(t, lines(testrig.Query(t, e.database, `select order_id, sku, qty, amount from order_items order by 1, 2`)...), lines(rows...))
	}

	e.put("2026-03-01.jsonl", lines(regexp.MustCompile("```json\n(.*)\n").FindStringSubmatch(page)[1],
		`{"id": 2, "placed_on": "2026-03-01", "updated_at": "2026-03-01T10:00:00Z", "total": 5, "line_items": [{"sku": "tea", "qty": 1, "price": 5}]}`))
	e.syncs("1|03-01|25.00", "2|03-01|5.00")
	first := []string{"1|mug|2|20.00", "1|tea|1|5.00", "2|tea|1|5.00"}
	hasItems(first...)

	e.put("2026-03-02.jsonl", lines(
		`{"id": 1, "placed_on": "2026-03-01", "updated_at": "2026-03-02T09:00:00Z", "total": 10, "line_items": [{"sku": "mug", "qty": 1, "price": 10}]}`,
		`{"id": 2, "placed_on": "2026-03-01", "updated_at": "2026-03-02T10:00:00Z", "total": 0, "line_items": []}`))
	e.syncs("1|03-01|10.00", "2|03-01|0.00")
	hasItems("1|mug|1|10.00")
	e.orderly(0, "verify")
	has(t, e.orderly(0, "explain", "--table", "order_items", "2").stdout, "its array is empty")

	e.put("2026-03-02.jsonl", "[]")
	e.syncs("1|03-01|25.00", "2|03-01|5.00")
	hasItems(first...)
}
