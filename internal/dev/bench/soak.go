package main

import (
	"context"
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

// soakScenario runs only with -soak.
var soakScenario = scenario{
	name:     "soak",
	work:     "p95 from upload to queryable in the last fifth of a 10-minute soak, at 2 files a second",
	baseline: "its second fifth",
	rounds:   1,
	prepare:  prepareSoak,
}

// vitals are taken after each file.
type vitals struct {
	latency              []time.Duration
	resident, goroutines []float64
}

// prepareSoak does all the work itself, as both sides are parts of one run.
func prepareSoak(ctx context.Context, b *bench) (contest, error) {
	perPart := b.scaled(soakFiles / soakParts)
	data := manySmall("soak", 100, perPart*soakParts, 20)
	want, err := b.reference(ctx, data)
	if err != nil {
		return contest{}, err
	}
	var parts []vitals
	soak := func(ctx context.Context, db database) (usage, error) {
		return usage{}, b.serving(ctx, db, serveOptions{listen: true}, func(s server) error {
			for files := range slices.Chunk(data.files, perPart) {
				part, err := b.trickle(ctx, s, files)
				if err != nil {
					return err
				}
				parts = append(parts, part)
			}
			return nil
		})
	}
	whole, err := b.loading(b.empty, soak).run(ctx)
	if err != nil {
		return contest{}, err
	}
	b.notes = append(b.notes, memoryNote(parts))
	second, last := parts[1], parts[soakParts-1]
	return contest{
		orderly:  recorded(percentile(last.latency, 95), whole.rows, want),
		baseline: recorded(percentile(second.latency, 95), whole.rows, want),
	}, nil
}

// trickle uploads files at a steady pace, and takes the server's vitals after each.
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
	if err != nil {
		return err
	}
	resident := families["process_resident_memory_bytes"].GetMetric()
	goroutines := families["go_goroutines"].GetMetric()
	if len(resident) == 0 || len(goroutines) == 0 {
		return fmt.Errorf("%s lacks the process's memory or goroutines", url)
	}
	v.resident = append(v.resident, resident[0].GetGauge().GetValue()/mib)
	v.goroutines = append(v.goroutines, goroutines[0].GetGauge().GetValue())
	return nil
}

func memoryNote(parts []vitals) string {
	var resident, goroutines []float64
	for _, part := range parts {
		resident = append(resident, percentile(part.resident, 50))
		goroutines = append(goroutines, percentile(part.goroutines, 50))
	}
	return fmt.Sprintf("Medians in each fifth of the soak: %.0f MiB resident, %.0f goroutines. The target, the last at most %g× the second, was %s.",
		resident, goroutines, flatWithin, metOrMissed(resident[soakParts-1] <= flatWithin*resident[1]))
}
