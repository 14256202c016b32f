// Package metrics counts what a hub does, for Prometheus. No label holds anything
// that a caller chose, so the number of series is fixed.
package metrics

import (
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"huddle/internal/team"
)

// A Collector counts a hub's commits, alerts and requests. It is safe for concurrent use.
type Collector struct {
	set             *metrics.Set
	commits, events *metrics.Counter
	open            *metrics.Gauge
}

// New returns a collector that has counted nothing.
func New(version string) *Collector {
	set := metrics.NewSet()
	set.NewGauge(fmt.Sprintf("huddle_build_info{version=%q}", version), nil).Set(1)
	return &Collector{
		set:     set,
		commits: set.NewCounter("huddle_commits_total"),
		events:  set.NewCounter("huddle_events_total"),
		open:    set.NewGauge("huddle_requests_open", nil),
	}
}

// Observe counts one team's part of a commit.
func (m *Collector) Observe(_ string, events []team.Event) {
	m.commits.Inc()
	m.events.Add(len(events))
	for i := range events {
		if e := &events[i]; e.Kind == team.Raised && !e.Alert.Known {
			m.set.GetOrCreateCounter(`huddle_alerts_total{kind="` + string(e.Alert.Kind) + `"}`).Inc()
		}
	}
}

// Route counts and times the requests that h serves. The time is until the response
// starts, so that a stream does not count as slow. A nil Collector returns h.
func (m *Collector) Route(route string, h http.Handler) http.Handler {
	if m == nil {
		return h
	}
	label := fmt.Sprintf("route=%q", route)
	latency := "huddle_request_duration_seconds{" + label + "}"
	total := "huddle_requests_total{" + label + `,outcome="`
	buckets := []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, 1, 5}
	m.set.GetOrCreateCounter(total + outcome(http.StatusOK) + `"}`) // so that a rate can be taken of its first requests
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		watched := &response{ResponseWriter: w, begun: func(status int) {
			m.set.GetOrCreatePrometheusHistogramExt(latency, buckets).UpdateDuration(start)
			m.set.GetOrCreateCounter(total + outcome(status) + `"}`).Inc()
		}}
		m.open.Inc()
		defer m.open.Dec()
		h.ServeHTTP(watched, r)
		watched.begin(http.StatusOK)
	})
}

func outcome(status int) string {
	switch {
	case status < http.StatusBadRequest:
		return "ok"
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return "denied"
	case status == http.StatusTooManyRequests:
		return "limited"
	case status < http.StatusInternalServerError:
		return "refused"
	}
	return "failed"
}

// A response wraps a ResponseWriter, and calls begun with its status when it starts.
type response struct {
	http.ResponseWriter
	begun func(status int)
}

func (r *response) begin(status int) {
	if r.begun != nil {
		r.begun(status)
		r.begun = nil
	}
}

func (r *response) WriteHeader(status int) {
	r.begin(status)
	r.ResponseWriter.WriteHeader(status)
}

func (r *response) Write(p []byte) (int, error) {
	r.begin(http.StatusOK)
	return r.ResponseWriter.Write(p)
}

// FlushError serves [http.ResponseController], by which a reply learns whether it was sent.
func (r *response) FlushError() error {
	r.begin(http.StatusOK)
	return http.NewResponseController(r.ResponseWriter).Flush()
}

// Flush is for the SDKs, which ask for an [http.Flusher].
func (r *response) Flush() { _ = r.FlushError() }

// Unwrap serves [http.ResponseController].
func (r *response) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// Totals are the numbers of teams, agents and tasks at one moment.
type Totals struct {
	Teams, Agents int
	Tasks         int // unfinished
}

// Write writes only the totals, in Prometheus's text format.
func (c Totals) Write(w io.Writer) {
	metrics.WriteGaugeFloat64(w, "huddle_teams", float64(c.Teams))
	metrics.WriteGaugeFloat64(w, "huddle_agents", float64(c.Agents))
	metrics.WriteGaugeFloat64(w, "huddle_tasks_open", float64(c.Tasks))
}

// Write writes the counts, and the process's use of memory, goroutines and descriptors.
func (m *Collector) Write(w io.Writer) {
	m.set.WritePrometheus(w)
	metrics.WriteGoMetrics(w)
	metrics.WriteProcMetrics(w)
	metrics.WriteFDMetrics(w)
}
