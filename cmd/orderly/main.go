// Command orderly keeps PostgreSQL tables equal to the order files in an S3
// bucket, a MinIO bucket or a directory.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	tuneCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	a := &app{stdout: os.Stdout, stderr: os.Stderr}
	command, err := a.root().ExecuteContextC(ctx)
	a.clearBar()
	if err != nil && !a.started {
		err = usage(fmt.Errorf("%w\nSee `%s --help`", err, command.CommandPath()))
	}
	if err != nil && !errors.Is(err, errAttention) {
		fmt.Fprintln(a.stderr, "orderly:", printable(err.Error()))
	}
	os.Exit(exitCode(err))
}
