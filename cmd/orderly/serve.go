package main

import (
	"github.com/spf13/cobra"

	"github.com/orderly/orderly/internal/serve"
)

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Load files as they are uploaded, sweep on schedule, and show how it goes",
		Long: `Runs until it is stopped. It sweeps at the start and on each table's schedule,
and loads the files that bucket notifications name: by POST /events, from SQS,
or from MinIO's stream. It serves a status page at /, and /metrics, /healthz
and /readyz. Any number of replicas may share a database.

Its settings are under "serve" in the configuration.`,
		Example: `  orderly serve
  orderly serve --table orders --json    # one table, with logs as JSON`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			cfg, err := a.config()
			if err != nil {
				return err
			}
			if cfg.Tables, err = cfg.Select(a.table); err != nil {
				return err
			}
			return serve.Run(command.Context(), cfg, a.logger())
		},
	}
}
