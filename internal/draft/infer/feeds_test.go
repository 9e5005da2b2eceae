package infer_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// rowSettings finds the lines of a draft that say which rows the table shows.
var rowSettings = regexp.MustCompile(`(?m)^    ((?:decide )?(?:key|rows_per_key|version|drop_rows|replaces|replaces_per|on_overwrite|file_order|accept|delivery): .*?)(?:  #.*)?$`)

// wantSettings checks all of those, joined with semicolons. It takes files as draftFor does.
func wantSettings(t *testing.T, want string, files ...string) drafted {
	t.Helper()
	d := draftFor(t, files...)
	var got []string
	for _, found := range rowSettings.FindAllStringSubmatch(d.yaml, -1) {
		got = append(got, found[1])
	}
	if strings.Join(got, "; ") != want {
		t.Errorf("got %s, want %s, in\n%s", strings.Join(got, "; "), want, d.yaml)
	}
	return d
}

func csv(lines ...string) string { return strings.Join(lines, "\n") + "\n" }

// date counts days from 10 March 2026.
func date(day int) time.Time { return time.Date(2026, 3, 10+day, 0, 0, 0, 0, time.UTC) }

// sales is a shop's orders from one day to another, six to a day and numbered by it, but for some.
func sales(from, to int, omitted ...int) string {
	content := "order_id,placed_at,amount\n"
	for day := from; day <= to; day++ {
		for n := range 6 {
			if id := 100*day + n; !slices.Contains(omitted, id) {
				content += fmt.Sprintf("%d,%s,%d.50\n", id, date(day).Add(time.Duration(4*n)*time.Hour).Format(time.DateTime), id%37)
			}
		}
	}
	return content
}

// nights names each night's export by a layout of its date.
func nights(layout string, n int, export func(night int) string) (files []string) {
	for night := range n {
		files = append(files, date(night).Format(layout), export(night))
	}
	return files
}

const dated = "orders-2006-01-02.csv"

func increment(night int) string { return sales(night, night) }
func snapshot(night int) string  { return sales(0, night) }
func window(night int) string    { return sales(night-3, night) }

// cancelling is a window from which an order of the day before goes each night.
func cancelling(night int) string {
	return sales(night-3, night, 100*(night-1)+2, 100*(night-2)+2, 100*(night-3)+2)
}

func withoutIDs(export func(int) string) func(int) string {
	return func(night int) string {
		return regexp.MustCompile(`(?m)^[^,]*,`).ReplaceAllString(export(night), "")
	}
}

func TestIncrementsGetAKeyAndReplaceNothing(t *testing.T) {
	wantSettings(t, "key: [order_id]", "orders.csv", increment(0))
	wantSettings(t, "key: [order_id]", nights(dated, 30, increment)...)
	wantSettings(t, "", nights(dated, 30, withoutIDs(increment))...)
	// Most of a day's orders ship, and so come again, on the next. The others are not cancelled.
	wantSettings(t, "key: [order_id]", nights(dated, 30, func(night int) string {
		shipped := strings.ReplaceAll(sales(night-1, night-1, 100*(night-1)+3), ".50", ".75")
		return shipped + strings.SplitN(increment(night), "\n", 2)[1]
	})...)
}

func TestTheVersionIsWritten(t *testing.T) {
	const header = "order_id,order_date,amount,updated_at"
	first := csv(header, "1,2026-03-01,5,2026-03-01 10:00", "2,2026-03-01,6,2026-03-01 11:00")
	wantSettings(t, "key: [order_id]; version: updated_at", "1.csv", first)
	wantSettings(t, "key: [order_id]; version: updated_at", "1.csv", first, "2.csv", csv(header, "1,2026-03-01,7,2026-03-02 10:00"))
	wantSettings(t, "key: [order_id]; decide version: updated_at", "1.csv", first, "2.csv", csv(header, "1,2026-03-01,0,"))
	wantSettings(t, "key: [order_id]; version: revision", "1.csv", csv("order_id,day,revision", "1,2026-03-01,9", "1,2026-03-01,10"))
	wantSettings(t, "key: [order_id]; version: last_modified",
		"1.csv", csv("order_id,day,customer_updated_at,last_modified", "1,2026-03-01,2026-01-01,2026-03-02"))
	wantSettings(t, "key: [order_id]; decide version: customer_updated_at", "1.csv", csv("order_id,day,customer_updated_at", "1,2026-03-01,2026-01-01"))
}

