//go:build spark

package sparkcheck

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	ordersPerDay = 200
	nullEvery    = 17
	// recipeColumns is how many of the columns the recipes declare. They come first.
	recipeColumns = 3
)

// order is what a row is made from.
type order struct {
	id       int
	placed   time.Time
	revision int
}

// row has a value for each column, as PostgreSQL spells it in UTC, or nil for null.
type row []*string

type column struct {
	name      string
	declared  string // its type in orderly's settings
	sparkType string // in the export, and so in the mirror
	value     func(order) string
}

var notes = []string{"plain", "", "Zoë's 注文 🧾", "a \"quoted\", two-line\nnote", ` back\slash `, "NULL"}

// columns has every type that orderly knows. No fraction ends in 0, which Spark and PostgreSQL would spell differently.
var columns = []column{
	{"order_id", "bigint", "bigint", func(o order) string { return strconv.Itoa(o.id) }},
	{"order_date", "date", "date", func(o order) string { return o.placed.Format(time.DateOnly) }},
	{"amount", "numeric(12,2)", "decimal(12,2)", func(o order) string { return fmt.Sprintf("%d.%02d", o.id%900-100+o.revision, o.id%100) }},
	{"tax_rate", "numeric(5,4)", "decimal(5,4)", func(o order) string { return fmt.Sprintf("0.%04d", o.id%2500) }},
	{"balance", "numeric(30,6)", "decimal(30,6)", func(o order) string { return fmt.Sprintf("-12345678901234%d.000001", o.id) }},
	{"share", "numeric", "decimal(38,18)", func(o order) string { return fmt.Sprintf("%d.123456789012345678", o.id%7) }},
	{"quantity", "integer", "int", func(o order) string { return strconv.Itoa(1 + o.id%9) }},
	{"weight", "double", "double", func(o order) string { return fmt.Sprintf("%d.25", o.id%40) }},
	{"is_gift", "boolean", "boolean", func(o order) string { return strconv.FormatBool(o.id%3 == 0) }},
	{"note", "text", "string", func(o order) string { return notes[o.id%len(notes)] }},
	{"due_date", "date", "date", func(o order) string { return o.placed.AddDate(0, 0, o.id%30).Format(time.DateOnly) }},
	{"updated_at", "timestamptz", "timestamp", func(o order) string { return o.clock() + "+00" }},
	{"packed_at", "timestamp", "timestamp_ntz", order.clock},
	{"token", "uuid", "string", func(o order) string { return fmt.Sprintf("00000000-0000-4000-8000-%012x", o.id) }},
	{"details", "jsonb", "string", func(o order) string { return fmt.Sprintf(`{"box": %d}`, o.id%5) }},
}

func (o order) clock() string {
	return o.placed.Add(time.Duration(o.id%ordersPerDay)*7*time.Minute).Format(time.DateTime) + ".123456"
}

func (o order) row() (r row) {
	for i, c := range columns {
		isRequired := c.name == "order_id" || c.name == "order_date"
		if !isRequired && (o.id+i)%nullEvery == 0 {
			r = append(r, nil)
			continue
		}
		r = append(r, new(c.value(o)))
	}
	return r
}

// ordersOf returns the rows of some days. Each revision changes a tenth of the amounts, and cancels another order of each day.
func ordersOf(revision int, days ...time.Time) (rows []row) {
	for _, day := range days {
		firstID := int(day.Unix()/86_400) * ordersPerDay
		for i := revision; i < ordersPerDay; i++ {
			o := order{id: firstID + i, placed: day}
			if i%10 == 0 {
				o.revision = revision
			}
			rows = append(rows, o.row())
		}
	}
	return rows
}

func sparkColumns() (all []sparkColumn) {
	for _, c := range columns {
		all = append(all, sparkColumn{c.name, c.sparkType})
	}
	return all
}

func (r row) String() string {
	var cells []string
	for _, value := range r {
		if value == nil {
			cells = append(cells, "null")
			continue
		}
		cells = append(cells, strconv.Quote(*value))
	}
	return strings.Join(cells, " ")
}

// sameRows compares them in any order.
func sameRows(t *testing.T, where string, got, want []row) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s has %d rows, not %d", where, len(got), len(want))
	}
	gotLines := sortedLines(got)
	for i, line := range sortedLines(want) {
		if gotLines[i] != line {
			t.Fatalf("%s has\n%s\nin place of\n%s", where, gotLines[i], line)
		}
	}
}

func sortedLines(rows []row) (lines []string) {
	for _, r := range rows {
		lines = append(lines, r.String())
	}
	slices.Sort(lines)
	return lines
}

// sumOf adds up a column exactly.
func sumOf(t *testing.T, rows []row, name string) *big.Rat {
	t.Helper()
	at := slices.IndexFunc(columns, func(c column) bool { return c.name == name })
	sum := new(big.Rat)
	for _, r := range rows {
		if r[at] != nil {
			sum.Add(sum, number(t, *r[at]))
		}
	}
	return sum
}

func number(t *testing.T, text string) *big.Rat {
	t.Helper()
	n, ok := new(big.Rat).SetString(text)
	if !ok {
		t.Fatalf("%q is no number", text)
	}
	return n
}
