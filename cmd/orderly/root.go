package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime/debug"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
)

// version is set when a release is built.
var version string

// app has the flags that the commands share, and the state of their output.
type app struct {
	stdout, stderr *os.File

	configFile string
	table      string
	json       bool
	verbose    bool
	attempts   int

	bar     *progressbar.ProgressBar // while one is drawn
	started bool                     // the command line was understood
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "orderly",
		Short: "Keep PostgreSQL tables equal to the order files in S3, MinIO, SFTP or a directory",
		Example: `  orderly init s3://exports/orders/
  orderly sync
  orderly query "select count(*) from orders"`,
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("attempts") && a.attempts < 1 {
				return errors.New("--attempts must be 1 or more")
			}
			a.started = true
			return nil
		},
	}
	flags := root.PersistentFlags()
	flags.StringVarP(&a.configFile, "config", "c", "orderly.yaml", "the configuration `FILE`")
	flags.StringVar(&a.table, "table", "", "work only on the table of this `NAME`; for init, the name to give it")
	flags.BoolVar(&a.json, "json", false, "print results as JSON, one object a line")
	flags.BoolVar(&a.verbose, "verbose", false, "log each batch")
	addGroup(root, "Load files:", a.initCommand(), a.syncCommand(), a.serveCommand(), a.lambdaCommand(), a.extractCommand())
	addGroup(root, "See how things stand:", a.statusCommand(), a.queryCommand(), a.explainCommand(), a.verifyCommand())
	addGroup(root, "Put things right:", a.acceptCommand(), a.undoCommand(), a.reingestCommand())
	addGroup(root, "Take rows out:", a.purgeCommand(), a.eraseCommand())
	return root
}

// addGroup has --help list the commands under a title.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func (a *app) attemptsFlag(command *cobra.Command) {
	command.Flags().IntVar(&a.attempts, "attempts", 0, "try a transient fault `N` times; 1 leaves retrying to a scheduler (default: the retry setting)")
}

// config loads the configuration, with the flags laid over it.
func (a *app) config() (*config.Config, error) {
	cfg, err := config.Load(a.configFile)
	if err != nil {
		return nil, err
	}
	if a.attempts > 0 {
		cfg.Retry.Attempts = a.attempts
	}
	_, err = cfg.Select(a.table)
	return cfg, err
}

func (a *app) logger() *slog.Logger {
	options := &slog.HandlerOptions{}
	if a.verbose {
		options.Level = slog.LevelDebug
	}
	if a.json {
		return slog.New(slog.NewJSONHandler(a.stderr, options))
	}
	return slog.New(slog.NewTextHandler(a.stderr, options))
}

// withWorker calls use with a worker for the configuration.
func (a *app) withWorker(ctx context.Context, use func(*ingest.Worker) error) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	return a.withWorkerOf(ctx, cfg, use)
}

func (a *app) withWorkerOf(ctx context.Context, cfg *config.Config, use func(*ingest.Worker) error) error {
	worker, err := ingest.Open(ctx, config.Seal(cfg), ingest.Options{Logger: a.logger(), Progress: a.progressBar()})
	if err != nil {
		return err
	}
	return closing(use(worker), worker.Close())
}

// withDatabase calls use with the configured database.
func (a *app) withDatabase(ctx context.Context, use func(*config.Config, *pg.DB) error) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	db, err := pg.Open(ctx, cfg)
	if err != nil {
		return err
	}
	return closing(use(cfg, db), db.Close())
}

// closing adds the error of a failed clean-up to the command's own.
func closing(err, closeErr error) error {
	switch {
	case closeErr == nil:
		return err
	case err == nil || errors.Is(err, errAttention):
		return closeErr
	}
	return tableErrors{err, closeErr}
}
