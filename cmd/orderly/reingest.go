package main

import (
	"github.com/spf13/cobra"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/config"
)

func (a *app) reingestCommand() *cobra.Command {
	var options ingest.ReingestOptions
	var since string
	command := &cobra.Command{
		Use:   "reingest [GLOB...]",
		Short: "Clear manifest entries and load those files again",
		Example: `  orderly reingest '2026/03/*.csv'
  orderly reingest --since 3d
  orderly reingest --from 2026-03-01 --to 2026-03-31
  orderly reingest --rebuild
  orderly reingest --rebuild --keep-missing`,
		RunE: func(command *cobra.Command, globs []string) (err error) {
			options.Table = a.table
			options.Globs = globs
			if since != "" {
				if options.Since, err = config.ParseDuration(since); err != nil {
					return config.Errorf("--since: %w", err)
				}
			}
			return a.withWorker(command.Context(), func(worker *ingest.Worker) error {
				results, err := worker.Reingest(command.Context(), options)
				return a.report(results, err, false)
			})
		},
	}
	flags := command.Flags()
	flags.BoolVar(&options.All, "all", false, "every file")
	flags.BoolVar(&options.Rebuild, "rebuild", false, "build the table anew, after a change to its key, day, timezone or types")
	flags.BoolVar(&options.KeepMissing, "keep-missing", false, "with --rebuild, carry the stored rows of missing and rejected files into the new settings")
	flags.StringVar(&options.From, "from", "", "the files that feed this `DAY` or a later one")
	flags.StringVar(&options.To, "to", "", "the files that feed this `DAY` or an earlier one")
	flags.StringVar(&since, "since", "", "the files that feed the days of the last `DURATION`, such as 3d")
	a.attemptsFlag(command)
	return command
}
