package testrig

import (
	"slices"
	"testing"
)

func TestMain(m *testing.M) { Main(m) }

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
