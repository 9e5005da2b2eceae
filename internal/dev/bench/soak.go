package main

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

const (
	soakPace  = 500 * time.Millisecond
	soakFiles = int(10 * time.Minute / soakPace)
	soakParts = 5 // the first is the warm-up

	// flatWithin is how much memory may grow and still count as flat.
	flatWithin = 1.1
)

func init() {
	flag.BoolFunc("soak", "add the scenario soak, which takes 10 minutes", func(string) error {
		scenarios = append(scenarios, scenario{
			name:     "soak",
			work:     "p95 from upload to queryable in the last fifth of a 10-minute soak, at 2 files a second",
			baseline: "its second fifth",
			rounds:   1,
			prepare:  soak,
		})
		return nil
	})
}

// vitals are taken after each file.
type vitals struct {
	latency              []time.Duration
	resident, goroutines []float64
}

// soak does all the work itself, as both sides are parts of one run.
func soak(ctx context.Context, b *bench) (contest, error) {
	perPart := b.scaled(soakFiles / soakParts)
	data := manySmall("soak", 100, perPart*soakParts, 20)
	want, err := b.reference(ctx, data)
	if err != nil {
		return contest{}, err
	}
	var parts []vitals
	whole, err := b.loading(b.empty, func(ctx context.Context, db database) (usage, error) {
		return usage{}, b.serving(ctx, db, true, func(s server) error {
			for files := range slices.Chunk(data.files, perPart) {
				part, err := b.trickle(ctx, s, files)
				if err != nil {
					return err
				}
				parts = append(parts, part)
			}
			return nil
		})
	}).run(ctx)
	if err != nil {
		return contest{}, err
	}
	b.notes = append(b.notes, memoryNote(parts))
	replay := func(part vitals) side {
		return side{want: want, run: func(context.Context) (sample, error) {
			return sample{usage{Wall: percentile(part.latency, 95)}, whole.rows}, nil
		}}
	}
	return contest{orderly: replay(parts[soakParts-1]), baseline: replay(parts[1])}, nil
}

func (b *bench) trickle(ctx context.Context, s server, files []file) (v vitals, err error) {
	pace := time.NewTicker(soakPace)
	defer pace.Stop()
	for _, f := range files {
		<-pace.C
		took, err := b.uploadAndAwait(ctx, s, f)
		if err != nil {
			return v, err
		}
		v.latency = append(v.latency, took)
		if err := v.scrape(s.url + "/metrics"); err != nil {
			return v, err
		}
	}
	return v, nil
}

func (v *vitals) scrape(url string) error {
	response, err := http.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	for _, m := range families["process_resident_memory_bytes"].GetMetric() {
		v.resident = append(v.resident, m.GetGauge().GetValue()/mib)
	}
	for _, m := range families["go_goroutines"].GetMetric() {
		v.goroutines = append(v.goroutines, m.GetGauge().GetValue())
	}
	return err
}

func memoryNote(parts []vitals) string {
	var resident, goroutines []float64
	for _, part := range parts {
		resident, goroutines = append(resident, percentile(part.resident, 50)), append(goroutines, percentile(part.goroutines, 50))
	}
	return fmt.Sprintf("Medians in each fifth of the soak: %.0f MiB resident, %.0f goroutines. The target, the last at most %g× the second, was %s.",
		resident, goroutines, flatWithin, metOrMissed(resident[soakParts-1] <= flatWithin*resident[1]))
}
