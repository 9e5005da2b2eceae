package main

import "context"

const (
	usualRowsPerDay = 20_000
	rewriteAll      = "unchanged_rows: rewrite"
	replaceByPath   = "on_overwrite: replace"
)

func nightly() []scenario {
	usual := rolling{key: orderedKeys}
	return []scenario{{
		name:      "nightly-skip",
		work:      "A nightly export of 600,000 rows, about 31,600 of them new or changed",
		baseline:  "a temp table, `ANALYZE`, then an upsert of the rows that are new or newer",
		target:    0.5,
		maxGrowth: size{Database: 10 * mb},
		prepare:   againstSQL(usual, upsertNewer),
	}, {
		name:     "nightly-overwrite",
		work:     "That night as one overwritten path",
		baseline: "`TRUNCATE`, `COPY`, then building the indexes anew",
		target:   1.2,
		prepare:  againstSQL(rolling{key: orderedKeys, onePath: true}, reload, replaceByPath),
	}, {
		name:     "nightly-uuid",
		work:     "That night with random uuid keys",
		baseline: "the upsert of new or newer rows, with more memory",
		target:   1.2,
		prepare:  againstSQL(rolling{key: randomKeys}, upsertNewerTuned),
	}, {
		name:     "nightly-many",
		work:     "That night with `rows_per_key: many`, and 1 to 5 lines an order",
		baseline: "a temp table, then `DELETE` and `INSERT` of the orders that are new or newer",
		target:   1.2,
		prepare:  againstSQL(rolling{key: orderedKeys, manyRows: true}, replaceNewer, "rows_per_key: many"),
	}, {
		name:      "nightly-rewrite",
		work:      "That night with `unchanged_rows: rewrite`",
		baseline:  "a temp table, then an upsert of every row",
		target:    1.5,
		maxGrowth: size{Private: 20 * mb},
		prepare:   againstSQL(usual, upsertAll, rewriteAll),
	}, {
		name:     "nightly-judged",
		work:     "The nightly export, judged for holds",
		baseline: "that night with `accept: all`",
		target:   1.05,
		rounds:   closeRounds,
		prepare:  prepareJudged,
	}, {
		name:     "nightly-60th",
		work:     "The 60th night",
		baseline: "the 2nd",
		target:   1.2,
		prepare:  prepareSixtieth,
	}, {
		name:     "nightly-6m",
		work:     "A night of 6M rows",
		baseline: "one of 600,000",
		target:   12,
		maxMiB:   256,
		prepare:  prepareTenfold,
	}}
}

func (b *bench) usualExport() rolling {
	return rolling{key: orderedKeys, rowsPerDay: b.scaled(usualRowsPerDay)}
}

// againstSQL compares the second night of an export, at the usual size, with a script.
func againstSQL(r rolling, s script, settings ...string) preparer {
	return func(ctx context.Context, b *bench) (c contest, err error) {
		r.rowsPerDay = b.scaled(usualRowsPerDay)
		if c.orderly, err = b.syncingNight(ctx, r, 1, settings); err != nil {
			return c, err
		}
		c.baseline, err = b.scriptingSecondNight(ctx, r, s)
		return c, err
	}
}

func prepareJudged(ctx context.Context, b *bench) (c contest, err error) {
	r := b.usualExport()
	if c.orderly, err = b.syncingNight(ctx, r, 1, nil); err != nil {
		return c, err
	}
	c.baseline, err = b.syncingNight(ctx, r, 1, []string{"accept: all"})
	return c, err
}

func prepareSixtieth(ctx context.Context, b *bench) (contest, error) {
	return b.againstSecondNight(ctx, 1, max(1, b.scaledSpan(60)-1))
}

func prepareTenfold(ctx context.Context, b *bench) (contest, error) {
	return b.againstSecondNight(ctx, 10, 1)
}

// againstSecondNight compares orderly with itself: a later night, or one so many times as large.
func (b *bench) againstSecondNight(ctx context.Context, times, night int) (c contest, err error) {
	r := b.usualExport()
	if c.baseline, err = b.syncingNight(ctx, r, 1, nil); err != nil {
		return c, err
	}
	r.rowsPerDay *= times
	c.orderly, err = b.syncingNight(ctx, r, night, nil)
	return c, err
}
