package main

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"time"
)

var asNestedJSON = format{".jsonl", encodeNestedJSON}

// encodeNestedJSON writes a record for each order, with its amounts as line items.
func encodeNestedJSON(_ keyType, orders iter.Seq[order]) ([]byte, error) {
	var out bytes.Buffer
	for o := range orders {
		fmt.Fprintf(&out, `{"order_id":%d,"customer_id":%d,"status":%q,"currency":%q,"quantity":%d,"order_date":%q,"updated_at":%q,"items":[`,
			o.number, o.customer, o.status, o.currency, o.quantity, o.placed.Format(time.DateOnly), o.updated.Format(time.RFC3339))
		for i := range mostLines {
			fmt.Fprintf(&out, `{"amount":%d.%02d},`, o.line(i).cents/100, o.line(i).cents%100)
		}
		out.Truncate(out.Len() - 1) // the last comma
		out.WriteString("]}\n")
	}
	return out.Bytes(), nil
}

func prepareEach(ctx context.Context, b *bench) (c contest, err error) {
	count := b.scaled(500_000 / mostLines)
	if c.orderly, err = b.loadingLineItems(ctx, 10*count); err != nil {
		return c, err
	}
	c.baseline, err = b.loadingLineItems(ctx, count)
	return c, err
}

func (b *bench) loadingLineItems(ctx context.Context, count int) (s side, err error) {
	orders := newOrders(0, count, firstDay, 100)
	nested := dataset{fmt.Sprintf("%d nested orders", count), orderedKeys, []file{{"orders", orders}}}
	source, err := b.bucket(ctx, nested, asNestedJSON)
	if err != nil {
		return s, err
	}
	j := bucketJob(source, orderedKeys)
	j.amountFrom = "items.amount"
	j.settings = []string{"rows_per_key: many", "read: {each: items}"}
	s = b.loading(b.empty, b.syncing(j, 1))
	flat := dataset{fmt.Sprintf("the lines of %d orders", count), orderedKeys, []file{{"lines", linesOf(orders)}}}
	s.want, err = b.reference(ctx, flat)
	return s, err
}

// linesOf yields the rows that encodeNestedJSON's records must give.
func linesOf(orders iter.Seq[order]) iter.Seq[order] {
	return func(yield func(order) bool) {
		for o := range orders {
			for i := range mostLines {
				if !yield(o.line(i)) {
					return
				}
			}
		}
	}
}
