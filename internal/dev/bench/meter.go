package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

// meterVariable makes this program a meter for the command in its arguments.
const meterVariable = "ORDERLY_BENCH_METER"

// reading is what the meter prints of a command.
type reading struct {
	Usage  usage
	Exit   int
	Output []byte
}

// metered runs a command from a fresh copy of this program. Linux starts a
// child's peak resident size at its parent's, and this process has had whole
// data sets in memory. The copy is smaller than anything it measures.
// The command must exit with wantExit.
func metered(ctx context.Context, command, env []string, wantExit int) (r reading, err error) {
	self, err := os.Executable()
	if err != nil {
		return r, err
	}
	var stderr bytes.Buffer
	cmd := interruptible(ctx, self, command)
	// Built with the race detector, the copy would otherwise linger for a second.
	cmd.Env = append([]string{meterVariable + "=1", "GORACE=atexit_sleep_ms=0"}, env...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return r, fmt.Errorf("%w\n%s", err, &stderr)
	}
	if err := json.Unmarshal(output, &r); err != nil {
		return r, err
	}
	if r.Exit != wantExit {
		return r, fmt.Errorf("exit status %d, not %d\n%s%s", r.Exit, wantExit, &stderr, r.Output)
	}
	return r, nil
}

// meterIfAsked does not return in a process that metered started.
func meterIfAsked() {
	if os.Getenv(meterVariable) == "" {
		return
	}
	if err := meter(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func meter(program string, args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cmd := interruptible(ctx, program, args)
	cmd.Stderr = os.Stderr
	began := time.Now()
	output, err := cmd.Output()
	wall := time.Since(began)
	state := cmd.ProcessState
	if state == nil || !state.Exited() {
		return fmt.Errorf("%s%w", output, err)
	}
	used := usage{Wall: wall, CPU: state.UserTime() + state.SystemTime(), Resident: peakResident(state)}
	return json.NewEncoder(os.Stdout).Encode(reading{used, state.ExitCode(), output})
}

// interruptible returns a command that the end of ctx interrupts instead of killing, so that a meter can pass the signal on.
func interruptible(ctx context.Context, program string, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

// peakResident is in bytes. macOS reports bytes, and Linux KiB.
func peakResident(state *os.ProcessState) int64 {
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak * 1024
}
