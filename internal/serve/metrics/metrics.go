// Package metrics is what serve tells Prometheus. Counters and histograms
// tell of this process. Gauges of a table's state are read from the database at
// each scrape, so every replica reports the same.
package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/config"
)

// secondsBuckets are the bounds of the histograms, from 50 ms to an hour.
var secondsBuckets = []float64{.05, .1, .25, .5, 1, 2.5, 5, 15, 60, 300, 900, 3600}

// Metrics is the metrics of one server.
type Metrics struct {
	registry *prometheus.Registry

	runs, files, rows, events *prometheus.CounterVec
	duration, lag             *prometheus.HistogramVec
	halted, sourceUp          *prometheus.GaugeVec
}

// New returns the metrics for these tables. Counters start at zero, since
// increase() misses the first step of one that appears with it.
func New(tables []*config.Table) *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.runs = m.counter("orderly_runs_total", "Runs, by how they ended.", "table", "status")
	m.files = m.counter("orderly_files_total", "Files acted on, by outcome.", "table", "outcome")
	m.rows = m.counter("orderly_rows_total", "Rows, by outcome.", "table", "outcome")
	m.events = m.counter("orderly_events_total", "Notifications received, by outcome.", "source", "outcome")
	m.duration = m.histogram("orderly_load_duration_seconds", "How long runs took.", "table", "trigger")
	m.lag = m.histogram("orderly_event_lag_seconds", "From receiving an event to the end of the run that dealt with it.", "table")
	m.halted = m.gauge("orderly_table_halted", "1 if this replica's settings no longer let it load the table.", "table")
	m.sourceUp = m.gauge("orderly_source_up", "0 if the last attempt to reach a source of events failed.", "source")
	for _, table := range tables {
		name := table.Name.String()
		for _, status := range []ingest.Status{ingest.Success, ingest.Attention, ingest.Failed, ingest.Interrupted} {
			m.runs.WithLabelValues(name, string(status))
		}
		m.count(ingest.Result{Table: name})
		m.lag.WithLabelValues(name)
		m.halted.WithLabelValues(name)
	}
	return m
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// Ran counts a run, with its files, rows and duration.
func (m *Metrics) Ran(result ingest.Result, trigger string, took time.Duration) {
	m.count(result)
	m.duration.WithLabelValues(result.Table, trigger).Observe(took.Seconds())
	m.runs.WithLabelValues(result.Table, string(result.Status)).Inc()
}

func (m *Metrics) count(r ingest.Result) {
	files := func(outcome string, n int64) { m.files.WithLabelValues(r.Table, outcome).Add(float64(n)) }
	files("loaded", r.FilesLoaded)
	files("rejected", r.FilesRejected)
	files("removed", r.FilesRemoved)
	files("missing", r.FilesMissing)

	var dropped int64
	for _, n := range r.Dropped {
		dropped += n
	}
	rows := func(outcome string, n int64) { m.rows.WithLabelValues(r.Table, outcome).Add(float64(n)) }
	rows("read", r.RowsRead)
	rows("inserted", r.RowsInserted)
	rows("deleted", r.RowsDeleted)
	rows("unchanged", r.RowsUnchanged)
	rows("bad", r.RowsBad)
	rows("late", r.RowsLate)
	rows("dropped", dropped)
}

// Received counts a notification.
func (m *Metrics) Received(source, outcome string) { m.events.WithLabelValues(source, outcome).Inc() }

// EventDone notes how long an event took from its arrival to the end of its run.
func (m *Metrics) EventDone(table string, lag time.Duration) {
	m.lag.WithLabelValues(table).Observe(max(0, lag.Seconds()))
}

// Halted notes that this replica has stopped loading a table.
func (m *Metrics) Halted(table string) { m.halted.WithLabelValues(table).Set(1) }

// SourceUp notes whether a source of events can be reached.
func (m *Metrics) SourceUp(source string, up bool) {
	m.sourceUp.WithLabelValues(source).Set(oneIf(up))
}

func (m *Metrics) counter(name, help string, labels ...string) *prometheus.CounterVec {
	return promauto.With(m.registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
}

func (m *Metrics) gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	return promauto.With(m.registry).NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
}

func (m *Metrics) histogram(name, help string, labels ...string) *prometheus.HistogramVec {
	return promauto.With(m.registry).NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: secondsBuckets}, labels)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
