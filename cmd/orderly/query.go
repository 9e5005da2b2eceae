package main

import (
	"github.com/spf13/cobra"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/pg/query"
)

func (a *app) queryCommand() *cobra.Command {
	var asCSV bool
	command := &cobra.Command{
		Use:   "query SQL",
		Short: "Run SQL on the configured database, the embedded one too",
		Example: `  orderly query "select _day, sum(amount) from orders group by 1 order by 1"
  orderly query --csv "select * from orderly.dead_letters" > bad-rows.csv`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			format := query.Table(a.stdout, oneLine)
			switch {
			case asCSV && a.json:
				return config.Errorf("choose one of --csv and --json")
			case asCSV:
				format = query.CSV(a.stdout)
			case a.json:
				format = query.JSON(a.stdout)
			}
			return a.withDatabase(command.Context(), func(_ *config.Config, db *pg.DB) error {
				return query.Run(command.Context(), db, args[0], format)
			})
		},
	}
	command.Flags().BoolVar(&asCSV, "csv", false, "print the rows as CSV")
	return command
}
