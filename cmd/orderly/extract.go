package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/words"
)

func (a *app) extractCommand() *cobra.Command {
	var options ingest.ExtractOptions
	command := &cobra.Command{
		Use:   "extract",
		Short: "Export the changed rows of a live PostgreSQL table into the source",
		Long: `Writes the rows that changed since the last extract to a Parquet file in the
source, for sync to load. It works on the tables that have an extract setting.

A table without a key and a timestamp as its version needs --full. All its rows
then go to one file, which each extract overwrites. That is how the history of
an existing table comes in.`,
		Example: `  orderly extract && orderly sync
  orderly extract --full --table orders`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			options.Table = a.table
			return a.withWorker(command.Context(), func(worker *ingest.Worker) error {
				return a.reportExtractions(worker.Extract(command.Context(), options))
			})
		},
	}
	command.Flags().BoolVar(&options.Full, "full", false, "export every row, whatever the watermark")
	a.attemptsFlag(command)
	return command
}

func (a *app) reportExtractions(extractions []ingest.Extraction, err error) error {
	var end outcomes
	for _, e := range extractions {
		end.add(e.Table, e.Status, e.Err)
		if !a.json {
			a.summariseExtraction(e)
		} else if err := printJSON(a, e); err != nil {
			return err
		}
	}
	return end.commandError(err)
}

func (a *app) summariseExtraction(e ingest.Extraction) {
	switch {
	case e.File != "" && e.Watermark == "":
		a.say("%s: wrote %s to %s", e.Table, words.Count(e.Rows, "row"), e.File)
	case e.File != "":
		a.say("%s: wrote %s to %s; watermark %s", e.Table, words.Count(e.Rows, "row"), e.File, e.Watermark)
	case e.Err == nil:
		a.say("%s: no rows changed; watermark %s", e.Table, cmp.Or(e.Watermark, "not set"))
	}
	for _, warning := range e.Warnings {
		a.say("  warning: %s", warning)
	}
}
