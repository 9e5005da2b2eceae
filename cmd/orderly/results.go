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

// maxNamed is how many entries of each list the summary names, such as rejected files or waiting deliveries.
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
	return end.commandError(err)
}

func (a *app) summarise(r ingest.Result, dryRun bool) {
	line := headline(r, dryRun)
	if r.Run != 0 && r.FilesLoaded > 0 {
		line += fmt.Sprintf("; run %d", r.Run)
	}
	if r.Err == nil || r.FilesLoaded+r.FilesRejected+r.FilesRemoved > 0 {
		a.say("%s: %s", tableTitle(r, dryRun), line)
	}
	a.detail(r)
}

// tableTitle starts the first line about a table.
func tableTitle(r ingest.Result, dryRun bool) string {
	if dryRun {
		return r.Table + " (dry run)"
	}
	return r.Table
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
	a.listNotLoaded(r)
}

// listNotLoaded names the deliveries that wait, and the files that are held or rejected.
func (a *app) listNotLoaded(r ingest.Result) {
	for _, d := range firstNamed(r.Waiting) {
		a.say("  waiting: %s: %s", d.Name, d.Reason)
	}
	a.sayMore(len(r.Waiting)-maxNamed, "waiting deliveries", "--json")
	for _, h := range firstNamed(r.Held) {
		a.say("  held: %s: %s", withKind(h.Name, h.Kind), h.Reason)
	}
	a.sayMore(len(r.Held)-maxNamed, "held", "--json")
	for _, rejection := range firstNamed(r.Rejections) {
		a.say("  rejected: %s", rejection.Error)
	}
	a.sayMore(len(r.Rejections)-maxNamed, "rejected files", "orderly.manifest")
}

// list prints a line for each of the first names.
func (a *app) list(what string, names []string) {
	for _, name := range firstNamed(names) {
		a.say("  %s: %s", what, name)
	}
	a.sayMore(len(names)-maxNamed, what, "--json")
}

func firstNamed[T any](all []T) []T { return all[:min(len(all), maxNamed)] }

// sayMore ends a list that was cut short, and says where to find the rest.
func (a *app) sayMore(more int, what, where string) {
	if more > 0 {
		a.say("  and %d more %s; see %s", more, what, where)
	}
}

// headline sums up a run in one line: what became of the files, and then of the rows.
func headline(r ingest.Result, dryRun bool) string {
	clauses := []string{fileCounts(r, dryRun), rowCounts(r)}
	return strings.Join(appendDays(clauses, r.Days), "; ")
}

func fileCounts(r ingest.Result, dryRun bool) string {
	loaded, removed, undid := "loaded", "removed", "undid"
	if dryRun {
		loaded, removed, undid = "would load", "would remove", "would undo"
	}
	var files []string
	switch {
	case len(r.Undone)+len(r.Restored) > 0:
		files = append(files, undid+" "+words.Count(len(r.Undone), "file"))
		files = appendIf(files, int64(len(r.Restored)), "put back")
	case r.FilesListed == 0 && r.FilesRemoved > 0:
		files = append(files, removed+" "+words.Count(r.FilesRemoved, "file"))
	default:
		files = append(files, fmt.Sprintf("%s %d of %s", loaded, r.FilesLoaded, words.Count(r.FilesListed, "file")))
		files = appendIf(files, r.FilesRejected, "rejected")
		files = appendIf(files, int64(len(r.Held)), "held")
		files = appendIf(files, r.FilesMoved, "moved")
		files = appendIf(files, r.FilesRemoved, "removed")
	}
	files = appendIf(files, r.FilesMissing, "gone (rows kept)")
	files = appendIf(files, r.FilesSkipped, "skipped")
	return strings.Join(files, ", ")
}

func rowCounts(r ingest.Result) string {
	if !changesRows(r) {
		return strings.Join(appendIf([]string{"no rows changed"}, r.RowsUnchanged, "unchanged"), ", ")
	}
	rows := []string{words.Count(r.RowsInserted, "row") + " inserted"}
	rows = appendIf(rows, r.RowsDeleted, "deleted")
	rows = appendIf(rows, r.RowsUnchanged, "unchanged")
	rows = appendIf(rows, r.RowsBad, "bad")
	rows = appendIf(rows, r.RowsLate, "late")
	return strings.Join(rows, ", ")
}

// changesRows looks at the counts too, since the result of a table without `day` names no days.
func changesRows(r ingest.Result) bool { return len(r.Days) > 0 || r.RowsInserted+r.RowsDeleted > 0 }

// withKind adds the kind of a hold, if there is one, to the name of what is held.
func withKind(name, kind string) string {
	if kind == "" {
		return name
	}
	return name + " (" + kind + ")"
}

// appendIf appends a count such as "3 rejected", unless it is zero.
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
