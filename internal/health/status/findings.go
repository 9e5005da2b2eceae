package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/internal/words"
)

// longWait is how long a delivery may be incomplete before that is a reason.
const longWait = 24 * time.Hour

func (s source) rejected() (found []Finding) {
	if s.Rejected > 0 {
		found = append(found, s.finding(Rejected, words.CountAs(s.Rejected, "file is", "files are")+" rejected", ""))
	}
	if s.GoneRejected > 0 {
		text := words.CountAs(s.GoneRejected, "rejected file has", "rejected files have") + " left " + s.phrase() + " without loading"
		found = append(found, Finding{Reason: Rejected, Source: s.SourceName(), Text: text})
	}
	return found
}

func edited(table *config.Table, f facts) []Finding {
	var whereToLook string
	affected := "the rows"
	if table.HasDay() {
		whereToLook = "`orderly.edited_days` has the days. "
		affected = "those days"
	}
	rewriteCommand := hold.Command("verify --rewrite", table.Argument())
	syncCommand := hold.Command("sync", table.Argument())
	switch {
	case f.EditedRows > 0:
		return []Finding{{
			Reason: Edited,
			Text:   "it differs in " + words.Count(f.EditedRows, "row") + " from what orderly wrote",
			Remedy: fmt.Sprintf("%sUndo what was done by hand, or run `%s`, which writes %s again from the files and gives up what no file has any more.",
				whereToLook, rewriteCommand, affected),
		}}
	case f.MayBeEdited:
		return []Finding{{
			Reason: Edited,
			Text:   "it was changed by hand after the last run",
			Remedy: fmt.Sprintf("`%s` says how it differs from what orderly wrote, and `%s` writes %s again from the files.",
				syncCommand, rewriteCommand, affected),
		}}
	}
	return nil
}

// failing keeps loads and extracts apart, as the success of one does not make up for the other.
func failing(table *config.Table, f facts) []Finding {
	found := f.ofEachSource(source.unreadable)
	if f.LastRun.failed() {
		// The run's error says more than a finding that names no source.
		found = slices.DeleteFunc(found, func(finding Finding) bool { return finding.Source == "" })
		isExplained := slices.ContainsFunc(found, func(finding Finding) bool { return strings.Contains(f.LastRun.Error, finding.Detail) })
		if !isExplained {
			found = append(found, Finding{
				Reason: Failing,
				Text:   "its latest run failed",
				Detail: f.LastRun.Error,
				Remedy: "Mend the cause. The next run, or `orderly sync`, goes on from there.",
			})
		}
	}
	if table.Extract != nil && f.LastExtract.failed() {
		found = append(found, Finding{
			Reason: Failing,
			Text:   "its latest extract failed",
			Detail: f.LastExtract.Error,
			Remedy: "Mend the cause, and run `orderly extract` again.",
		})
	}
	return found
}

func (s source) unreadable() []Finding {
	if s.Unread == nil {
		return nil
	}
	const remedy = "Mend the cause, and run `orderly sync`."
	found := Finding{Reason: Failing, Source: s.SourceName(), Text: "its latest sweep could not list " + s.phrase(), Remedy: remedy}
	if s.Unread.Files > 0 {
		found = s.finding(Failing, words.Count(s.Unread.Files, "file")+" could not be read", remedy+" `orderly.unread` has the paths.")
	}
	found.Detail = s.Unread.Error
	return []Finding{found}
}

// hasHeldRemoval reports whether the removal of deleted files' rows is held. Such a
// hold no longer counts once `on_delete: remove` has been taken out of the settings.
func (s source) hasHeldRemoval() bool { return s.HeldFiles > 0 && s.RemoveOnDelete }

func (s source) held() (found []Finding) {
	if s.HeldContents > 0 {
		found = append(found, s.finding(Held, words.CountAs(s.HeldContents, "export is", "exports are")+" held",
			"Each is listed with the evidence and the ways to answer. `"+hold.Command("accept", s.Argument(), "PATH")+"` loads one as it is."))
	}
	if s.hasHeldRemoval() {
		found = append(found, Finding{
			Reason: Held, Source: s.SourceName(),
			Text:   words.CountAs(s.HeldFiles, "file is", "files are") + " gone from " + s.phrase() + ", and the removal of the rows is held",
			Remedy: "Put the files back or, if that is meant, run `" + hold.Command("sync --allow-mass-delete", s.Argument()) + "`.",
		})
	}
	return found
}

func heldRetirement(table *config.Table, f facts) []Finding {
	if !f.hasHeldRetirement(table) {
		return nil
	}
	return []Finding{{
		Reason: Held, Text: "the retirement of old months is held",
		Remedy: "Lengthen `retain` or, if that is meant, run `" + hold.Command("sync --allow-mass-delete", table.Argument()) + "`.",
	}}
}

// isWaiting reports whether a delivery or a file waits to be complete. One that was
// recorded under earlier settings does not count if the present ones never wait.
func (s source) isWaiting() bool { return s.MayWait() && s.WaitingSince != nil }

func (s source) waiting(now time.Time) []Finding {
	if !s.isWaiting() || now.Sub(*s.WaitingSince) < longWait {
		return nil
	}
	return []Finding{s.finding(Waiting, "a delivery has been incomplete for "+spellDuration(now.Sub(*s.WaitingSince)), "")}
}

func (r Replica) findings() (found []Finding) {
	if r.Halted != "" {
		found = append(found, Finding{
			Reason: halted,
			Text:   "this replica has stopped loading it",
			Detail: r.Halted,
			Remedy: "Restart `orderly serve` with the current configuration.",
		})
	}
	for _, outage := range r.Outages {
		found = append(found, Finding{
			Reason: unreachable,
			Text:   outage.Service + " cannot be reached",
			Detail: outage.Error,
			Remedy: "Check the service, and this replica's credentials for it.",
		})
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
