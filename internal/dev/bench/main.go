// Command bench times the orderly command against baselines, on a PostgreSQL
// and a MinIO of its own, and prints the ratios as a Markdown table. It fails
// if any run leaves the wrong rows, but not if a target is missed.
//
//	go run ./internal/dev/bench -only backfill -scale 0.1 -v
//
// It needs minio on PATH. To add a scenario, write it in a new file and list it in scenario.go.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

type options struct {
	only    string
	rounds  int // 0 leaves it to each scenario
	scale   float64
	verbose bool
	soak    bool
	binary  string
	logSlow int // milliseconds; negative for no log
}

func main() {
	meterIfAsked()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, parseFlags(), os.Stdout, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseFlags() (o options) {
	flag.StringVar(&o.only, "only", "", "run the scenarios whose name matches this `regexp`: "+names(scenarios))
	flag.IntVar(&o.rounds, "rounds", 0, fmt.Sprintf("rounds of each scenario (default %d, and more for short ones)", defaultRounds))
	flag.Float64Var(&o.scale, "scale", 1, "multiply the amount of data by this `factor`")
	flag.BoolVar(&o.verbose, "v", false, "log each round's times, and orderly's CPU time and memory")
	flag.StringVar(&o.binary, "binary", "", "time the orderly at this `path` instead of building one")
	flag.IntVar(&o.logSlow, "log-slow", -1, "have PostgreSQL log statements slower than this many `milliseconds` to a file")
	flag.BoolVar(&o.soak, "soak", false, "add the scenario soak, which takes 10 minutes")
	flag.Parse()
	return o
}

// run prints each row as soon as it is known, so that a late failure loses nothing.
func run(ctx context.Context, o options, out, log io.Writer) (err error) {
	if o.scale <= 0 || o.rounds < 0 {
		return errors.New("-scale and -rounds must be positive")
	}
	chosen, err := o.chosen()
	if err != nil {
		return err
	}
	b := &bench{options: o, log: log}
	defer func() { err = errors.Join(err, b.close()) }()
	if err := b.start(ctx); err != nil {
		return err
	}
	if err := b.printHeading(ctx, out); err != nil {
		return err
	}
	for _, s := range chosen {
		r, err := b.play(ctx, s)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		printRow(out, s, r)
	}
	b.printNotes(out)
	return nil
}