func TestWindowsReplaceDaysIfTheyLeaveOrdersOut(t *testing.T) {
	wantSettings(t, "key: [order_id]", nights(dated, 40, window)...)
	wantSettings(t, "key: [order_id]; replaces: days", nights(dated, 40, cancelling)...)
	wantSettings(t, "replaces: days", nights(dated, 40, withoutIDs(window))...)
	wantSettings(t, "key: [order_id]; on_overwrite: accumulate", "last30.csv", window(5))
}

func TestAWindowOfChangesReplacesNoDays(t *testing.T) {
	wantSettings(t, "key: [order_id]", nights(dated, 20, func(night int) string {
		unchanged := []int{100*(night-2) + 4}
		for day := night - 6; day < night-2; day++ {
			for n := range 6 {
				if n != night%6 {
					unchanged = append(unchanged, 100*day+n)
				}
			}
		}
		return sales(night-6, night, unchanged...)
	})...)
}

func TestAWindowThatStartsAtNoonReplacesNoDays(t *testing.T) {
	fromNoon := func(omitted ...int) func(int) string {
		return func(night int) string {
			first := 100 * (night - 3)
			all := []int{first, first + 1, first + 2}
			if night >= 8 {
				all = append(all, omitted...)
			}
			return sales(night-3, night, all...)
		}
	}
	wantSettings(t, "key: [order_id]", nights(dated, 10, fromNoon())...)
	wantSettings(t, "key: [order_id]; decide replaces: days", nights(dated, 10, fromNoon(703))...)
	wantSettings(t, "decide replaces: days", nights(dated, 10, withoutIDs(fromNoon()))...)
}

func TestSnapshotsReplaceTheTable(t *testing.T) {
	wantSettings(t, "key: [order_id]; replaces: table", nights("all-2006-01-02.csv", 2, snapshot)...)
	wantSettings(t, "key: [order_id]; replaces: table", nights(dated, 20, func(night int) string { return sales(-200, night) })...)
	wantSettings(t, "replaces: table", nights("full/2006-01-02.csv", 20, withoutIDs(snapshot))...)
	wantSettings(t, "key: [order_id]; replaces: table", "all-1.csv", sales(0, 3), "all-2.csv", sales(0, 3, 0, 102, 305))
}

func TestExportsThatMayBeTheMonthSoFarDoNotReplaceTheTable(t *testing.T) {
	wantSettings(t, "key: [order_id]; replaces: days", nights(dated, 20, snapshot)...)
	wantSettings(t, "key: [order_id]", nights("last30-2006-01-02.csv", 20, snapshot)...)
	wantSettings(t, "key: [order_id]; decide replaces: table", "1.csv", sales(0, 3), "2.csv", sales(0, 4, 200, 201, 202, 203, 204, 205))
	wantSettings(t, "key: [order_id]", nights(dated, 40, func(night int) string { return sales(night-date(night).Day()+1, night) })...)
}

func TestSnapshotsInPartsNeedADelivery(t *testing.T) {
	var unmarked, marked []string
	for night := 2; night < 8; night++ {
		folder := date(night).Format("all/2006-01-02/")
		parts := []string{folder + "part-0.csv", sales(0, 1), folder + "part-1.csv", sales(2, night)}
		unmarked = append(unmarked, parts...)
		marked = append(append(marked, parts...), folder+"_SUCCESS", "")
	}
	wantSettings(t, `delivery: {marker: "_SUCCESS"}; key: [order_id]; replaces: table`, marked...)
	d := draftFor(t, unmarked...)
	contains(t, d.yaml, "decide delivery: {quiet: 10m, group: ", " replaces: table")
	if group := d.table.Delivery.Group.FindStringSubmatch(unmarked[0])[1]; group != "all/2026-03-12" {
		t.Errorf("the delivery is %s", group)
	}
}

func TestLineItemsKeepAllTheirRows(t *testing.T) {
	const many = "key: [order_id]; rows_per_key: many"
	const header, mug, tea = "order_id,order_date,sku,amount", "1,2026-03-01,mug,5", "1,2026-03-01,tea,3"
	wantSettings(t, many, "1.csv", csv(header, mug, tea))
	wantSettings(t, many, "1.csv", csv(header, mug, mug))
	wantSettings(t, many, "1.csv", csv(header, mug))
	wantSettings(t, many, "1.csv", csv(header, mug, "1,,tea,3"))
	wantSettings(t, many, "1.csv", csv(header, mug, tea, "1,2026-03-01,pot,9"), "2.csv", csv(header, mug, tea, "2,2026-03-02,pot,9"))
	wantSettings(t, many, "1.csv", csv("line_id,"+header, "7,"+mug, "8,"+tea), "2.csv", csv("line_id,"+header, "7,"+mug, "8,"+tea))
	wantSettings(t, many+"; version: updated_at", "1.csv", csv(header+",updated_at", mug+",2026-03-02", tea+",2026-03-02"))
	wantSettings(t, "key: [order_id]; decide rows_per_key: many", "1.csv", csv("order_id,order_date,amount", "1,2026-03-01,5", "1,2026-03-01,3"))
}

