package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/rivo/uniseg"
	"github.com/spf13/cobra"

	"github.com/orderly/orderly/internal/draft"
	"github.com/orderly/orderly/internal/draft/infer"
	"github.com/orderly/orderly/internal/words"
)

func (a *app) initCommand() *cobra.Command {
	var flags infer.Flags
	command := &cobra.Command{
		Use:   "init SOURCE",
		Short: "Sample the files in a source and write an orderly.yaml that loads them, or add a table to one",
		Example: `  orderly init ./exports
  orderly init s3://exports/orders/ --database "$DATABASE_URL" --table sales.orders --key order_id
  orderly init s3://exports/customers/ --table customers`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			flags.Table = a.table
			write := draft.Write
			done := "wrote " + a.configFile
			if _, err := os.Lstat(a.configFile); err == nil && a.table != "" {
				write = draft.Add
				done = "added " + a.table + " to " + a.configFile
			}
			written, err := write(command.Context(), a.configFile, args[0], flags)
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(a, a.initResultOf(written))
			}
			a.sayDraft(done, written)
			return nil
		},
	}
	command.Flags().StringVar(&flags.Database, "database", "", "load into the PostgreSQL at this `URL`; its password is not written (default: embedded)")
	command.Flags().StringSliceVar(&flags.Key, "key", nil, "the `COLUMNS` that identify a row or an order, with commas between (default: what the sample shows)")
	return command
}

// initResult is what `init --json` prints.
type initResult struct {
	File      string           `json:"file"`
	Table     string           `json:"table"`
	Doubts    []string         `json:"doubts"`
	Decisions []infer.Decision `json:"decisions"`
	Trial     infer.Rehearsal  `json:"trial"`
	FirstRows []infer.Row      `json:"first_rows"`
}

// initResultOf copies the lists, so that an empty one is printed as [] and not as null.
func (a *app) initResultOf(d infer.Draft) initResult {
	return initResult{
		File:      a.configFile,
		Table:     cmp.Or(a.table, infer.DefaultTable),
		Doubts:    append([]string{}, d.Doubts...),
		Decisions: append([]infer.Decision{}, d.Decisions...),
		Trial:     d.Rehearsal,
		FirstRows: append([]infer.Row{}, d.Rehearsal.First...),
	}
}

func (a *app) sayDraft(done string, d infer.Draft) {
	var proviso string
	if len(d.Decisions) > 0 {
		a.say("%s; `orderly sync` will not run until you have decided %s", done, words.Count(len(d.Decisions), "line"))
		proviso = ", if you take the lines below as they stand"
	} else {
		a.say("%s; read it, then run `orderly sync`", done)
	}
	for _, doubt := range d.Doubts {
		a.say("  check: %s", doubt)
	}
	if tried := d.Rehearsal; len(tried.Columns) > 0 {
		files := tried.Files + tried.Rejected + tried.Held
		a.say("tried it on %s: %s%s", words.Count(files, "file"), rehearsalOutcome(tried), proviso)
		a.sayFirstRows(tried)
	}
	for _, decision := range d.Decisions {
		a.say("%s: line %d: %s", a.configFile, decision.Line, decision.Text)
	}
}

func rehearsalOutcome(tried infer.Rehearsal) string {
	outcome := words.Count(tried.Rows, "row") + " would load"
	if tried.Overlaps {
		outcome += " (some in place of others)"
	}
	if tried.BadRows > 0 {
		outcome += fmt.Sprintf(" and %d would be bad", tried.BadRows)
	}
	if tried.Rejected > 0 {
		outcome += fmt.Sprintf(", with %s rejected", words.Count(tried.Rejected, "file"))
	}
	if tried.Held > 0 {
		outcome += fmt.Sprintf(", with %s held unless accepted", words.Count(tried.Held, "file"))
	}
	return outcome
}

// sayFirstRows gives each column a line, since an export may have a hundred.
func (a *app) sayFirstRows(tried infer.Rehearsal) {
	if len(tried.First) == 0 {
		return
	}
	lines := [][]string{{shortened(tried.First[0].Path), ""}}
	for _, row := range tried.First {
		lines[0] = append(lines[0], fmt.Sprintf("line %d", row.Line))
	}
	for _, c := range tried.Columns {
		line := []string{c.Name, c.Type}
		for _, row := range tried.First {
			line = append(line, shortened(*cmp.Or(row.Values[c.Name], new("∅"))))
		}
		lines = append(lines, line)
	}
	a.sayAligned(lines)
}

// sayAligned prints lines of cells, padded so that the cells line up on a terminal.
func (a *app) sayAligned(lines [][]string) {
	widths := make([]int, len(lines[0]))
	for _, line := range lines {
		for i, text := range line {
			widths[i] = max(widths[i], uniseg.StringWidth(text))
		}
	}
	for _, line := range lines {
		for i, text := range line {
			line[i] += strings.Repeat(" ", widths[i]-uniseg.StringWidth(text))
		}
		a.say("  %s", strings.TrimRight(strings.Join(line, "  "), " "))
	}
}

func shortened(text string) string {
	const most = 26
	if runes := []rune(oneLine(text)); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return oneLine(text)
}
