package main

const (
	stagingTable = "create temp table staging (like orders) on commit drop"

	// tuning gives a script the memory that orderly asks for, and keeps its temp table off the disk.
	tuning = `
		set local work_mem = '64MB';
		set local maintenance_work_mem = '256MB';
		set local temp_buffers = '256MB';
		set local jit = off;`
	analyzeKeys = "analyze staging (order_id, updated_at);"

	newerRows = `
		select * from staging s
		where not exists (select from orders o where o.order_id = s.order_id and o.updated_at >= s.updated_at)`
	orUpdate = `
		on conflict (order_id) do update set
			customer_id = excluded.customer_id, status = excluded.status, amount = excluded.amount,
			currency = excluded.currency, quantity = excluded.quantity,
			order_date = excluded.order_date, updated_at = excluded.updated_at`
)

// The ways to load a nightly export in plain SQL.
var (
	upsertAll        = staged(stagingTable, "insert into orders select * from staging"+orUpdate)
	upsertNewer      = staged(stagingTable, "analyze staging; insert into orders"+newerRows+orUpdate)
	upsertNewerTuned = staged(tuning+stagingTable, analyzeKeys+"insert into orders"+newerRows+orUpdate)

	// replaceNewer can compare line by line, because an order's lines share its version.
	replaceNewer = staged(tuning+stagingTable, analyzeKeys+`
		with newer as (`+newerRows+`),
			replaced as (delete from orders where order_id = any (array(select order_id from newer)))
		insert into orders select * from newer`)

	// reload locks readers out, but is faster than a join that finds the rows to delete and insert.
	reload = script{
		before: tuning + `
			truncate orders;
			alter table orders drop constraint orders_pkey;
			drop index orders_order_date_idx`,
		into:  "orders",
		after: addIndexes,
	}
)

func staged(before, after string) script { return script{before, "staging", after} }
