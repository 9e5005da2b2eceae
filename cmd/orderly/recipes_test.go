package main

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// These tests run the recipes of docs/exporters.md, and the variants that it names.

func TestRecipeForDailyIncrements(t *testing.T) {
	const header = "order_id,order_date,amount,status,updated_at"
	e := newExporter(t, "Daily increments")
	e.put("orders-2026-03-01.csv", lines(header,
		"1,2026-03-01,10,paid,2026-03-01T09:00:00Z", "2,2026-03-01,20,paid,2026-03-01T10:00:00Z", "3,2026-03-01,30,paid,2026-03-01T11:00:00Z"))
	e.syncs("1|03-01|10.00", "2|03-01|20.00", "3|03-01|30.00")

	e.put("orders-2026-03-03.csv", lines(header, "1,2026-03-01,12,paid,2026-03-03T09:00:00Z", "2,2026-03-01,20,cancelled,2026-03-03T10:00:00Z"))
	e.syncs("1|03-01|12.00", "3|03-01|30.00")

	e.remove("orders-2026-03-01.csv")
	e.put("orders-2026-03-02.csv", lines(header,
		"1,2026-03-01,11,paid,2026-03-02T09:00:00Z", "2,2026-03-01,21,paid,2026-03-02T10:00:00Z", "4,2026-03-02,40,paid,2026-03-02T11:00:00Z"))
	e.syncs("1|03-01|12.00", "3|03-01|30.00", "4|03-02|40.00")
}

func TestRecipesForARollingWindow(t *testing.T) {
	for heading, name := range map[string]func(night int) string{
		"A rolling window":             func(night int) string { return fmt.Sprintf("last30-2026-03-%02d.csv", night) },
		"A rolling window in one file": func(int) string { return "last30.csv" },
	} {
		t.Run(heading, func(t *testing.T) {
			e := newExporter(t, heading)
			e.put(name(2), orders("1,2026-03-01,10", "2,2026-03-02,20", "3,2026-03-02,30"))
			e.syncs("1|03-01|10.00", "2|03-02|20.00", "3|03-02|30.00")

			e.put(name(3), orders("2,2026-03-02,20", "4,2026-03-03,40", "5,2026-03-03,50"))
			e.syncs("1|03-01|10.00", "2|03-02|20.00", "4|03-03|40.00", "5|03-03|50.00")

			e.remove(name(2))
			e.put(name(4), orders("4,2026-03-03,40", "5,2026-03-03,55", "6,2026-03-04,60"))
			has(t, e.syncs("1|03-01|10.00", "2|03-02|20.00", "4|03-03|40.00", "5|03-03|55.00", "6|03-04|60.00"), "1 unchanged")
			e.orderly(0, "verify")
		})
	}
}

func TestRecipeForDailyIncrementsThatAreAChangeFeed(t *testing.T) {
	const header = "order_id,order_date,amount,status,updated_at"
	e := newExporter(t, "Daily increments")
	e.put("orders-2026-03-01.csv", lines(header, "1,2026-03-01,10,paid,2026-03-01T09:00:00Z", "1,2026-03-01,9,paid,2026-03-01T09:00:00Z"))
	e.isHeld("ties")
	e.holds()

	e.write("orderly.yaml", readFile(t, filepath.Join(e.dir, "orderly.yaml"))+"    accept: [ties]\n")
	e.syncs("1|03-01|9.00")
}

// ordersOfOneDay returns lines of a file and the rows that they give, for the orders from first to last.
func ordersOfOneDay(first, last int, amount string) (written, loaded []string) {
	for id := first; id <= last; id++ {
		written = append(written, fmt.Sprintf("%d,2026-03-01,%s", id, amount))
		loaded = append(loaded, fmt.Sprintf("%d|03-01|%s", id, amount))
	}
	return written, loaded
}

func TestRecipeForAWindowThatStartsAtNoon(t *testing.T) {
	day, loaded := ordersOfOneDay(1, 20, "10.00")
	changed, loadedChanged := ordersOfOneDay(1, 20, "11.00")
	nights := func(e *exporter, second ...[]string) {
		e.put("last30-2026-03-30.csv", orders(day...))
		e.syncs(loaded...)
		e.put("last30-2026-03-31.csv", orders(slices.Concat(second...)...))
	}
	t.Run("is held", func(t *testing.T) {
		e := newExporter(t, "A rolling window")
		nights(e, day[3:])
		e.isHeld("cut")
		e.holds(loaded...)
	})
	t.Run("is held though other orders change", func(t *testing.T) {
		e := newExporter(t, "A rolling window")
		nights(e, day[8:12], changed[12:15], day[16:])
		e.isHeld("cut")
		e.holds(loaded...)
	})
	t.Run("loads with a key", func(t *testing.T) {
		e := newExporter(t, "A rolling window", "replaces: days", "key: order_id")
		nights(e, day[3:19], changed[19:])
		e.syncs(slices.Concat(loaded[:19], loadedChanged[19:])...)
	})
	t.Run("is not one whose first orders changed", func(t *testing.T) {
		e := newExporter(t, "A rolling window")
		nights(e, changed[:10], day[10:17])
		e.syncs(slices.Concat(loadedChanged[:10], loaded[10:17])...)
	})
	t.Run("is not one in which many orders changed", func(t *testing.T) {
		e := newExporter(t, "A rolling window")
		nights(e, changed[:3], day[3:8], changed[8:12], day[12:17])
		e.syncs(slices.Concat(loadedChanged[:3], loaded[3:8], loadedChanged[8:12], loaded[12:17])...)
	})
}

