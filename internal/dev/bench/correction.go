package main

import (
	"context"
	"fmt"
	"time"
)

const (
	// A correction is over so soon that one hiccup would decide a median of three.
	correctionRounds = 7
	replacedEvery    = 50 // a correction drops one key in so many, and adds as many
)

func corrections() []scenario {
	const work = "Correct one 5,000-row file, with 120 months in the table"
	const baseline = "the same with 12 months"
	return []scenario{{
		name:     "correction-ordered",
		work:     work + ": ordered keys",
		baseline: baseline,
		target:   1.5,
		rounds:   correctionRounds,
		prepare:  correction(orderedKeys),
	}, {
		name:     "correction-uuid",
		work:     work + ": random uuids",
		baseline: baseline,
		target:   3,
		rounds:   correctionRounds,
		prepare:  correction(randomKeys),
	}}
}

func correction(key keyType) preparer {
	return func(ctx context.Context, b *bench) (c contest, err error) {
		if c.orderly, err = b.correcting(ctx, halfMonths(key, b.scaledSpan(120), b.scaled(5000))); err != nil {
			return c, err
		}
		c.baseline, err = b.correcting(ctx, halfMonths(key, b.scaledSpan(12), b.scaled(5000)))
		return c, err
	}
}

// correcting loads the data, and then overwrites the file in its middle.
func (b *bench) correcting(ctx context.Context, data dataset) (s side, err error) {
	source, err := b.bucket(ctx, data, asCSV)
	if err != nil {
		return s, err
	}
	loaded, err := b.template(ctx, b.syncing(bucketJob(source, data.key), len(data.files)))
	if err != nil {
		return s, err
	}
	middle := &data.files[len(data.files)/2]
	middle.orders = edited(middle.orders, correct)
	data.name += ", corrected"
	if err := b.put(ctx, source, data.key, *middle, asCSV); err != nil {
		return s, err
	}
	s = b.loading(loaded, b.syncing(bucketJob(source, data.key), 1))
	s.want, err = b.reference(ctx, data)
	return s, err
}

// halfMonths has two files a month. Its order numbers are even, which leaves room for a correction to add some.
func halfMonths(key keyType, months, rows int) dataset {
	const daysPerFile = 14
	data := dataset{name: fmt.Sprintf("%d months of %s", months, key), key: key}
	for i := range 2 * months {
		month, half := i/2, i%2
		from := firstDay.AddDate(0, month-months, half*daysPerFile)
		orders := edited(newOrders(i*rows, rows, from, daysPerFile), func(o order) order {
			o.number *= 2
			return o
		})
		data.files = append(data.files, file{"orders-" + from.Format(time.DateOnly), orders})
	}
	return data
}

// correct amends most orders, and replaces the others by new ones with odd numbers.
func correct(o order) order {
	if o.number/2%replacedEvery == 0 {
		return newOrder(o.number+1, o.placed)
	}
	return o.amended()
}
