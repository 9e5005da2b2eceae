package status

import (
	"slices"
	"time"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/internal/words"
)

// longWait is how long a delivery may be incomplete before that is a reason.
const longWait = 24 * time.Hour

// Reason says in a word why a table is not well.
type Reason string

// The reasons that the database gives, and so every process alike.
const (
	Stale    Reason = "stale"
	Rejected Reason = "rejected"
	Overdue  Reason = "overdue"
	Failing  Reason = "failing"
	Held     Reason = "held"
	Waiting  Reason = "waiting"
	Edited   Reason = "edited"
)

// Reasons has them all, in the order in which they are given.
var Reasons = []Reason{Stale, Rejected, Overdue, Failing, Held, Waiting, Edited}

// Those that only a replica of serve knows, or that are about the messages themselves.
const (
	halted      Reason = "halted"
	unreachable Reason = "unreachable"
	unsent      Reason = "unsent"
)

// Finding is something that is wrong with a table.
type Finding struct {
	Reason Reason
	Text   string // a clause that quotes nothing from the files, so it may be sent anywhere
	Error  string // as it was reported, if there was one
	Remedy string
}

// Replica is what a running serve knows of a table, and the database does not.
type Replica struct {
	Halted  string   // why it has stopped loading the table
	Outages []Outage // of the table's bucket and sources of events
	Queued  int64    // files that events have named
	Unsent  Unsent   // which `status` knows too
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

	Findings []Finding `json:"-"` // one or more for each of Reasons, and then the replica's own
	Tried    bool      `json:"-"` // a run that loads has come to its end

	now      time.Time // by the database's clock
	filesDue *config.FilesDue
	rhythm   rhythm // which counts only without that
}

// judge is the only place that decides whether a table is well.
func judge(table *config.Table, f facts, replica Replica) Health {
	h := Health{
		Table: table.Name.String(), LastSuccess: f.LastSuccess, FreshWithin: table.FreshWithin.Seconds(), LastFileAt: f.LastFile,
		Reasons: []Reason{}, Tried: f.LastRun != nil, now: f.Now, filesDue: table.FilesDue,
		rhythm: rhythmOf(f.ExportDays, table.Timezone),
	}
	if f.LastSuccess != nil {
		h.Age = f.Now.Sub(*f.LastSuccess).Seconds()
	}
	h.Findings = slices.Concat(h.stale(), rejected(f), h.overdue(), failing(table, f), held(table, f), waiting(table, f), edited(table, f))
	for _, finding := range h.Findings {
		h.Reasons = append(h.Reasons, finding.Reason)
	}
	h.Reasons = slices.Compact(h.Reasons)
	h.Stale = slices.Contains(h.Reasons, Stale)
	h.Findings = append(h.Findings, replica.findings()...)
	return h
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

func rejected(f facts) (found []Finding) {
	if f.Rejected > 0 {
		found = append(found, Finding{Reason: Rejected, Text: words.CountAs(f.Rejected, "file is", "files are") + " rejected"})
	}
	if f.GoneRejected > 0 {
		found = append(found, Finding{Reason: Rejected, Text: words.CountAs(f.GoneRejected, "rejected file has", "rejected files have") + " left the source without loading"})
	}
	return found
}

func edited(table *config.Table, f facts) []Finding {
	switch {
	case f.EditedRows > 0:
		return []Finding{{
			Reason: Edited, Text: "it differs in " + words.Count(f.EditedRows, "row") + " from what orderly wrote",
			Remedy: "`orderly.edited_days` has the days. Undo what was done by hand, or run `" + hold.Command("verify --rewrite", table.Argument()) +
				"`, which writes those days again from the files and gives up what no file has any more.",
		}}
	case f.MayBeEdited:
		return []Finding{{
			Reason: Edited, Text: "it was changed by hand after the last run",
			Remedy: "`" + hold.Command("sync", table.Argument()) + "` says how it differs from what orderly wrote, and `" +
				hold.Command("verify --rewrite", table.Argument()) + "` writes those days again from the files.",
		}}
	}
	return nil
}

// failing keeps loads and extracts apart, as the success of one does not make up for the other.
func failing(table *config.Table, f facts) (found []Finding) {
	switch {
	case f.LastRun.ended("failed"):
		found = append(found, Finding{Failing, "its latest run failed", f.LastRun.Error, "Mend the cause. The next run, or `orderly sync`, goes on from there."})
	case f.Unread != nil && f.Unread.Files == 0:
		found = append(found, Finding{Failing, "its latest sweep could not list the source", f.Unread.Error, "Mend the cause, and run `orderly sync`."})
	case f.Unread != nil:
		found = append(found, Finding{
			Failing, words.Count(f.Unread.Files, "file") + " could not be read", f.Unread.Error, "Mend the cause, and run `orderly sync`. `orderly.unread` has the paths.",
		})
	}
	if table.Extract != nil && f.LastExtract.ended("failed") {
		found = append(found, Finding{Failing, "its latest extract failed", f.LastExtract.Error, "Mend the cause, and run `orderly extract` again."})
	}
	return found
}

// held passes over a removal that was held under settings that no longer remove anything.
func held(table *config.Table, f facts) (found []Finding) {
	if f.HeldContents > 0 {
		found = append(found, Finding{
			Reason: Held, Text: words.CountAs(f.HeldContents, "export is", "exports are") + " held",
			Remedy: "Each is listed with the evidence and the ways to answer. `" + hold.Command("accept", table.Argument(), "PATH") + "` loads one as it is.",
		})
	}
	if f.HeldFiles > 0 && table.RemoveOnDelete {
		found = append(found, Finding{
			Reason: Held, Text: words.CountAs(f.HeldFiles, "file is", "files are") + " gone from the source, and the removal of the rows is held",
			Remedy: "Put the files back or, if that is meant, run `" + hold.Command("sync --allow-mass-delete", table.Argument()) + "`.",
		})
	}
	return found
}

func waiting(table *config.Table, f facts) []Finding {
	if table.Delivery == nil || f.WaitingSince == nil || f.Now.Sub(*f.WaitingSince) < longWait {
		return nil
	}
	return []Finding{{Reason: Waiting, Text: "a delivery has been incomplete for " + span(f.Now.Sub(*f.WaitingSince))}}
}

func (r Replica) findings() (found []Finding) {
	if r.Halted != "" {
		found = append(found, Finding{halted, "this replica has stopped loading it", r.Halted, "Restart `orderly serve` with the current configuration."})
	}
	for _, outage := range r.Outages {
		found = append(found, Finding{unreachable, outage.Service + " cannot be reached", outage.Error, "Check the service, and this replica's credentials for it."})
	}
	if r.Unsent.Messages > 0 {
		remedy := "Check the receivers under `notify`. The log says which one fails, and how."
		if r.Unsent.IsGone {
			remedy = "A receiver under `notify` has answered 410 Gone, and is sent nothing more: give it another `url`, or take it out."
		}
		found = append(found, Finding{Reason: unsent, Text: words.CountAs(r.Unsent.Messages, "message has", "messages have") + " not been taken", Remedy: remedy})
	}
	return found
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
		text += ", expected within " + span(time.Duration(h.FreshWithin*float64(time.Second)))
	}
	return text
}

func (h Health) since(then time.Time) string { return span(h.now.Sub(then)) }
