package main

import (
	"github.com/spf13/cobra"

	"github.com/orderly/orderly/ingest"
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
			options.Table = a.table
			options.Paths = paths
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
