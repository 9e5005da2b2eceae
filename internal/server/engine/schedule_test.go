package engine

import (
	"testing"
	"time"

	"github.com/robfig/cron/v3"
)

func TestReplicasAgreeOnTheNextSweepInTheTablesZone(t *testing.T) {
	tokyo := time.FixedZone("Tokyo", 9*60*60)
	for spec, want := range map[string]string{"0 2 * * *": "2026-03-01 17:00:00", "@every 1h": "2026-03-01 13:00:00"} {
		schedule, err := cron.ParseStandard(spec)
		if err != nil {
			t.Fatal(err)
		}
		for _, minute := range []int{1, 47} {
			got := nextSweep(schedule, tokyo, time.Date(2026, 3, 1, 12, minute, 5, 0, time.UTC))
			if got.Format(time.DateTime) != want {
				t.Errorf("%s at minute %d: got %s, want %s", spec, minute, got, want)
			}
		}
	}
}
