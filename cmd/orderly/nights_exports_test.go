package main

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/dev/testrig"
)

// Each exporter here writes what it would on one night.

func (p *play) date() string { return p.shop.today.Format(time.DateOnly) }

func asCSV(s sale) string { return fmt.Sprintf("%d,%s,%s", s.id, s.date(), s.amount()) }

func ordersCSV(sales []sale) string {
	return under("order_id,order_date,amount", spell(sales, asCSV)...)
}

func exportChangedDays(p *play) {
	for _, day := range daysOf(p.shop.changedToday()) {
		p.send(day.Format("2006/01/02")+"/orders.csv", ordersCSV(p.shop.salesOn(day)))
	}
}

func exportIncrement(p *play) {
	rows := spell(p.shop.changedToday(), func(s sale) string {
		return asCSV(s) + "," + s.status() + "," + s.updated.Format(time.RFC3339)
	})
	p.send("orders-"+p.date()+".csv", under("order_id,order_date,amount,status,updated_at", rows...))
}

func exportDatedWindow(p *play) { p.send("recent-"+p.date()+".csv", ordersCSV(p.shop.window())) }

func exportNumberedWindow(p *play) {
	p.send(fmt.Sprintf("export-%d.csv", p.night), ordersCSV(p.shop.window()))
}

func overwriteWindow(p *play) { p.upload("recent.csv", ordersCSV(p.shop.window())) }

func exportSnapshot(p *play) { p.send("all-"+p.date()+".csv", ordersCSV(p.shop.standing())) }

func overwriteEachShop(p *play) {
	shops := byShop(p.shop.standing())
	p.upload("eu/orders.csv", ordersCSV(shops["eu"]))
	p.send("jp/orders.csv", ordersCSV(shops["jp"]))
}

func exportEachShopsWindow(p *play) {
	shops := byShop(p.shop.window())
	p.upload("eu/orders-"+p.date()+".csv", ordersCSV(shops["eu"]))
	p.send("jp/orders-"+p.date()+".csv", ordersCSV(shops["jp"]))
}

func rewritePartitions(p *play) { runSparkJob(p, daysOf(p.shop.changedToday()), 1+p.night%2) }

// retainedDays is how many a job keeps that overwrites its whole table, so a partition vanishes each night.
const retainedDays = 8

func rewriteAllPartitions(p *play) {
	for path := range p.written {
		p.remove(path)
	}
	clear(p.written)
	runSparkJob(p, daysOf(p.shop.ofLast(retainedDays)), 1)
}

func runSparkJob(p *play, days []time.Time, parts int) {
	job := fmt.Sprintf("%08x-5c1e-4b7a-9d02-%012x", p.shop.random.Uint32(), p.shop.random.Uint32())
	for _, day := range days {
		folder := "dt=" + day.Format(time.DateOnly)
		p.remove(folder)
		for number, sales := range p.shop.dealt(p.shop.salesOn(day), parts) {
			var rows []sparkRow
			for _, s := range sales {
				rows = append(rows, sparkRow{int64(s.id), float64(s.cents) / 100})
			}
			var content bytes.Buffer
			testrig.Must(p.t, parquet.Write(&content, rows, parquet.Compression(&parquet.Snappy)))
			p.upload(fmt.Sprintf("%s/part-%05d-%s.c000.snappy.parquet", folder, number, job), content.String())
		}
	}
	p.send("_SUCCESS", "")
}

// backslashed escapes as Redshift and Snowflake do.
func backslashed(text, delimiter string) string {
	return strings.NewReplacer(`\`, `\\`, "\n", "\\\n", delimiter, `\`+delimiter).Replace(text)
}

func withQuotedNote(s sale) string {
	note := s.note
	if strings.ContainsAny(note, "\",\n") {
		note = `"` + strings.ReplaceAll(note, `"`, `""`) + `"`
	}
	return asCSV(s) + "," + note
}

// shards returns the whole table, in a number of parts that goes up and down.
func (p *play) shards() [][]sale { return p.shop.dealt(p.shop.standing(), 1+p.night%3) }

