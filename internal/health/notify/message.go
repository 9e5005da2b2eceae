package notify

import (
	"fmt"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/health/status"
)

// message is the body of a request. It quotes no path, value or error: it leaves
// the database, where an erasure cannot follow, and a chat may read markup in it.
type message struct {
	Type    config.Event    `json:"type"`
	Table   string          `json:"table"`
	Text    string          `json:"text"`
	Reasons []status.Reason `json:"reasons"`
	Days    []string        `json:"days"`
	Sources []string        `json:"sources,omitempty"` // those with a reason, by their names in the settings
}

// job is a message in a receiver's queue.
type job struct {
	ID      string  `json:"id"` // the same at each try
	Message message `json:"message"`
}

func (job) Kind() string { return "orderly_message" }

func problem(h status.Health) message {
	var clauses []string
	for _, finding := range h.Findings {
		clauses = append(clauses, finding.Text)
	}
	return newMessage(config.OnProblem, h, "needs attention: "+strings.Join(clauses, "; "))
}

func recovered(h status.Health) message { return newMessage(config.OnRecovered, h, "has recovered") }

// loaded tells that rows have changed on the days. days is empty for a table without a day.
func loaded(h status.Health, days []string) message {
	var when string
	switch {
	case len(days) == 1:
		when = " on " + days[0]
	case len(days) > 1:
		when = fmt.Sprintf(" on %d days from %s to %s", len(days), days[0], days[len(days)-1])
	}
	m := newMessage(config.OnLoaded, h, "has changed"+when)
	m.Days = append(m.Days, days...)
	return m
}

// newMessage returns a message whose text is the table's name followed by predicate.
func newMessage(event config.Event, h status.Health, predicate string) message {
	m := message{
		Type:    event,
		Table:   h.Table,
		Text:    fmt.Sprintf("Table %s %s.", h.Table, predicate),
		Reasons: h.Reasons,
		Days:    []string{},
	}
	for _, source := range h.Sources {
		if len(source.Reasons) > 0 {
			m.Sources = append(m.Sources, source.Name)
		}
	}
	return m
}
