package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// slowestShown is how many tests the report names.
const slowestShown = 20

// times holds how many seconds each package and each test took.
type times struct {
	race     bool
	packages map[string]float64
	tests    map[string]float64
	subtests map[string]float64 // the sum for each test
}

func newTimes() times {
	return times{packages: map[string]float64{}, tests: map[string]float64{}, subtests: map[string]float64{}}
}

func (t *times) add(e event) {
	if e.Action == "race" {
		t.race = true
	}
	if e.Action != "pass" && e.Action != "fail" {
		return
	}
	_, name, _ := strings.Cut(e.Package, "/orderly/")
	if t.race {
		name += " (race)"
	}
	test, _, isSubtest := strings.Cut(e.Test, "/")
	switch {
	case test == "":
		t.packages[name] = e.Elapsed
	case isSubtest:
		t.subtests[name+" "+test] += e.Elapsed
	default:
		// Subtests end first. Their time is in the test's own only if they ran in turn.
		t.tests[name+" "+test] = max(e.Elapsed, t.subtests[name+" "+test])
	}
}

func (t *times) print() {
	printLongest("slowest tests, with their subtests", t.tests, slowestShown)
	printLongest("packages", t.packages, len(t.packages))
}

func printLongest(title string, seconds map[string]float64, most int) {
	names := slices.Sorted(maps.Keys(seconds))
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(seconds[b], seconds[a]) })
	fmt.Println("==", title)
	for _, name := range names[:min(most, len(names))] {
		fmt.Printf("%7.1fs  %s\n", seconds[name], name)
	}
}
