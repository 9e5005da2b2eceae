package main

import (
	"github.com/spf13/cobra"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/config"
)

func (a *app) purgeCommand() *cobra.Command {
	var options ingest.PurgeOptions
	command := &cobra.Command{
		Use:   "purge [GLOB...]",
		Short: "Remove the rows of files that are gone from the source",
		Example: `  orderly purge uploaded-by-mistake.csv
  orderly purge '2019/**' --dry-run
  orderly purge last30.csv --etag 9b2cf535f27731c974343645a3985328
  orderly purge --unused`,
		RunE: func(command *cobra.Command, globs []string) error {
			options.Table = a.table
			options.Globs = globs
			if command.Flags().Changed("etag") && options.ETag == "" {
				return config.Errorf("give the ETag of the content to purge, as `orderly explain` shows it")
			}
			return a.withWorker(command.Context(), func(worker *ingest.Worker) error {
				results, err := worker.Purge(command.Context(), options)
				return a.report(results, err, options.DryRun)
			})
		},
	}
	command.Flags().BoolVar(&options.DryRun, "dry-run", false, "show the rows in and out of each day, but write nothing")
	command.Flags().BoolVar(&options.Unused, "unused", false, "in place of globs, every file that is gone and whose removal changes no row of the table")
	command.Flags().StringVar(&options.ETag, "etag", "", "only the content with this `ETAG`, such as a former one under on_overwrite: accumulate")
	a.attemptsFlag(command)
	return command
}
