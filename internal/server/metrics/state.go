package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/orderly/orderly/internal/status"
)

// scrapeTimeout is half of what Prometheus allows by default.
const scrapeTimeout = 5 * time.Second

var (
	databaseUp  = describe("orderly_database_up", "1 if the state of the tables could be read for this scrape.")
	lastSuccess = describe("orderly_last_success_timestamp_seconds", "When a run last ended in success or attention; 0 for never.", "table")
	stale       = describe("orderly_table_stale", "1 if the table has never loaded, or not within fresh_within.", "table")
	tableRows   = describe("orderly_table_rows", "Rows in the table.", "table")
	entries     = describe("orderly_manifest_files", "Manifest entries, by status.", "table", "status")
	deadLetters = describe("orderly_dead_letters", "Rows in orderly.dead_letters.", "table")
	queueDepth  = describe("orderly_queue_depth", "Files named by events that are not yet dealt with.", "table")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

// State is what the database says of a table.
type State struct {
	status.Health
	Queued int64
}

// Watch has read called at each scrape.
func (m *Metrics) Watch(read func(context.Context) ([]State, error)) {
	m.registry.MustRegister(stateCollector(read))
}

type stateCollector func(context.Context) ([]State, error)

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
		var last int64
		if s.LastSuccess != nil {
			last = s.LastSuccess.Unix()
		}
		gauge(lastSuccess, float64(last), s.Table)
		gauge(stale, oneIf(s.Stale), s.Table)
		gauge(tableRows, float64(s.Rows), s.Table)
		gauge(entries, float64(s.Files.Loaded), s.Table, "loaded")
		gauge(entries, float64(s.Files.Missing), s.Table, "missing")
		gauge(entries, float64(s.Files.Rejected), s.Table, "rejected")
		gauge(deadLetters, float64(s.RowsBad), s.Table)
		gauge(queueDepth, float64(s.Queued), s.Table)
	}
}
