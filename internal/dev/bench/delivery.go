package main

import (
	"context"
	"slices"
)

const (
	deliveryParts = 2000
	rowsPerPart   = 2500
)

func deliveries() []scenario {
	return []scenario{{
		name:     "delivery-first",
		work:     "One delivery of 2,000 parts and 5M rows, each part with rows of all 100 days",
		baseline: "the parts streamed into one `COPY`, then building the indexes",
		maxMiB:   256,
		prepare:  prepareDelivery,
	}, {
		name:     "delivery-rewritten",
		work:     "That delivery shuffled anew under other part names, 1% of it changed",
		baseline: "`TRUNCATE`, `COPY`, then building the indexes anew",
		maxMiB:   256,
		prepare:  rewritten(deliveryParts, rowsPerPart, reload),
	}, {
		name:     "delivery-rewritten-all",
		work:     "The same with `unchanged_rows: rewrite`",
		baseline: "the same",
		maxMiB:   256,
		prepare:  rewritten(deliveryParts, rowsPerPart, reload, rewriteAll),
	}, {
		name:      "delivery-dealt",
		work:      "2M rows in 200 parts, dealt anew under other names, 1% of them changed",
		baseline:  "`TRUNCATE` and `COPY`, with a primary key and a date index",
		target:    0.6,
		maxGrowth: size{Database: 40 * mb},
		prepare:   rewritten(200, 10_000, script{before: "truncate orders", into: "orders"}),
	}, {
		name:     "delivery-appended",
		work:     "One part appended to the delivery of 2,000 parts, downloading no other",
		baseline: "one appended to a delivery of 20 parts",
		prepare:  prepareAppended,
	}}
}

// inParts is an export of 100 days. A smaller scale has fewer parts, of the same size.
func (b *bench) inParts(export, parts, rows int) dataset {
	const days = 100
	parts = b.scaled(parts)
	return ledger{days: days, rowsPerDay: parts * rows / days}.delivery(export, parts)
}

// copyThenIndex is faster than plainCopy for keys that come in no order.
var copyThenIndex = script{before: tuning + createTable(orderedKeys), into: "orders", after: addIndexes}

func prepareDelivery(ctx context.Context, b *bench) (contest, error) {
	data := b.inParts(0, deliveryParts, rowsPerPart)
	source, err := b.delivered(ctx, data, byMarker)
	return contest{
		orderly:  b.loading(b.empty, b.syncing(byMarker.job(source), len(data.files))),
		baseline: b.loading(b.empty, b.copying(source, copyThenIndex)),
	}, err
}

// rewritten loads a delivery, and times the load of the second export, which takes its place under other part names.
func rewritten(parts, rows int, baseline script, settings ...string) preparer {
	return func(ctx context.Context, b *bench) (c contest, err error) {
		first := b.inParts(0, parts, rows)
		second := b.inParts(1, parts, rows)
		source, err := b.delivered(ctx, first, byMarker)
		if err != nil {
			return c, err
		}
		sync := b.syncing(byMarker.job(source, settings...), len(first.files))
		ours, err := b.template(ctx, sync)
		if err != nil {
			return c, err
		}
		theirs, err := b.template(ctx, b.copying(source, copyThenIndex))
		if err != nil {
			return c, err
		}
		if err := b.remove(ctx, source, first); err != nil {
			return c, err
		}
		return contest{
			orderly:  b.loading(ours, measuringGrowth(sync)),
			baseline: b.loading(theirs, measuringGrowth(b.copying(source, baseline))),
		}, b.deliver(ctx, source, second, byMarker)
	}
}

func prepareAppended(ctx context.Context, b *bench) (c contest, err error) {
	if c.orderly, err = b.appending(ctx, b.inParts(0, deliveryParts, rowsPerPart)); err != nil {
		return c, err
	}
	c.baseline, err = b.appending(ctx, b.inParts(0, deliveryParts/100, rowsPerPart))
	return c, err
}

// appending loads a delivery, and then adds a part with new orders on all its days.
func (b *bench) appending(ctx context.Context, data dataset) (s side, err error) {
	source, err := b.delivered(ctx, data, byMarker)
	if err != nil {
		return s, err
	}
	j := byMarker.job(source)
	loaded, err := b.template(ctx, b.syncing(j, len(data.files)))
	if err != nil {
		return s, err
	}
	lastNumber := 2 * len(data.files) * rowsPerPart // a ledger has only even numbers
	part := file{"orders/part-appended", newOrders(lastNumber, rowsPerPart, firstDay, 100)}
	if err := b.deliver(ctx, source, dataset{key: data.key, files: []file{part}}, byMarker); err != nil {
		return s, err
	}
	watched, err := b.clone(ctx, loaded)
	if err != nil {
		return s, err
	}
	if err := b.checkRequests(ctx, watched, j, part.csvPath()); err != nil {
		return s, err
	}
	s = b.loading(loaded, b.syncing(j, 1))
	s.want, err = b.reference(ctx, dataset{data.name + " and one more", data.key, append(slices.Clone(data.files), part)})
	return s, err
}