func TestLinesThatComeOneByOneAreKeyedByLine(t *testing.T) {
	feed := func(column, first, second string) []string {
		header := column + ",order_id,order_date,sku,amount"
		return []string{
			"1.csv", csv(header, first+",1,2026-03-01,mug,5", second+",1,2026-03-01,tea,3"),
			"2.csv", csv(header, second+",1,2026-03-01,tea,4"),
		}
	}
	wantSettings(t, "key: [line_item_id]", feed("line_item_id", "71", "72")...)
	wantSettings(t, "key: [order_id, line_no]", feed("line_no", "1", "2")...)
	wantSettings(t, "decide key: [order_id, sku]", feed("note", "a", "b")...)
}

func TestAnOrderThatIsSplitBetweenPartsIsNotKeyedWhole(t *testing.T) {
	const header = "order_id,line_no,order_date"
	var files []string
	for _, folder := range []string{"2026-03-01/", "2026-03-02/"} {
		files = append(files,
			folder+"0.csv", csv(header, "1,1,2026-03-01", "1,2,2026-03-01", "2,1,2026-03-01", "2,2,2026-03-01", "3,1,2026-03-01"),
			folder+"1.csv", csv(header, "3,2,2026-03-01", "4,1,2026-03-01", "4,2,2026-03-01", "5,1,2026-03-01", "5,2,2026-03-01"))
	}
	wantSettings(t, "key: [order_id, line_no]", files...)
}

func TestAChangeFeedShowsTheLatestVersion(t *testing.T) {
	const header = "order_id,order_date,product,status,updated_at"
	const placed, paid = "1,2026-03-01,mug,placed,2026-03-01 10:00", "1,2026-03-01,mug,paid,2026-03-01 11:00"
	wantSettings(t, "key: [order_id]; version: updated_at", "1.csv", csv(header, placed, paid))
	wantSettings(t, "key: [order_id]; version: updated_at; decide accept: [ties]",
		"1.csv", csv(header, placed, paid, "1,2026-03-01,mug,sent,2026-03-01 11:00"))
	wantSettings(t, `key: [order_id]; version: updated_at; drop_rows: {deleted: "op = 'D'"}`, "1.csv", csv("Op,"+header, "I,"+placed, "U,"+paid))
	wantSettings(t, "decide key: [id]; version: updated_at", "1.csv", csv("id,"+header, "8,"+placed, "9,"+paid))
	wantSettings(t, "decide key: []", "1.csv", csv("order_id,at,status", "1,2026-03-01 10:00,placed", "1,2026-03-01 11:00,paid"))
}

func TestRefundsAreNotKeyedByTheirOrder(t *testing.T) {
	const first, second = "1,2026-03-01,5", "1,2026-03-04,3"
	wantSettings(t, "key: [refund_id]", "1.csv", csv("order_id,day,amount,refund_id", first+",R1"))
	wantSettings(t, "key: [id]", "refunds-1.csv", csv("order_id,day,amount,id", first+",71"))
	wantSettings(t, "key: [id]", "1.csv", csv("order_id,day,amount,id", first+",71", second+",72"))
	wantSettings(t, "", "refunds-1.csv", csv("order_id,day,amount", first), "refunds-2.csv", csv("order_id,day,amount", second))
	wantSettings(t, "", "1.csv", csv("order_id,refund_date,amount", first))
	wantSettings(t, "decide key: []", "1.csv", csv("order_id,day,amount", first), "2.csv", csv("order_id,day,amount", second))
	wantSettings(t, "key: [order_id]", "1.csv", csv("order_id,day,amount,payment_id,refund_id", first+",P1,", "2,2026-03-01,4,P2,R1"))
}

func TestAnUnnamedIDIsAKeyOnceExportsBearItOut(t *testing.T) {
	renamed := func(export func(int) string) func(int) string {
		return func(night int) string { return strings.Replace(export(night), "order_id", "beleg", 1) }
	}
	wantSettings(t, "", nights(dated, 9, renamed(increment))...)
	wantSettings(t, "key: [beleg]", nights(dated, 9, renamed(window))...)
	wantSettings(t, "decide key: [beleg]", "1.csv", csv("beleg,day,amount", "A,2026-03-01,5"), "2.csv", csv("beleg,day,amount", "A,2026-03-01,6"))
}

