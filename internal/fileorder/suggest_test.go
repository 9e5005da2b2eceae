package fileorder

import (
	"strings"
	"testing"
)

func TestSuggestedPatternReadsEveryName(t *testing.T) {
	for names, want := range map[string]string{
		"all-31.03.2026.csv all-01.04.2026.csv": "%d.%m.%Y",
		"03-31-2026/a.csv 04-01-2026/a.csv":     "%m-%d-%Y",
		"orders_Mar_2026.csv orders_Apr_2026":   "%b_%Y",
		"31.03.2026.csv latest.csv":             "",
	} {
		if got := Suggest(strings.Fields(names)); got != want {
			t.Errorf("%s: got %q, want %q", names, got, want)
		}
	}
}
