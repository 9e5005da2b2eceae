package main

import (
	"github.com/spf13/cobra"

	"github.com/orderly/orderly/ingest"
)

func (a *app) acceptCommand() *cobra.Command {
	var options ingest.AcceptOptions
	command := &cobra.Command{
		Use:   "accept PATH...",
		Short: "Let held content in for good, and load it",
		Long: `Loads files or deliveries that are held, as they are. That content is never held again;
other content under the same name is judged as usual. A path may be a glob.`,
		Example: `  orderly accept all-2026-03-02.csv --dry-run
  orderly accept --table orders all-2026-03-02.csv`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			options.Table = a.table
			options.Paths = paths
			return a.withWorker(command.Context(), func(worker *ingest.Worker) error {
				results, err := worker.Accept(command.Context(), options)
				return a.report(results, err, options.DryRun)
			})
		},
	}
	command.Flags().BoolVar(&options.DryRun, "dry-run", false, "show the rows in and out of each day, but accept and write nothing")
	a.attemptsFlag(command)
	return command
}
