package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"
)

type round struct{ orderly, baseline sample }

func (r round) ratio() float64 { return r.orderly.Wall.Seconds() / r.baseline.Wall.Seconds() }

// play prepares a scenario and runs its rounds.
func (b *bench) play(ctx context.Context, s scenario) ([]round, error) {
	began := time.Now()
	c, err := s.prepare(ctx, b)
	if err != nil {
		return nil, fmt.Errorf("prepare: %w", err)
	}
	b.logf("%s: prepared in %s", s.name, seconds(time.Since(began)))
	rounds := make([]round, cmp.Or(b.rounds, s.rounds, defaultRounds))
	for i := range rounds {
		r, err := c.round(ctx, i%2 == 1)
		if err != nil {
			return nil, fmt.Errorf("round %d: %w", i+1, err)
		}
		b.logf("%s: round %d: orderly %s (CPU %s, %d MiB), baseline %s, %.2f×", s.name, i+1,
			seconds(r.orderly.Wall), seconds(r.orderly.CPU), r.orderly.Resident/mib, seconds(r.baseline.Wall), r.ratio())
		rounds[i] = r
	}
	return rounds, b.dropDatabases(ctx)
}

// round runs both sides and checks their rows. The sides take turns at going first, so that neither always finds the caches warm.
func (c contest) round(ctx context.Context, baselineFirst bool) (r round, err error) {
	type turn struct {
		name   string
		side   side
		result *sample
	}
	turns := []turn{{"orderly", c.orderly, &r.orderly}, {"the baseline", c.baseline, &r.baseline}}
	if baselineFirst {
		slices.Reverse(turns)
	}
	for _, t := range turns {
		if *t.result, err = t.side.run(ctx); err != nil {
			return r, fmt.Errorf("%s: %w", t.name, err)
		}
	}
	return r, errors.Join(
		r.orderly.rows.mustBe(cmp.Or(c.orderly.want, r.baseline.rows), "orderly"),
		r.baseline.rows.mustBe(cmp.Or(c.baseline.want, r.orderly.rows), "the baseline"))
}

// settle keeps a timed step from paying for what earlier ones left to write or collect.
func (b *bench) settle(ctx context.Context) error {
	runtime.GC()
	return execute(ctx, b.postgres.AdminURL(), "checkpoint")
}

// timed measures work that this process does.
func (b *bench) timed(ctx context.Context, work func() error) (usage, error) {
	if err := b.settle(ctx); err != nil {
		return usage{}, err
	}
	began := time.Now()
	err := work()
	return usage{Wall: time.Since(began)}, err
}

// loading is a side that runs load on a fresh copy of template, and produces the orders found there afterwards.
func (b *bench) loading(template database, load task) side {
	return side{run: func(ctx context.Context) (s sample, err error) {
		db, err := b.clone(ctx, template)
		if err != nil {
			return s, err
		}
		if s.usage, err = load(ctx, db); err != nil {
			return s, err
		}
		if s.rows, err = digestOrders(ctx, db); err != nil {
			return s, err
		}
		return s, b.drop(ctx, db)
	}}
}

// recorded is a side that was measured while its scenario was prepared. Each round only repeats that result.
func recorded(wall time.Duration, rows, want digest) side {
	run := func(context.Context) (sample, error) { return sample{usage{Wall: wall}, rows}, nil }
	return side{run: run, want: want}
}
