package status

import (
	"slices"
	"time"

	"github.com/orderly/orderly/internal/config"
)

// Reason says in a word why a table is not well.
type Reason string

// These reasons follow from the database, so every process finds the same.
const (
	Stale     Reason = "stale"
	Rejected  Reason = "rejected"
	Overdue   Reason = "overdue"
	Failing   Reason = "failing"
	Held      Reason = "held"
	Waiting   Reason = "waiting"
	Edited    Reason = "edited"
	NewColumn Reason = "new_column"
)

// Reasons has them all, in the order in which they are given.
var Reasons = []Reason{Stale, Rejected, Overdue, Failing, Held, Waiting, Edited, NewColumn}

// SourceReasons are those that one of a table's `sources` can have.
var SourceReasons = []Reason{Rejected, Overdue, Failing, Held, Waiting, NewColumn}

// These reasons are known only to a replica of serve, or are about the messages of `notify` themselves.
const (
	halted      Reason = "halted"
	unreachable Reason = "unreachable"
	unsent      Reason = "unsent"
)

// Finding is something that is wrong with a table.
type Finding struct {
	Reason Reason
	Source string // which of the table's `sources` it is about, if any
	Text   string // a clause that quotes nothing from the files, so it may be sent anywhere
	Detail string // the error as it was reported, or what else Text may not quote
	Remedy string
}

// Replica is what a running serve knows of a table, and the database does not.
type Replica struct {
	Halted  string   // why it has stopped loading the table
	Outages []Outage // of the table's buckets and sources of events
	Queued  int64    // files that events have named
	Unsent  Unsent   // unlike the rest, `orderly status` knows this too
}

// Unsent counts the messages about a table that have been tried in vain, or should have been taken by now.
type Unsent struct {
	Messages int64 `json:"messages"`
	IsGone   bool  `json:"is_gone"` // a receiver of some has answered that it is gone for good
}

// Outage is a service that cannot be reached.
type Outage struct{ Service, Error string }

// Health is the judgement of a table.
type Health struct {
	Table       string     `json:"table"`
	Stale       bool       `json:"stale"`
	LastSuccess *time.Time `json:"last_success"`                   // nil if it has never loaded
	Age         float64    `json:"age_seconds,omitempty"`          // of LastSuccess
	FreshWithin float64    `json:"fresh_within_seconds,omitempty"` // zero if not set
	LastFileAt  *time.Time `json:"last_file_at"`                   // nil if no file has loaded
	Reasons     []Reason   `json:"reasons"`
	NewHeaders  []string   `json:"new_headers"`       // behind the reason new_column
	Sources     []Source   `json:"sources,omitempty"` // nil for a table with one `source`

	Findings []Finding `json:"-"` // one or more for each of Reasons, and then the replica's own
	Tried    bool      `json:"-"` // a run that loads has come to its end

	now  time.Time // by the database's clock
	pace pace
}

// judge is the only place that decides whether a table is well.
func judge(table *config.Table, f facts, replica Replica) Health {
	// The last source stands for the table itself, whose exports are those of all its sources.
	whole := f.sources[len(f.sources)-1]
	h := Health{
		Table:       table.Name.String(),
		LastSuccess: f.LastSuccess,
		FreshWithin: table.FreshWithin.Seconds(),
		LastFileAt:  whole.LastFile,
		NewHeaders:  []string{},
		Tried:       f.LastRun != nil,
		now:         f.Now,
		pace:        whole.pace(f.Now),
	}
	if f.LastSuccess != nil {
		h.Age = f.Now.Sub(*f.LastSuccess).Seconds()
	}
	h.Findings = slices.Concat(
		h.stale(),
		f.ofEachSource(source.rejected),
		f.ofEachSource(func(s source) []Finding { return s.overdue(f.Now) }),
		failing(table, f),
		f.ofEachSource(source.held),
		heldRetirement(table, f),
		f.ofEachSource(func(s source) []Finding { return s.waiting(f.Now) }),
		edited(table, f),
		f.ofEachSource(source.newColumns),
	)
	h.Reasons = reasonsOf(h.Findings)
	h.Stale = slices.Contains(h.Reasons, Stale)
	for _, s := range f.sources {
		h.NewHeaders = append(h.NewHeaders, s.unreadHeaders()...)
		if s.Mount != "" {
			h.Sources = append(h.Sources, s.summary(h.Findings, f.Now))
		}
	}
	slices.Sort(h.NewHeaders)
	h.NewHeaders = slices.Compact(h.NewHeaders)
	h.Findings = append(h.Findings, replica.findings()...)
	return h
}

// summary judges the source by its own among all of the table's findings.
func (s source) summary(findings []Finding, now time.Time) Source {
	own := slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Source != s.SourceName() })
	return Source{Name: s.SourceName(), LastFileAt: s.LastFile, Reasons: reasonsOf(own), NewHeaders: s.unreadHeaders(), pace: s.pace(now)}
}

func reasonsOf(findings []Finding) []Reason {
	reasons := []Reason{}
	for _, finding := range findings {
		reasons = append(reasons, finding.Reason)
	}
	return slices.Compact(reasons)
}

func (h Health) stale() []Finding {
	switch {
	case h.LastSuccess == nil:
		return []Finding{{Reason: Stale, Text: "no run has succeeded yet", Remedy: "Run `orderly sync`, or let the first sweep end."}}
	case h.FreshWithin > 0 && h.Age > h.FreshWithin:
		return []Finding{{
			Reason: Stale, Text: "no run has succeeded for " + h.since(*h.LastSuccess),
			Remedy: "See that `orderly sync` or `orderly serve` runs, and more often than `fresh_within`.",
		}}
	}
	return nil
}

// Well reports whether nothing was found.
func (h Health) Well() bool { return len(h.Findings) == 0 }

// Alarming reports whether there is a reason for which `status` exits 3 without --strict.
func (h Health) Alarming() bool {
	return slices.ContainsFunc(h.Reasons, func(r Reason) bool { return r != Failing && r != Waiting })
}

// Verdict is the table's state in a word or two.
func (h Health) Verdict() string {
	switch {
	case h.Stale:
		return "stale"
	case !h.Well():
		return "needs attention"
	}
	return "fresh"
}

// Freshness says when a run last succeeded, and how often one should.
func (h Health) Freshness() string {
	if h.LastSuccess == nil {
		return "never loaded"
	}
	text := "last success " + h.since(*h.LastSuccess) + " ago"
	if h.FreshWithin > 0 {
		text += ", expected within " + spellDuration(time.Duration(h.FreshWithin*float64(time.Second)))
	}
	return text
}

func (h Health) since(then time.Time) string { return spellDuration(h.now.Sub(then)) }