func unloadFromRedshift(p *play) {
	var entries []string
	for slice, sales := range p.shards() {
		path := fmt.Sprintf("%04d_part_00", slice)
		part := under(redshiftHeader, spell(sales, func(s sale) string { return asRow(s) + "|" + backslashed(s.note, "|") })...)
		p.upload(path, part)
		entries = append(entries, manifestEntry(path, part))
	}
	p.send("manifest", redshiftManifest(entries))
}

func copyFromSnowflake(p *play) {
	exportShards(p, warehouses["Snowflake"], func(s sale) string { return asCSV(s) + "," + backslashed(s.note, ",") })
}

func exportFromBigQuery(p *play) { exportShards(p, warehouses["BigQuery"], withQuotedNote) }

func exportShards(p *play, w warehouse, line func(sale) string) {
	for number, sales := range p.shards() {
		p.send(w.shard(p.t, p.date(), number, spell(sales, line)...))
	}
}

func dmsLine(op string, stamp time.Time, s sale) string {
	return op + "," + stamp.Format("2006-01-02 15:04:05.000000") + "," + withQuotedNote(s)
}

func replicateByDMS(p *play) {
	if p.night == 1 {
		copied := func(s sale) string { return dmsLine("I", p.clock, s) }
		p.upload("LOAD00000001.csv", under(dmsHeader, spell(p.shop.standing(), copied)...))
		p.shop.log = nil
		p.shop.amend() // while the full load runs
	}
	var rows []string
	for _, c := range p.shop.log {
		switch {
		case c.isNew:
			unpriced := c.sale
			unpriced.cents = 0
			rows = append(rows, dmsLine("I", c.updated, unpriced), dmsLine("U", c.updated, c.sale))
		case c.cancelled:
			rows = append(rows, dmsLine("D", c.updated, c.sale))
		default:
			rows = append(rows, dmsLine("U", c.updated, c.sale))
		}
	}
	p.shop.log = nil
	half := len(rows) / 2 // which may be within a commit
	for _, batch := range [][]string{rows[:half], rows[half:]} {
		p.clock = p.clock.Add(time.Minute)
		p.send(p.clock.Format("20060102-150405")+"123.csv", under(dmsHeader, batch...))
	}
}

func exportWithItems(p *play) {
	records := spell(p.shop.changedToday(), func(s sale) string {
		var items []string
		for _, item := range itemsOf(s) {
			items = append(items, fmt.Sprintf(`{"sku": %q, "qty": %d, "price": %s}`, item.sku, item.quantity, inUnits(item.cents)))
		}
		return fmt.Sprintf(`{"id": %d, "placed_on": %q, "updated_at": %q, "total": %s, "line_items": [%s]}`,
			s.id, s.date(), s.updated.Format(time.RFC3339), s.amount(), strings.Join(items, ", "))
	})
	p.send(p.date()+".jsonl", lines(records...))
}

// asValues spells sales for an INSERT.
func asValues(sales []sale) string {
	return strings.Join(spell(sales, func(s sale) string {
		return fmt.Sprintf("(%d, '%s', %s, '%s')", s.id, s.date(), s.amount(), s.updated.Format(time.RFC3339))
	}), ", ")
}

func (p *play) extract(options ingest.ExtractOptions) (path string) {
	extractions, err := p.worker.Extract(p.t.Context(), options)
	testrig.Must(p.t, err)
	return extractions[0].File
}

func extractFromLiveShop(p *play) {
	if p.night == 1 {
		testrig.Query(p.t, p.liveShop, `create table orders (order_id bigint primary key, order_date date, amount numeric(12,2), updated_at timestamptz)`)
	}
	testrig.Query(p.t, p.liveShop, `insert into orders values `+asValues(p.shop.changedToday())+`
		on conflict (order_id) do update set amount = excluded.amount, updated_at = excluded.updated_at`)
	if p.isLate() {
		return
	}
	if path := p.extract(ingest.ExtractOptions{}); path != "" {
		p.written[path] = p.clock
	}
}

func exportAfterHistory(p *play) {
	if p.night > 1 {
		p.send("orders-"+p.date()+".csv", ordersCSV(p.shop.changedToday()))
		return
	}
	testrig.Query(p.t, p.database, `create table orders_old (order_id integer, order_date date, total numeric, loaded_at timestamptz);
		insert into orders_old values `+asValues(p.shop.standing()))
	p.extract(ingest.ExtractOptions{Full: true})
}
