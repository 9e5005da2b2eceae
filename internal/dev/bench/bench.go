package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// bench is the servers and the state that scenarios share.
type bench struct {
	options
	log io.Writer

	dir      string
	postgres *testrig.Postgres
	minio    *testrig.MinIO
	sshd     *testrig.SSHD // nil until a scenario needs it

	empty      database          // the template with nothing in it
	databases  []database        // the copies not yet dropped
	clones     int               // how many were ever made
	buckets    map[string]string // by the name of their data
	references map[string]digest // by the name of their data
	notes      []string          // printed below the table
}

func (b *bench) start(ctx context.Context) (err error) {
	b.buckets = map[string]string{}
	b.references = map[string]digest{}
	if b.dir, err = os.MkdirTemp("", "orderly-bench-"); err != nil {
		return err
	}
	if b.binary == "" {
		if b.binary, err = build(ctx, b.dir); err != nil {
			return err
		}
	}
	// MinIO's scanner crawls every bucket, on the cores that the timed steps need.
	if b.minio, err = testrig.StartMinIO(ctx, "MINIO_SCANNER_SPEED=slowest"); err != nil {
		return err
	}
	return b.startPostgres(ctx)
}

func (b *bench) startPostgres(ctx context.Context) (err error) {
	settings := map[string]string{"shared_buffers": "1GB", "max_wal_size": "8GB"}
	if b.logSlow >= 0 {
		if err := b.addSlowLog(settings); err != nil {
			return err
		}
	}
	options := testrig.PostgresOptions{BinDir: os.Getenv("ORDERLY_TEST_POSTGRES_BIN"), Settings: settings}
	if b.postgres, err = testrig.StartPostgres(ctx, options); err != nil {
		return err
	}
	address, err := b.postgres.NewDatabase(ctx)
	if err != nil {
		return err
	}
	b.empty, err = parseDatabase(address)
	return err
}

// addSlowLog sends the server's log to a folder that outlasts the run.
func (b *bench) addSlowLog(settings map[string]string) error {
	dir, err := os.MkdirTemp("", "orderly-bench-log-")
	if err != nil {
		return err
	}
	settings["logging_collector"] = "on"
	settings["log_directory"] = dir
	settings["log_filename"] = "postgres.log"
	settings["log_line_prefix"] = "%m [%p] %d "
	settings["log_parameter_max_length"] = "100"
	settings["log_min_duration_statement"] = strconv.Itoa(b.logSlow)
	fmt.Fprintln(b.log, "Slow statements go to", filepath.Join(dir, settings["log_filename"]))
	// Under root the server runs as another account.
	return os.Chmod(dir, os.ModeSticky|0o733)
}

func (b *bench) close() (err error) {
	if b.sshd != nil {
		b.sshd.Close()
	}
	if b.postgres != nil {
		err = b.postgres.Close()
	}
	if b.minio != nil {
		err = errors.Join(err, b.minio.Close())
	}
	return errors.Join(err, os.RemoveAll(b.dir))
}

// scaled applies -scale to a count.
func (b *bench) scaled(n int) int { return max(1, int(math.Round(float64(n)*b.scale))) }

// scaledSpan applies -scale to a number of days or months. Such a number gives a scenario
// its shape, so it shrinks only below a scale of 0.01, where no one reads the times.
func (b *bench) scaledSpan(n int) int { return min(n, b.scaled(100*n)) }

func (b *bench) logf(format string, args ...any) {
	if b.verbose {
		fmt.Fprintf(b.log, format+"\n", args...)
	}
}
