package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
)

// patience bounds every wait for a server, so that a lost event fails the run.
const patience = 5 * time.Minute

// server is a running `orderly serve`.
type server struct {
	url    string
	bucket string    // empty at the start
	conn   *pgx.Conn // to its database
}

type serveOptions struct {
	listen     bool   // the setting minio_listen
	moreTables string // the settings of tables beside orders, whose first sweeps are not waited for
}

// serving starts a server on a new bucket, calls use once its first sweep is over, and stops it.
func (b *bench) serving(ctx context.Context, db database, o serveOptions, use func(server) error) (err error) {
	var s server
	if s.bucket, err = b.minio.CreateBucket(ctx); err != nil {
		return err
	}
	config := filepath.Join(b.dir, "serve.yaml")
	settings := bucketJob(s.bucket, orderedKeys).config(db)
	settings = fmt.Appendf(settings, "%sserve: {listen: \"127.0.0.1:0\", minio_listen: %t}\n", o.moreTables, o.listen)
	if err := os.WriteFile(config, settings, 0o600); err != nil {
		return err
	}

	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := interruptible(running, b.binary, []string{"serve", "--json", "-c", config})
	cmd.Env = b.environment()
	log, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() {
		stop()
		if failure := cmd.Wait(); !cmd.ProcessState.Success() {
			err = errors.Join(err, fmt.Errorf("orderly serve: %w", failure))
		}
	}()
	giveUp := time.AfterFunc(patience, stop)
	if s.url, err = awaitStart(log, o.listen); err != nil {
		return err
	}
	giveUp.Stop()
	go func() { _, _ = io.Copy(io.Discard, log) }() // a full pipe would stop the server
	return connected(ctx, db.url(), func(conn *pgx.Conn) error {
		s.conn = conn
		return use(s)
	})
}

// awaitStart reads the log until the server is idle, and returns its address.
func awaitStart(log io.Reader, awaitsListener bool) (url string, err error) {
	lines := bufio.NewScanner(log)
	var last string
	for lines.Scan() {
		last = lines.Text()
		var entry struct{ Msg, URL string }
		_ = json.Unmarshal(lines.Bytes(), &entry) // a server that fails ends with a line that is not JSON
		switch {
		case entry.Msg == "serving":
			url = entry.URL
		case entry.Msg == "listening to MinIO":
			awaitsListener = false
		case entry.Msg == "run ended" && !awaitsListener:
			return url, nil
		}
	}
	return "", fmt.Errorf("the server did not start: %s", last)
}
