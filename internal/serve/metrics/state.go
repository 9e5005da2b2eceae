package metrics

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/orderly/orderly/internal/health/status"
)

// scrapeTimeout is half of what Prometheus allows by default.
const scrapeTimeout = 5 * time.Second

var (
	databaseUp     = describe("orderly_database_up", "1 if the state of the tables could be read for this scrape.")
	lastSuccess    = describe("orderly_last_success_timestamp_seconds", "When a run last ended in success or attention; 0 for never.", "table")
	stale          = describe("orderly_table_stale", "1 if the table has never loaded, or not within fresh_within.", "table")
	lastFile       = describe("orderly_last_file_timestamp_seconds", "When a new or changed file last loaded; 0 for never.", "table")
	problem        = describe("orderly_table_problem", "1 if the table has this reason.", "table", "reason")
	sourceProblem  = describe("orderly_table_source_problem", "1 if this one of the table's sources has this reason.", "table", "source", "reason")
	sourceLastFile = describe("orderly_table_source_last_file_timestamp_seconds", "When a new or changed file last loaded from this source; 0 for never.", "table", "source")
	unsent         = describe("orderly_messages_unsent", "Messages that a receiver has not taken for over a minute.", "table")
	tableRows      = describe("orderly_table_rows", "Rows in the table.", "table")
	entries        = describe("orderly_manifest_files", "Manifest entries, by status.", "table", "status")
	deadLetters    = describe("orderly_dead_letters", "Unresolved rows in orderly.dead_letters.", "table")
	queueDepth     = describe("orderly_queue_depth", "Files named by events that are not yet dealt with.", "table")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

// Watch adds the gauges of the tables' state, for which it calls read at each scrape.
func (m *Metrics) Watch(read func(context.Context) ([]status.Report, error)) {
	m.registry.MustRegister(stateCollector(read))
}

type stateCollector func(context.Context) ([]status.Report, error)

// Describe says nothing, which makes the collector an unchecked one.
func (stateCollector) Describe(chan<- *prometheus.Desc) {}

func (read stateCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	states, err := read(ctx)
	gauge(databaseUp, oneIf(err == nil))
	for _, s := range states {
		for _, reason := range status.Reasons {
			gauge(problem, oneIf(slices.Contains(s.Reasons, reason)), s.Table, string(reason))
		}
		for _, source := range s.Sources {
			for _, reason := range status.SourceReasons {
				gauge(sourceProblem, oneIf(slices.Contains(source.Reasons, reason)), s.Table, source.Name, string(reason))
			}
			gauge(sourceLastFile, seconds(source.LastFileAt), s.Table, source.Name)
		}
		gauge(lastSuccess, seconds(s.LastSuccess), s.Table)
		gauge(lastFile, seconds(s.LastFileAt), s.Table)
		gauge(stale, oneIf(s.Stale), s.Table)
		gauge(tableRows, float64(s.Rows), s.Table)
		gauge(entries, float64(s.Files.Loaded), s.Table, "loaded")
		gauge(entries, float64(s.Files.Missing), s.Table, "missing")
		gauge(entries, float64(s.Files.Rejected), s.Table, "rejected")
		gauge(deadLetters, float64(s.RowsBad), s.Table)
		gauge(queueDepth, float64(s.Replica.Queued), s.Table)
		gauge(unsent, float64(s.Unsent), s.Table)
	}
}

// seconds returns a Unix time, or 0 for never.
func seconds(t *time.Time) float64 {
	if t == nil {
		return 0
	}
	return float64(t.Unix())
}
