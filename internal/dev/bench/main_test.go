package main

import (
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestMain(m *testing.M) {
	meterIfAsked()
	testrig.Main(m)
}

func TestEveryScenarioProducesTheRightRows(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the whole benchmark")
	}
	testrig.RequireMinIO(t)
	testrig.RequireSSHD(t)
	testrig.RequireGPG(t)
	var table strings.Builder
	tiny := options{rounds: 1, scale: 0.001, binary: testrig.Binary(t), logSlow: -1}
	if err := run(t.Context(), tiny, &table, t.Output()); err != nil {
		t.Fatal(err)
	}
	for _, s := range scenarios {
		if !strings.Contains(table.String(), "| "+s.work+" |") {
			t.Errorf("no row for %s in\n%s", s.name, &table)
		}
	}
}
