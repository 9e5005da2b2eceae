package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const configTemplate = `database: %q
tables:
  orders:
    %s
    columns:
      order_id: %s
      customer_id: bigint
      status: text
      amount: {type: "numeric(12,2)", from: %s}
      currency: text
      quantity: integer
      order_date: date
      updated_at: timestamptz%s
    checks:
      amount_ok: amount >= 0
      quantity_ok: quantity > 0
`

func build(ctx context.Context, dir string) (string, error) {
	path := filepath.Join(dir, "orderly")
	cmd := exec.CommandContext(ctx, "go", "build", "-race=false", "-buildvcs=false", "-o", path, "github.com/orderly/orderly/cmd/orderly")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build orderly: %w\n%s", err, output)
	}
	return path, nil
}

// job is the configuration and the command line of one run of orderly.
type job struct {
	source     string
	key        keyType
	keyless    bool
	undated    bool
	folders    []string // of source, each of which is one of `sources`
	amountFrom string   // if not a field of that name
	columns    string   // further lines under `columns`, each after its line break
	settings   []string // further lines of the table's configuration
	flags      []string // and arguments of the command
	env        []string // overrides the settings that lead to MinIO
	exit       int      // the status that the command must end with
}

func (j job) config(db database) []byte {
	config := fmt.Appendf(nil, configTemplate, db.url(), j.sources(), j.key, cmp.Or(j.amountFrom, "amount"), j.columns)
	if !j.undated {
		config = append(config, "    day: order_date\n"...)
	}
	if !j.keyless {
		config = append(config, "    key: [order_id]\n    version: updated_at\n"...)
	}
	for _, setting := range j.settings {
		config = fmt.Appendf(config, "    %s\n", setting)
	}
	return config
}

func (j job) sources() string {
	if j.folders == nil {
		return fmt.Sprintf("source: %q", j.source)
	}
	setting := "sources:"
	for _, folder := range j.folders {
		setting += fmt.Sprintf("\n      %s: {source: %q}", folder, j.source+folder)
	}
	return setting
}

func bucketJob(bucket string, key keyType) job { return job{source: "s3://" + bucket + "/", key: key} }

// syncReport is the part of `orderly sync --json` that scenarios check.
type syncReport struct {
	syncCounts
	Run     int64    `json:"run"`
	Retired []string `json:"retired"`
}

type syncCounts struct {
	FilesListed int `json:"files_listed"`
	FilesLoaded int `json:"files_loaded"`
	RowsRead    int `json:"rows_read"`
}

// syncing is a timed sync that must load so many files.
func (b *bench) syncing(j job, files int) task {
	return func(ctx context.Context, db database) (usage, error) {
		used, report, err := b.sync(ctx, db, j)
		if err == nil && report.FilesLoaded != files {
			err = fmt.Errorf("%d files were loaded, not %d", report.FilesLoaded, files)
		}
		return used, err
	}
}

// sync times the whole process, from its start to its exit.
func (b *bench) sync(ctx context.Context, db database, j job) (used usage, report syncReport, err error) {
	return b.command(ctx, db, j, "sync")
}

// command runs one of orderly's commands for a job, and reads the JSON that it prints.
func (b *bench) command(ctx context.Context, db database, j job, name string) (used usage, report syncReport, err error) {
	config := filepath.Join(b.dir, "orderly.yaml")
	if err := os.WriteFile(config, j.config(db), 0o600); err != nil {
		return used, report, err
	}
	if err := b.settle(ctx); err != nil {
		return used, report, err
	}
	command := append([]string{b.binary, name, "--json", "-c", config}, j.flags...)
	result, err := metered(ctx, command, append(b.environment(), j.env...), j.exit)
	if err != nil {
		return used, report, fmt.Errorf("orderly %s: %w", name, err)
	}
	err = json.Unmarshal(result.Output, &report)
	return result.Usage, report, err
}

// environment lets a child reach no store but the benchmark's own.
func (b *bench) environment() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "AWS_") })
	return append(inherited, b.minio.Env()...)
}

// running is a timed command that must succeed.
func (b *bench) running(j job, name string, flags ...string) task {
	j.flags = flags
	return func(ctx context.Context, db database) (usage, error) {
		used, _, err := b.command(ctx, db, j, name)
		return used, err
	}
}
