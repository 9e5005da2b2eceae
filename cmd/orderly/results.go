package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/words"
)

// maxNamed is how many rejected files, held ones and waiting deliveries the summary names.
const maxNamed = 20

// report prints the results of a run, and returns how the command ends.
func (a *app) report(results []ingest.Result, err error, dryRun bool) error {
	return a.reportWith(results, err, func(r ingest.Result) { a.summarise(r, dryRun) })
}

func (a *app) reportWith(results []ingest.Result, err error, summarise func(ingest.Result)) error {
	var end outcomes
	for _, result := range results {
		end.add(result.Table, result.Status, result.Err)
		if !a.json {
			summarise(result)
		} else if err := printJSON(a, result); err != nil {
			return err
		}
	}
	return end.or(err)
}

func (a *app) summarise(r ingest.Result, dryRun bool) {
	name := r.Table
	if dryRun {
		name += " (dry run)"
	}
	line := headline(r, dryRun)
	if r.Run != 0 && r.FilesLoaded > 0 {
		line += fmt.Sprintf("; run %d", r.Run)
	}
	if r.Err == nil || r.FilesLoaded+r.FilesRejected+r.FilesRemoved > 0 {
		a.say("%s: %s", name, line)
	}
	a.detail(r)
}

func (a *app) detail(r ingest.Result) {
	for _, alteration := range r.Alterations {
		a.say("  would %s", alteration)
	}
	for _, path := range r.Files {
		a.say("  would load %s", path)
	}
	a.list("undone", r.Undone)
	a.list("put back", r.Restored)
	a.list("unused", r.Unused)
	a.list("retired", r.Retired)
	for _, change := range r.Changes {
		a.say("  %s  %d in, %d out", cmp.Or(change.Day, "rows"), change.RowsIn, change.RowsOut)
	}
	for _, rule := range slices.Sorted(maps.Keys(r.Dropped)) {
		a.say("  dropped by %s: %s", rule, words.Count(r.Dropped[rule], "row"))
	}
	if r.LinesSkipped > 0 {
		a.say("  left out by skip_matching: %s", words.Count(r.LinesSkipped, "line"))
	}
	for _, check := range slices.Sorted(maps.Keys(r.FailedChecks)) {
		a.say("  failed %s: %s", check, words.Count(r.FailedChecks[check], "row"))
	}
	for _, warning := range r.Warnings {
		a.say("  warning: %s", warning)
	}
	for _, d := range r.Waiting[:min(len(r.Waiting), maxNamed)] {
		a.say("  waiting: %s: %s", d.Name, d.Reason)
	}
	if more := len(r.Waiting) - maxNamed; more > 0 {
		a.say("  and %d more waiting deliveries; see --json", more)
	}
	for _, h := range r.Held[:min(len(r.Held), maxNamed)] {
		a.say("  held: %s: %s", withKind(h.Name, h.Kind), h.Reason)
	}
	if more := len(r.Held) - maxNamed; more > 0 {
		a.say("  and %d more held; see --json", more)
	}
	for _, rejection := range r.Rejections[:min(len(r.Rejections), maxNamed)] {
		a.say("  rejected: %s", rejection.Error)
	}
	if more := len(r.Rejections) - maxNamed; more > 0 {
		a.say("  and %d more rejected files; see orderly.manifest", more)
	}
}

// list prints a line for each of the first names.
func (a *app) list(what string, names []string) {
	for _, name := range names[:min(len(names), maxNamed)] {
		a.say("  %s: %s", what, name)
	}
	if more := len(names) - maxNamed; more > 0 {
		a.say("  and %d more %s; see --json", more, what)
	}
}

func headline(r ingest.Result, dryRun bool) string {
	loaded, removed, undid := "loaded", "removed ", "undid "
	if dryRun {
		loaded, removed, undid = "would load", "would remove ", "would undo "
	}
	files := []string{fmt.Sprintf("%s %d of %s", loaded, r.FilesLoaded, words.Count(r.FilesListed, "file"))}
	files = appendIf(files, r.FilesRejected, "rejected")
	files = appendIf(files, int64(len(r.Held)), "held")
	files = appendIf(files, r.FilesMoved, "moved")
	files = appendIf(files, r.FilesRemoved, "removed")
	if r.FilesListed == 0 && r.FilesRemoved > 0 {
		files = []string{removed + words.Count(r.FilesRemoved, "file")}
	}
	if len(r.Undone)+len(r.Restored) > 0 {
		files = appendIf([]string{undid + words.Count(len(r.Undone), "file")}, int64(len(r.Restored)), "put back")
	}
	files = appendIf(files, r.FilesMissing, "gone (rows kept)")
	files = appendIf(files, r.FilesSkipped, "skipped")
	if !changesRows(r) {
		return strings.Join(files, ", ") + "; " + strings.Join(appendIf([]string{"no rows changed"}, r.RowsUnchanged, "unchanged"), ", ")
	}
	rows := []string{words.Count(r.RowsInserted, "row") + " inserted"}
	rows = appendIf(rows, r.RowsDeleted, "deleted")
	rows = appendIf(rows, r.RowsUnchanged, "unchanged")
	rows = appendIf(rows, r.RowsBad, "bad")
	rows = appendIf(rows, r.RowsLate, "late")
	return strings.Join(appendDays([]string{strings.Join(files, ", "), strings.Join(rows, ", ")}, r.Days), "; ")
}

// changesRows also holds for a table without days, whose results name none.
func changesRows(r ingest.Result) bool { return len(r.Days) > 0 || r.RowsInserted+r.RowsDeleted > 0 }

// withKind adds that of a hold to a name.
func withKind(name, kind string) string {
	if kind == "" {
		return name
	}
	return name + " (" + kind + ")"
}

func appendIf(parts []string, n int64, what string) []string {
	if n == 0 {
		return parts
	}
	return append(parts, fmt.Sprint(n, " ", what))
}

func appendDays(parts, days []string) []string {
	switch len(days) {
	case 0:
		return parts
	case 1:
		return append(parts, "on "+days[0])
	}
	return append(parts, fmt.Sprintf("on %d days from %s to %s", len(days), days[0], days[len(days)-1]))
}
