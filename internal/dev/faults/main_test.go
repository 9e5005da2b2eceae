package faults

import (
	"flag"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/model"
)

var (
	long  = flag.Bool("long", false, "run the long form")
	kills = flag.Int("kills", 1000, "in the long form, how many kills the random histories need")
	seed  = flag.Uint64("seed", 1, "picks the histories")
)

func TestMain(m *testing.M) { testrig.Main(m) }

// scale picks a size for the short or the long form.
func scale(short, full int) int {
	if *long {
		return full
	}
	return short
}

// dice depend only on the seed and the test's name, so a subtest can be run again alone.
func dice(t *testing.T) *rand.Rand {
	name := fnv.New64()
	_, _ = name.Write([]byte(t.Name())) // a hash never fails
	return rand.New(rand.NewPCG(*seed, name.Sum64()))
}

var modes = []struct {
	name string
	mode model.Mode
}{{"no key", model.NoKey}, {"one row per key", model.One}, {"many rows per key", model.Many}}

func inEachMode(t *testing.T, test func(*testing.T, model.Mode)) {
	t.Parallel()
	for _, m := range modes {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			test(t, m.mode)
		})
	}
}

var must = testrig.Must

func wantLines(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s: got %d lines, want %d\nunexpected:\n%s\nmissing:\n%s", what, len(got), len(want), lacking(got, want), lacking(want, got))
	}
}

// lacking returns the lines that others has fewer of.
func lacking(lines, others []string) string {
	lines = slices.Clone(lines)
	for _, other := range others {
		if i := slices.Index(lines, other); i >= 0 {
			lines = slices.Delete(lines, i, i+1)
		}
	}
	return strings.Join(lines, "\n")
}
