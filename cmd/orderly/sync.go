package main

import (
	"github.com/spf13/cobra"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/config"
)

func (a *app) syncCommand() *cobra.Command {
	var options ingest.SyncOptions
	command := &cobra.Command{
		Use:   "sync [PATH...]",
		Short: "Load the files that are new or changed",
		Long: `Lists each table's source, and loads the files that are new or changed.
With paths, relative to the source, it looks only at those, or at their deliveries.
In a table with sources, a path starts with the name of its source.`,
		Example: `  orderly sync
  orderly sync --dry-run
  orderly sync --table orders 2026/03/orders-2026-03-01.csv`,
		RunE: func(command *cobra.Command, paths []string) error {
			options.Table, options.Paths = a.table, paths
			return a.withWorker(command.Context(), func(worker *ingest.Worker) error {
				results, err := worker.Sync(command.Context(), options)
				return a.report(results, err, options.DryRun)
			})
		},
	}
	flags := command.Flags()
	flags.BoolVar(&options.DryRun, "dry-run", false, "show the files, and the rows in and out of each day, but write nothing")
	flags.BoolVar(&options.Atomic, "atomic", false, "load all of a table's files or, if any is rejected or held, none; tables with a deferrable foreign key between them load together")
	flags.BoolVar(&options.AllowMassDelete, "allow-mass-delete", false, "accept what is held because it shrinks, let months retire, or give up the expired files of a dropped table, in one table")
	flags.BoolVar(&options.AcceptSource, "accept-source", false, "confirm that a changed source holds the same files")
	flags.BoolVar(&options.AcceptMirror, "accept-mirror", false, "take over a mirror that another table or database has written")
	a.attemptsFlag(command)
	return command
}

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
			options.Table, options.Globs = a.table, globs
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
			if options.Table, options.Globs = a.table, globs; command.Flags().Changed("etag") && options.ETag == "" {
				return config.Errorf("give the ETag of the content to purge, as `orderly explain` shows it")
			}
			return a.withWorker(command.Context(), func(worker *ingest.Worker) error {
				results, err := worker.PurgeWith(command.Context(), options)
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
