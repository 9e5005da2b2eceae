package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// slowestListed is how many tests the report names.
const slowestListed = 20

// times has how many seconds each package and each test took.
type times struct {
	race     bool
	packages map[string]float64
	tests    map[string]float64
	parents  map[string]bool // the tests and subtests that have subtests
}

func newTimes() times {
	return times{packages: map[string]float64{}, tests: map[string]float64{}, parents: map[string]bool{}}
}

// add notes the time of a package or a test. A test with subtests gets the sum of theirs, because its
// own time may lack theirs, if they are parallel, or include their wait for a turn.
func (t *times) add(e event) {
	if e.Action == "race" {
		t.race = true
	}
	if e.Action != "pass" && e.Action != "fail" {
		return
	}
	_, pkg, _ := strings.Cut(e.Package, "/orderly/")
	if t.race {
		pkg += " (race)"
	}
	if e.Test == "" {
		t.packages[pkg] = e.Elapsed
		return
	}
	for i, char := range e.Test {
		if char == '/' {
			t.parents[pkg+" "+e.Test[:i]] = true
		}
	}
	if !t.parents[pkg+" "+e.Test] { // its subtests would have ended before it
		top, _, _ := strings.Cut(e.Test, "/")
		t.tests[pkg+" "+top] += e.Elapsed
	}
}

func (t *times) print() {
	printLongest("slowest tests, with their subtests", t.tests, slowestListed)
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
