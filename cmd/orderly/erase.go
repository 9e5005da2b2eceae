package main

import (
	"bufio"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/words"
)

func (a *app) eraseCommand() *cobra.Command {
	var options ingest.EraseOptions
	command := &cobra.Command{
		Use:   "erase COLUMN VALUE...",
		Short: "Remove the rows that have a value, for good",
		Long: `Removes the rows that have one of the values in a stored column, from the table and from
all that orderly keeps, and makes a standing rule of each value. It lists the source files
that still have the data. With - as the only value, it reads one from each line of its input.`,
		Example: `  orderly erase email someone@example.com --dry-run
  orderly erase --table orders customer_id 1017 2044
  orderly erase email - < requests.txt`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(command *cobra.Command, args []string) (err error) {
			options.Table = a.table
			options.Column, options.Values = args[0], args[1:]
			if len(args) == 2 && args[1] == "-" {
				if options.Values, err = linesOf(os.Stdin); err != nil {
					return err
				}
			}
			return a.withWorker(command.Context(), func(worker *ingest.Worker) error {
				results, err := worker.Erase(command.Context(), options)
				return a.reportWith(results, err, func(r ingest.Result) { a.summariseErasure(r, options.DryRun) })
			})
		},
	}
	command.Flags().BoolVar(&options.DryRun, "dry-run", false, "show the rows out of each day, and the files that have them, but write nothing")
	command.Flags().BoolVar(&options.IgnoreCase, "ignore-case", false, "also erase the texts that differ only in case, now and later")
	command.Flags().BoolVar(&options.Exact, "exact", false, "leave the texts that differ only in case")
	command.Flags().BoolVar(&options.AllowMassDelete, "allow-mass-delete", false, "go ahead even if over half of the table's rows would go")
	a.attemptsFlag(command)
	return command
}

// linesOf returns the lines that are not blank, without the spaces around them.
func linesOf(input *os.File) (lines []string, err error) {
	scanner := bufio.NewScanner(transform.NewReader(input, unicode.BOMOverride(encoding.UTF8Validator)))
	for scanner.Scan() {
		if line := strings.TrimSpace(scanner.Text()); line != "" {
			lines = append(lines, line)
		}
	}
	if err := scanner.Err(); err != nil {
		return nil, config.Errorf("read the values: %w; give one on each line, in UTF-8", err)
	}
	return lines, nil
}

func (a *app) summariseErasure(r ingest.Result, dryRun bool) {
	verb := "erased"
	if dryRun {
		verb = "would erase"
	}
	if erased := r.Dropped["erased"]; r.Err == nil || erased > 0 {
		clauses := []string{verb + " " + words.Count(erased, "row") + " of the files"}
		if changesRows(r) {
			rows := []string{words.Count(r.RowsDeleted, "row") + " deleted"}
			rows = appendIf(rows, r.RowsInserted, "inserted")
			clauses = append(clauses, strings.Join(rows, ", "))
			clauses = appendDays(clauses, r.Days)
		}
		a.say("%s: %s", tableTitle(r, dryRun), strings.Join(clauses, "; "))
	}
	for _, path := range r.SourceFiles {
		a.say("  still has the data: %s", path)
	}
	r.Dropped = nil // the first line has already counted the erased rows
	a.detail(r)
}
