package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

const defaultRounds = 3

// scenario is one row of the table.
type scenario struct {
	name      string  // what -only matches
	work      string  // what orderly does, as the table says it
	baseline  string  // what that is compared with
	target    float64 // the greatest ratio allowed; 0 for none
	maxMiB    int64   // the most resident memory allowed; 0 for no limit
	maxGrowth size    // the most that a run may add; 0 for no limit
	rounds    int     // 0 for defaultRounds

	prepare preparer
}

// preparer does what a scenario's rounds have in common. It is not timed.
type preparer func(context.Context, *bench) (contest, error)

// task is work on a database. It measures itself, so that it can leave its own set-up out of the time.
type task func(context.Context, database) (usage, error)

// contest is the two things whose times are compared.
type contest struct{ orderly, baseline side }

// side is one half of a contest.
type side struct {
	run func(context.Context) (sample, error)
	// want is what run must produce. If empty, that is what the other side did.
	want digest
}

// sample is one timed run. Only a run of the command knows its CPU time and memory.
type sample struct {
	usage
	rows digest
}

type usage struct {
	Wall, CPU time.Duration
	Resident  int64 // the peak, in bytes
	Growth    *size // nil unless it was measured
}

// scenarios are the rows of the table, in order.
var scenarios = slices.Concat(
	backfills(),
	nightly(),
	replacing(),
	deliveries(),
	severalSources(),
	shaping(),
	undoing(),
	keepingHistory(),
	retiring(),
	readingAgain(),
	corrections(),
	sweep(),
	smallFiles(),
	largeFiles(),
	fromSuppliers(),
	[]scenario{burstScenario, latencyScenario, pageScenario, workbookScenario},
)

// chosen returns the scenarios that the flags ask for.
func (o options) chosen() ([]scenario, error) {
	pattern, err := regexp.Compile(o.only)
	if err != nil {
		return nil, fmt.Errorf("-only: %w", err)
	}
	all := slices.Clone(scenarios)
	if o.soak {
		all = append(all, soakScenario)
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(s scenario) bool { return !pattern.MatchString(s.name) })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("-only %q matches none of %s", o.only, names(all))
	}
	return chosen, nil
}

func names(of []scenario) string {
	var all []string
	for _, s := range of {
		all = append(all, s.name)
	}
	return strings.Join(all, ", ")
}
