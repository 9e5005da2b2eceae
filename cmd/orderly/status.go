package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/health/notify"
	"github.com/orderly/orderly/internal/health/status"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/words"
)

const (
	// sparklineDays is how many days the sparkline covers at most.
	sparklineDays = 30
	// maxOdd is how many missing or small days, or stretches of them, are named.
	maxOdd = 5
)

func (a *app) statusCommand() *cobra.Command {
	var strict bool
	command := &cobra.Command{
		Use:   "status",
		Short: "Show how fresh each table is, and what needs attention",
		Long: `Reads only the database, so it also works when the worker is dead.
Exits 3 if a table is stale, overdue or edited, a file stands rejected or held, or a new column is not loaded.`,
		Example: `  orderly status
  orderly status --json --table orders
  orderly status --strict >/dev/null || echo "orders need attention"`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withDatabase(command.Context(), func(cfg *config.Config, db *pg.DB) error {
				reports, err := a.readReports(command.Context(), cfg, db)
				if err != nil {
					return err
				}
				return a.printReports(reports, strict)
			})
		},
	}
	command.Flags().BoolVar(&strict, "strict", false, "also exit 3 if a run or a file has failed, a delivery has waited for a day, or a message has not been taken")
	return command
}

func (a *app) readReports(ctx context.Context, cfg *config.Config, db *pg.DB) ([]status.Report, error) {
	tables, err := cfg.Select(a.table)
	if err != nil {
		return nil, err
	}
	unsent, err := notify.Unsent(ctx, db, cfg)
	if err != nil {
		return nil, err
	}
	replica := map[string]status.Replica{}
	for table, messages := range unsent {
		replica[table] = status.Replica{Unsent: messages}
	}
	return status.NewWatcher(tables).Read(ctx, db, replica)
}

func (a *app) printReports(reports []status.Report, strict bool) error {
	for _, report := range reports {
		if !a.json {
			a.printReport(report)
		} else if err := printJSON(a, report); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(reports, func(r status.Report) bool { return r.Alarming() || strict && !r.Well() }) {
		return errAttention
	}
	return nil
}

// item prints those of the lines that are not empty, the first of them beside the label.
func (a *app) item(label string, lines ...string) {
	for _, line := range lines {
		if line != "" {
			a.say("  %-13s %s", label, line)
			label = ""
		}
	}
}

func (a *app) printReport(r status.Report) {
	a.say("%s: %s; %s", r.Table, r.Verdict(), r.Freshness())
	for _, f := range r.Findings {
		a.item(strings.ToUpper(string(f.Reason)), strings.TrimSuffix(f.Text+": "+f.Detail, ": "), f.Remedy)
	}
	a.item("warning", r.Warnings...)
	a.printPending("held", "held", r.Held)
	a.printPending("waiting", "waiting deliveries", r.Waiting)
	a.item("last 24 hours", r.LastDay.String())
	a.item("last new file", r.LastFile())
	if r.LastLoad != nil {
		a.item("last load", r.LastLoad.Summary(), r.LastLoad.Files())
	}
	a.item("files", r.Files.String())
	for _, source := range r.Sources {
		a.item("source", source.Name+": "+source.Files.String(), "last new file "+source.LastFile())
	}
	if r.HasDay {
		a.printDays(r)
	} else {
		a.item("rows", fmt.Sprint(r.Rows))
	}
	for _, reason := range slices.Sorted(maps.Keys(r.DeadLetters)) {
		a.item("dead letters", reason+": "+words.Count(r.DeadLetters[reason], "row"))
	}
	for _, problem := range r.ToMend() {
		a.printProblem(problem)
	}
	if r.More > 0 {
		a.item("and "+fmt.Sprint(r.More)+" more", r.MoreQuery())
	}
}

func (a *app) printDays(r status.Report) {
	rows := fmt.Sprintf("%d on %s", r.Rows, words.Count(len(r.Days), "day"))
	if r.RowsLate > 0 {
		rows += fmt.Sprintf("; %d came late in the last 7 days", r.RowsLate)
	}
	a.item("rows", rows)
	c := r.Chart
	if !c.Loaded() {
		return
	}
	first := max(c.Began, c.Latest-sparklineDays+1)
	a.item("rows per day", fmt.Sprintf("%s %s %s, at most %d", first, c.Sparkline(first, c.Latest), c.Latest, c.Peak(first, c.Latest)))
	var odd []string
	for _, days := range c.Odd[:min(len(c.Odd), maxOdd)] {
		odd = append(odd, days.String())
	}
	if more := len(c.Odd) - maxOdd; more > 0 {
		odd = append(odd, fmt.Sprintf("and %d more before those", more))
	}
	a.item("odd days", odd...)
	a.item("stray days", c.Apart())
}

func (a *app) printProblem(p status.Problem) {
	lines := []string{p.Path + ": " + p.Summary}
	for _, bad := range p.Lines {
		lines = append(lines, fmt.Sprintf("  line %d: %s", bad.Line, strings.Join(bad.Details, "; ")))
	}
	if p.Query != "" {
		lines = append(lines, fmt.Sprintf("  those are %d of %d (%s): %s", len(p.Lines), p.RowsBad, p.Causes(), p.Query))
	}
	a.item(strings.ReplaceAll(p.Kind, "_", " "), append(lines, p.Remedy)...)
}

func (a *app) printPending(label, plural string, all []status.Pending) {
	for _, p := range all[:min(len(all), status.MaxProblems)] {
		a.item(label, withKind(p.Name, p.Kind)+": "+p.Reason)
	}
	a.sayMore(len(all)-status.MaxProblems, plural, "--json")
}
