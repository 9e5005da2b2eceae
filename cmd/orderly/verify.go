package main

import (
	"github.com/spf13/cobra"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/health/status"
	"github.com/orderly/orderly/internal/words"
)

func (a *app) verifyCommand() *cobra.Command {
	var options ingest.VerifyOptions
	command := &cobra.Command{
		Use:   "verify",
		Short: "Read the source again and compare the table with what the files say",
		Example: `  orderly verify
  orderly verify --rewrite`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			options.Table = a.table
			cfg, err := a.config()
			if err != nil {
				return err
			}
			hasDay := map[string]bool{}
			for _, table := range cfg.Tables {
				hasDay[table.Name.String()] = table.HasDay()
			}
			return a.withWorkerOf(command.Context(), cfg, func(worker *ingest.Worker) error {
				audits, err := worker.Verify(command.Context(), options)
				return a.reportAudits(audits, err, hasDay)
			})
		},
	}
	command.Flags().BoolVar(&options.Rewrite, "rewrite", false, "mend the days that differ, and give up the rows that no file has any more")
	a.attemptsFlag(command)
	return command
}

func (a *app) reportAudits(audits []ingest.Audit, err error, hasDay map[string]bool) error {
	var end outcomes
	for _, audit := range audits {
		end.add(audit.Table, audit.Status, audit.Err)
		if a.json {
			if err := printJSON(a, audit); err != nil {
				return err
			}
		} else if audit.Err == nil {
			a.printAuditVerdict(audit, hasDay[audit.Table])
			a.printAuditDetail(audit, hasDay[audit.Table])
		}
	}
	return end.commandError(err)
}

func (a *app) printAuditVerdict(audit ingest.Audit, hasDay bool) {
	var lost int64
	for _, d := range audit.Differences {
		lost += d.RowsLost
	}
	compared := "row"
	var where string
	if hasDay {
		compared = "day"
		where = " on " + words.Count(len(audit.Days), "day")
	}
	wasRewritten := len(audit.Rewritten)+len(audit.GivenUp) > 0
	switch {
	case len(audit.Days) == 0 && len(audit.GivenUp) > 0:
		a.say("%s: gave up rows that no file has any more; all else matches the source (%s read)", audit.Table, words.Count(audit.FilesRead, "file"))
	case len(audit.Days) == 0:
		a.say("%s: every %s matches the source (%s read)", audit.Table, compared, words.Count(audit.FilesRead, "file"))
	case !wasRewritten && lost > 0:
		a.say("%s: differs%s, with %s that no file has any more: put those back from a backup, or `orderly verify --rewrite` gives them up",
			audit.Table, where, words.Count(lost, "row"))
	case !wasRewritten:
		a.say("%s: differs from its files%s; `orderly verify --rewrite` mends that", audit.Table, where)
	default:
		a.say("%s: still differs from its files%s after the rewrite; run `orderly sync` for files that are new or rejected, "+
			"and look for a trigger or a job that changes the rows", audit.Table, where)
	}
}

func (a *app) printAuditDetail(audit ingest.Audit, hasDay bool) {
	if days := audit.Rewritten; len(days) > 0 && hasDay {
		a.say("  rewritten: %s", status.NameAFew(days, int64(len(days))))
	} else if len(days) > 0 {
		a.say("  rewritten: the rows that differed")
	}
	for _, d := range audit.GivenUp {
		a.say("  given up: %s%s missing, %d changed, %d extra", dayBefore(d.Day, ": "), words.Count(d.RowsMissing, "row"), d.RowsChanged, d.RowsExtra)
	}
	for _, d := range audit.Differences {
		a.say("  %sin %s: %s missing, %d extra", dayBefore(d.Day, " "), d.Relation, words.Count(d.RowsMissing, "row"), d.RowsExtra)
	}
	if paths := audit.Unverifiable; len(paths) > 0 {
		a.say("  unverifiable: %s (%s), being missing, rejected, waiting, held or just changed; the stored rows stand",
			words.Count(len(paths), "file"), status.NameAFew(paths, int64(len(paths))))
	}
}

// dayBefore returns the day and a separator, to start a line. It is empty for a table without days.
func dayBefore(day, separator string) string {
	if day == "" {
		return ""
	}
	return day + separator
}
