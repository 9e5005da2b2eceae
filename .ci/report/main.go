// Report turns the output of go test -json into what plain go test prints, plus the reason for
// each skip, the longest times and a closing count. It fails if a test failed or was skipped, or if none ran.
// The action "race", which .ci/run adds, says that what follows ran with the race detector.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

// event is a line of go test -json.
type event struct {
	Action, Package, Test, Output string
	Elapsed                       float64 // seconds
}

// report counts outcomes, and buffers each test's output until its outcome is known.
type report struct {
	outcomes map[string]int
	pending  map[string]map[string][]string // by package, then test; "" is the package's own
	times    times
}

func main() {
	r := report{outcomes: map[string]int{}, pending: map[string]map[string][]string{}, times: newTimes()}
	if err := r.read(os.Stdin); err != nil {
		fmt.Fprintln(os.Stderr, "report:", err)
		os.Exit(1)
	}
	r.times.print()
	passed, failed, skipped := r.outcomes["pass"], r.outcomes["fail"], r.outcomes["skip"]
	fmt.Printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped)
	if passed == 0 || failed+skipped > 0 {
		os.Exit(1)
	}
}

// read takes in events until the input ends.
func (r *report) read(input io.Reader) error {
	events := json.NewDecoder(input)
	for {
		var e event
		err := events.Decode(&e)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		r.add(e)
		r.times.add(e)
	}
}

func (r *report) add(e event) {
	switch e.Action {
	case "build-output":
		fmt.Print(e.Output)
	case "start":
		r.pending[e.Package] = map[string][]string{}
	case "output":
		if !strings.HasPrefix(e.Output, "=== ") && e.Output != "PASS\n" {
			r.pending[e.Package][e.Test] = append(r.pending[e.Package][e.Test], e.Output)
		}
	case "pass", "fail", "skip":
		if e.Test == "" {
			r.endPackage(e)
		} else {
			r.endTest(e)
		}
	}
}

func (r *report) endTest(e event) {
	r.outcomes[e.Action]++
	if e.Action != "pass" {
		fmt.Print(strings.Join(r.pending[e.Package][e.Test], ""))
	}
	delete(r.pending[e.Package], e.Test)
}

// endPackage also prints the tests that never ended, as after a timeout.
func (r *report) endPackage(e event) {
	if e.Action == "fail" && r.outcomes["fail"] == 0 {
		r.outcomes["fail"]++ // it did not build, or failed outside any test
	}
	tests := r.pending[e.Package]
	for _, test := range slices.Backward(slices.Sorted(maps.Keys(tests))) {
		fmt.Print(strings.Join(tests[test], ""))
	}
	delete(r.pending, e.Package)
}