func TestRecipeForFullSnapshotsHoldsOneThatStopsWithinALine(t *testing.T) {
	e := newExporter(t, "Full snapshots")
	whole := orders("1,2026-03-01,10", "2,2026-03-01,1234.50", "3,2026-03-01,30")
	e.put("all-2026-03-01.csv", whole)
	first := []string{"1|03-01|10.00", "2|03-01|1234.50", "3|03-01|30.00"}
	e.syncs(first...)

	cut, _, _ := strings.Cut(whole, "34.50")
	e.put("all-2026-03-02.csv", cut)
	e.isHeld("cut")
	e.holds(first...)

	e.put("all-2026-03-03.csv", whole+"4,2026-03-03,40")
	e.syncs(append(first, "4|03-03|40.00")...)

	e.put("all-2026-03-04.csv", strings.TrimSuffix(whole, "\n"))
	e.syncs(first...)
}

func TestRecipeForFullSnapshots(t *testing.T) {
	e := newExporter(t, "Full snapshots")
	e.put("all-2026-03-02.csv", orders("1,2026-03-01,10", "2,2026-03-02,20", "3,2026-03-02,30"))
	e.syncs("1|03-01|10.00", "2|03-02|20.00", "3|03-02|30.00")

	e.put("all-2026-03-03.csv", orders("2,2026-03-02,20", "3,2026-03-02,33", "4,2026-03-03,40"))
	newest := []string{"2|03-02|20.00", "3|03-02|33.00", "4|03-03|40.00"}
	e.syncs(newest...)

	e.put("all-2026-03-01.csv", orders("1,2026-03-01,9"))
	e.remove("all-2026-03-02.csv")
	e.syncs(newest...)
	e.orderly(0, "purge", "all-2026-03-02.csv")
	e.holds(newest...)
}

type sparkRow struct {
	ID     int64   `parquet:"order_id"`
	Amount float64 `parquet:"amount"`
}

// sparkPart writes a part with its checksum file.
func (e *exporter) sparkPart(day string, n int, job string, rows ...sparkRow) {
	e.t.Helper()
	var content bytes.Buffer
	if err := parquet.Write(&content, rows, parquet.Compression(&parquet.Snappy)); err != nil {
		e.t.Fatal(err)
	}
	name := fmt.Sprintf("part-%05d-%s.c000.snappy.parquet", n, job)
	e.put("dt=2026-"+day+"/"+name, content.String())
	e.put("dt=2026-"+day+"/."+name+".crc", "crc")
}

func TestRecipeForSpark(t *testing.T) {
	const marker = "delivery: {marker: _SUCCESS}"
	for heading, vanished := range map[string][]string{
		"Spark":                  {"1|03-01|10.00"},
		"Spark, the whole table": nil,
	} {
		t.Run(heading, func(t *testing.T) {
			e := newExporter(t, heading)
			e.sparkPart("03-01", 0, "f3a1", sparkRow{1, 10})
			e.sparkPart("03-02", 0, "f3a1", sparkRow{2, 20})
			e.sparkPart("03-02", 1, "f3a1", sparkRow{3, 30})
			e.put("_SUCCESS", "")
			first := []string{"1|03-01|10.00", "2|03-02|20.00", "3|03-02|30.00"}
			e.syncs(first...)

			e.remove("_SUCCESS", "dt=2026-03-01", "dt=2026-03-02")
			e.put("_temporary/0/dt=2026-03-03/part-00001-07bc.c000.snappy.parquet", "PAR1")
			e.sparkPart("03-02", 0, "07bc", sparkRow{2, 22})
			has(t, e.syncs(first...), "waiting: ")

			e.sparkPart("03-03", 1, "07bc", sparkRow{4, 40})
			e.remove("_temporary")
			e.put("_SUCCESS", "")
			e.syncs(append(vanished, "2|03-02|22.00", "4|03-03|40.00")...)
			e.orderly(0, "verify")
		})
	}
	t.Run("no marker", func(t *testing.T) {
		e := newExporter(t, "Spark", marker, "delivery: {quiet: 10m}")
		e.sparkPart("03-01", 0, "f3a1", sparkRow{1, 10})
		e.sparkPart("03-02", 0, "f3a1", sparkRow{2, 20}, sparkRow{3, 30})
		e.syncs("1|03-01|10.00", "2|03-02|20.00", "3|03-02|30.00")
		e.remove("dt=2026-03-02")
		e.sparkPart("03-02", 0, "07bc", sparkRow{2, 22})
		e.syncs("1|03-01|10.00", "2|03-02|22.00")
	})
}