func TestShopsWithTheSameNumbersAreKeptApart(t *testing.T) {
	inYen := func(export func(int) string) func(int) string {
		return func(night int) string { return strings.ReplaceAll(export(night), ".50", "00") }
	}
	shops := func(eu, jp string, export func(int) string) []string {
		return slices.Concat(nights(eu, 12, export), nights(jp, 12, inYen(export)))
	}
	d := wantSettings(t, "key: [shop, order_id]", shops("eu/"+dated, "jp/"+dated, increment)...)
	contains(t, d.yaml, `shop: {type: text, from_path: "^([^/]+)/"}`)
	d = wantSettings(t, "key: [shop, order_id]", shops("2006-01-02/shop=eu/a.csv", "2006-01-02/shop=jp/a.csv", increment)...)
	contains(t, d.yaml, `from_path: "^[^/]+/shop=([^/]+)/"`)
	wantSettings(t, "key: [shop, order_id]", shops("eu-"+dated, "jp-"+dated, increment)...)
	wantSettings(t, "key: [shop, order_id]; replaces: days; replaces_per: shop", shops("eu/"+dated, "jp/"+dated, cancelling)...)
	wantSettings(t, "key: [store, order_id]", "1.csv", csv("store,order_id,day", "eu,1,2026-03-01", "jp,1,2026-03-02"))
	wantSettings(t, "decide key: []", "eu.csv", increment(1), "jp.csv", inYen(increment)(1))

	wantSettings(t, "key: [order_id]", nights("2006/01/02/orders.csv", 30, window)...)
	wantSettings(t, "key: [order_id]", "a/orders.csv", increment(1), "b/orders.csv", increment(1))
	wantSettings(t, "decide key: [shop, order_id]", "a/orders.csv", sales(1, 3), "b/orders.csv", csv("order_id,placed_at,amount", "100,2026-03-11 00:00:00,1"))
}

func TestNamesThatDoNotSortGetAFileOrder(t *testing.T) {
	for layout, order := range map[string]string{
		"orders-02.01.2006.csv":   `"%d.%m.%Y"`,
		"orders_01-02-2006.csv":   `"%m-%d-%Y"`,
		"orders02012006.csv":      `"%d%m%Y"`,
		"orders 2 Jan 2006.csv":   `"%d %b %Y"`,
		"January-2-2006/data.csv": `"%b-%d-%Y"`,
		"orders-02.01.06.csv":     `"%d.%m.%y"`,
		"orders-Jan-02.csv":       "time",
	} {
		for _, n := range []int{2, 40} {
			wantSettings(t, "key: [order_id]; file_order: "+order, nights(layout, n, window)...)
		}
	}
	wantSettings(t, `key: [order_id]; decide file_order: "%d.%m.%Y"`, "orders-03.03.2026.csv", increment(-7))
	wantSettings(t, `key: [order_id]; decide file_order: "%d.%m.%Y"`, append(nights("02.01.2006.csv", 9, increment), "test.csv", increment(20))...)
	wantSettings(t, "key: [order_id]; replaces: table", "all-9.csv", snapshot(1), "all-10.csv", snapshot(2), "all-11.csv", snapshot(3))
}

func TestRandomNamesRankByTimeUnlessTheRowsContradictIt(t *testing.T) {
	const a, b, c = "all-9f3c2e1a.csv", "all-07bd55c4.csv", "all-d41e0a77.csv"
	wantSettings(t, "key: [order_id]; replaces: table; file_order: time", a, snapshot(1), b, snapshot(2), c, snapshot(3))
	contains(t, draftFor(t, c, snapshot(3), a, snapshot(1), b, snapshot(2)).yaml, "decide file_order: time")
}

func TestNeighboursAreSampledWhateverTheirNames(t *testing.T) {
	var files []string
	for night := range 100 {
		files = append(files, fmt.Sprintf("export-%d.csv", night+1), cancelling(night))
	}
	contains(t, wantSettings(t, "key: [order_id]; replaces: days", files...).yaml, "from 8 of 100 files")
}

func TestOneSampleAlwaysGivesTheSameDraft(t *testing.T) {
	// The last shop shares some order numbers with the first, and others with the second.
	files := []string{
		"at/2026-03-10.csv", csv("order_id,order_date,amount", "1,2026-03-10,1.50"),
		"de/2026-03-10.csv", csv("order_id,order_date,amount", "2,2026-03-10,2.50"),
		"fr/2026-03-10.csv", csv("order_id,order_date,amount", "1,2026-03-10,7.50", "2,2026-03-10,8.50"),
	}
	for range 30 {
		if doubts := draftFor(t, files...).doubts; !strings.Contains(doubts, "de and fr are taken for different shops") {
			t.Fatalf("the draft's doubts name other shops:\n%s", doubts)
		}
	}
}
