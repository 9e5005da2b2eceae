package main

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"strconv"
	"time"
)

const twoComputed = `
      cents: {type: bigint, sql: amount * 100}
      buyer: {type: text, sql: "md5(customer_id::text)"}`

func shaping() []scenario {
	return []scenario{
		{name: "computed-backfill", work: "The CSV backfill with two computed columns", baseline: "plain `COPY`, without them", target: 1.2, prepare: prepareComputedBackfill},
		{name: "computed-failing", work: "One file of 1M rows, for one of which an expression fails", baseline: "that file without the row", target: 2, prepare: prepareFailingRow},
		{name: "computed-night", work: "A night with two computed columns", baseline: "the upsert of new or newer rows, without them", target: 0.65, prepare: againstSQL(rolling{key: orderedKeys, columns: twoComputed}, upsertNewer)},
		{name: "erasures-night", work: "A night with 10,000 erasures, which match 2% of the rows", baseline: "the same night without them", target: 1.3, prepare: againstPlainNight(rolling{erasures: 10_000})},
		{name: "each", work: "One JSON file of 5M line items, with `each`", baseline: "one of 500,000", target: 12, maxMiB: 256, prepare: prepareEach},
	}
}

func prepareComputedBackfill(ctx context.Context, b *bench) (contest, error) {
	data := dailyFiles(orderedKeys, b.scaledSpan(100), b.scaled(20_000))
	source, err := b.bucket(ctx, data, asCSV)
	j := bucketJob(source, data.key)
	j.columns = twoComputed
	return contest{orderly: b.loading(b.empty, b.syncing(j, len(data.files))), baseline: b.loading(b.empty, b.plainCopy(source, data.key))}, err
}

// prepareFailingRow puts the row last, so that all of the file is read again for its dead letter.
func prepareFailingRow(ctx context.Context, b *bench) (c contest, err error) {
	rows := b.scaled(1_000_000)
	loading := func(more int) (side, error) {
		orders := edited(span(0, rows+more, firstDay, 1), func(o order) order {
			if o = newOrder(o.number, firstDay.AddDate(0, 0, int(o.number)*100/rows)); o.number > int64(rows) {
				o.customer = 0
			}
			return o
		})
		data := dataset{fmt.Sprintf("%d and %d failing", rows, more), orderedKeys, []file{{"orders", orders}}}
		source, err := b.bucket(ctx, data, asCSV)
		j := bucketJob(source, data.key)
		j.columns, j.settings = "\n      share: {type: bigint, sql: 1000000 / customer_id}", []string{"max_bad_rows: 1"}
		return b.loading(b.empty, b.syncing(j, 1)), err
	}
	if c.orderly, err = loading(1); err != nil {
		return c, err
	}
	c.baseline, err = loading(0)
	return c, err
}

func againstPlainNight(r rolling) func(context.Context, *bench) (contest, error) {
	return func(ctx context.Context, b *bench) (c contest, err error) {
		plain := rolling{key: orderedKeys, rowsPerDay: b.scaled(usualRowsPerDay)}
		r.key, r.rowsPerDay = plain.key, plain.rowsPerDay
		if c.orderly, err = b.syncingNight(ctx, r, 1, nil); err != nil {
			return c, err
		}
		c.baseline, err = b.syncingNight(ctx, plain, 1, nil)
		return c, err
	}
}

func (b *bench) eraseCustomers(ctx context.Context, db database, j job, count int) error {
	j.flags = []string{"customer_id"}
	for customer := range count {
		j.flags = append(j.flags, strconv.Itoa(customer+1))
	}
	_, _, err := b.command(ctx, db, j, "erase")
	return err
}

// asNestedJSON has a record for each order, with its amounts as line items.
var asNestedJSON = format{".jsonl", func(_ keyType, orders iter.Seq[order]) ([]byte, error) {
	var out bytes.Buffer
	for o := range orders {
		fmt.Fprintf(&out, `{"order_id":%d,"customer_id":%d,"status":%q,"currency":%q,"quantity":%d,"order_date":%q,"updated_at":%q,"items":[`,
			o.number, o.customer, o.status, o.currency, o.quantity, o.placed.Format(time.DateOnly), o.updated.Format(time.RFC3339))
		for i := range mostLines {
			fmt.Fprintf(&out, `{"amount":%d.%02d},`, o.line(i).cents/100, o.line(i).cents%100)
		}
		out.Truncate(out.Len() - 1)
		out.WriteString("]}\n")
	}
	return out.Bytes(), nil
}}

func prepareEach(ctx context.Context, b *bench) (c contest, err error) {
	count := b.scaled(500_000 / mostLines)
	if c.orderly, err = b.loadingLineItems(ctx, 10*count); err != nil {
		return c, err
	}
	c.baseline, err = b.loadingLineItems(ctx, count)
	return c, err
}

func (b *bench) loadingLineItems(ctx context.Context, count int) (s side, err error) {
	orders := span(0, count, firstDay, 100)
	source, err := b.bucket(ctx, dataset{fmt.Sprintf("%d nested orders", count), orderedKeys, []file{{"orders", orders}}}, asNestedJSON)
	if err != nil {
		return s, err
	}
	j := bucketJob(source, orderedKeys)
	j.amountFrom, j.settings = "items.amount", []string{"rows_per_key: many", "read: {each: items}"}
	s = b.loading(b.empty, b.syncing(j, 1))
	s.want, err = b.reference(ctx, dataset{fmt.Sprintf("the lines of %d orders", count), orderedKeys, []file{{"lines", func(yield func(order) bool) {
		for o := range orders {
			for i := range mostLines {
				if !yield(o.line(i)) {
					return
				}
			}
		}
	}}}})
	return s, err
}
