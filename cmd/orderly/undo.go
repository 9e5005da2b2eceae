package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/config"
)

func (a *app) undoCommand() *cobra.Command {
	var options ingest.UndoOptions
	command := &cobra.Command{
		Use:   "undo [RUN]",
		Short: "Take a load back, and put back what it replaced",
		Long: `Takes out the content that a run loaded, and puts back what that replaced. It reads no file.
That content is then held, until it changes or is accepted. sync prints the number of its run.`,
		Example: `  orderly undo 42 --dry-run
  orderly undo 42
  orderly undo --path orders-2026-03-02.csv`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, runs []string) (err error) {
			options.Table = a.table
			if len(runs) > 0 {
				if options.Run, err = strconv.ParseInt(runs[0], 10, 64); err != nil || options.Run < 1 {
					return config.Errorf("%q is not the number of a run: to undo a file's last load, use --path", runs[0])
				}
			}
			return a.withWorker(command.Context(), func(worker *ingest.Worker) error {
				results, err := worker.Undo(command.Context(), options)
				return a.report(results, err, options.DryRun)
			})
		},
	}
	command.Flags().StringVar(&options.Path, "path", "", "in place of a run, the last load of this file or delivery, by its `PATH`")
	command.Flags().BoolVar(&options.DryRun, "dry-run", false, "show the rows in and out of each day, but write nothing")
	a.attemptsFlag(command)
	return command
}
