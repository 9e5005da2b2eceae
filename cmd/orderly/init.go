package main

import (
	"github.com/spf13/cobra"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/scaffold"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init SOURCE",
		Short: "Sample the files in a source and write an orderly.yaml that loads them",
		Example: `  orderly init ./exports
  orderly init s3://exports/orders/`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			const table = "orders"
			if a.table != "" && a.table != table {
				return config.Errorf("init names the table %s: rename it in the file afterwards", table)
			}
			doubts, err := scaffold.Write(command.Context(), a.configFile, args[0])
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(a, struct {
					File   string   `json:"file"`
					Table  string   `json:"table"`
					Doubts []string `json:"doubts"`
				}{a.configFile, table, append([]string{}, doubts...)})
			}
			a.say("wrote %s; read it, then run `orderly sync`", a.configFile)
			for _, doubt := range doubts {
				a.say("  check: %s", doubt)
			}
			return nil
		},
	}
}
