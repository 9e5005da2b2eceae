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
	name      string // what -only matches
	work      string
	baseline  string
	target    float64 // the greatest ratio allowed; 0 for none
	maxMiB    int64   // the most resident memory allowed; 0 for no limit
	maxGrowth size    // the most that a run may add; 0 for no limit
	rounds    int     // 0 for defaultRounds

	// prepare does what the rounds have in common. It is not timed.
	prepare func(context.Context, *bench) (contest, error)
}

// contest is the two things whose times are compared.
type contest struct{ orderly, baseline side }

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

// scenarios are the rows of the table, in order. Another file may append to them in an init function.
var scenarios = slices.Concat(backfills(), nightly(), replacing(), deliveries(), severalSources(), shaping(), undoing(), keepingHistory(), retiring(), readingAgain(), corrections(), sweep(), smallFiles(), largeFiles(), fromSuppliers())

func choose(only string) ([]scenario, error) {
	pattern, err := regexp.Compile(only)
	if err != nil {
		return nil, fmt.Errorf("-only: %w", err)
	}
	chosen := slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return !pattern.MatchString(s.name) })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("-only %q matches none of %s", only, names())
	}
	return chosen, nil
}

func names() string {
	var all []string
	for _, s := range scenarios {
		all = append(all, s.name)
	}
	return strings.Join(all, ", ")
}
