package main

import "context"

var channels = []string{"market", "shop", "till"}

func severalSources() []scenario {
	const asOne = "the same files as one source"
	return []scenario{{
		name:     "sources-night",
		work:     "The nightly export as three sources, of 200,000 rows each",
		baseline: asOne,
		target:   1.1,
		rounds:   7,
		prepare:  prepareChannelsNight,
	}, {
		name:     "sources-backfill",
		work:     "A backfill of 2M rows from three sources",
		baseline: asOne,
		target:   1.1,
		rounds:   5,
		prepare:  prepareChannelsBackfill,
	}}
}

// byChannel deals the orders of each file out to a folder for each channel.
func byChannel(data dataset) dataset {
	dealt := dataset{name: data.name + " by channel", key: data.key}
	for _, f := range data.files {
		for i, channel := range channels {
			isOfChannel := func(o order) bool { return int(o.number)%len(channels) == i }
			dealt.files = append(dealt.files, file{channel + "/" + f.stem, filtered(f.orders, isOfChannel)})
		}
	}
	return dealt
}

func prepareChannelsNight(ctx context.Context, b *bench) (c contest, err error) {
	r := b.usualExport()
	source, err := b.ownBucket(ctx, byChannel(r.export(0)))
	if err != nil {
		return c, err
	}
	secondNight := func(folders []string) (side, error) {
		j := bucketJob(source, r.key)
		j.folders = folders
		loaded, err := b.template(ctx, b.syncing(j, len(channels)))
		return b.loading(loaded, b.syncing(j, len(channels))), err
	}
	if c.orderly, err = secondNight(channels); err != nil {
		return c, err
	}
	if c.baseline, err = secondNight(nil); err != nil {
		return c, err
	}
	if c.orderly.want, err = b.reference(ctx, r.tableAfter(1)); err != nil {
		return c, err
	}
	return c, b.upload(ctx, source, byChannel(r.export(1)), asCSV)
}

func prepareChannelsBackfill(ctx context.Context, b *bench) (contest, error) {
	data := byChannel(b.backfillFiles(orderedKeys))
	source, err := b.bucket(ctx, data, asCSV)
	one := bucketJob(source, data.key)
	three := one
	three.folders = channels
	return contest{
		orderly:  b.loading(b.empty, b.syncing(three, len(data.files))),
		baseline: b.loading(b.empty, b.syncing(one, len(data.files))),
	}, err
}
