package faults

import (
	"bytes"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/dev/testrig"
)

const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitAttention   = 3
	exitTemporary   = 75
	exitInterrupted = 130

	// persist makes a run outlast any fault that ends, however slow the machine.
	persist = "--attempts=100000"
)

// process is one run of orderly, with a wire of its own.
type process struct {
	t       *testing.T
	cmd     *exec.Cmd
	wire    *wire
	secrets []string
	stdout  bytes.Buffer
	stderr  testrig.Transcript
	exited  chan struct{}
}

// start begins a sync that stops at the statements that stopAt picks, if it is not nil.
func (w *world) start(stopAt point, args ...string) *process {
	return w.startCommand("sync", stopAt, args...)
}

func (w *world) startCommand(command string, stopAt point, args ...string) *process {
	p := &process{t: w.t, wire: newWire(w.t, w.workerURL, stopAt), exited: make(chan struct{})}
	p.secrets = []string{w.secretKey, passwordOf(w.t, w.workerURL)}
	p.cmd = exec.CommandContext(w.t.Context(), testrig.Binary(w.t), slices.Concat([]string{command, "--json", "--verbose"}, args)...)
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = w.dir, &p.stdout, &p.stderr
	p.cmd.Env = append(os.Environ(),
		"DATABASE_URL="+p.wire.url, "AWS_SECRET_ACCESS_KEY="+w.secretKey, "ORDERLY_STALL_TIMEOUT="+w.patience.String())
	must(w.t, p.cmd.Start())
	go p.reap()
	return p
}

func (p *process) reap() {
	_ = p.cmd.Wait() // finish reads the exit status
	close(p.exited)
}

func (w *world) sync(args ...string) outcome {
	w.t.Helper()
	return w.start(nil, args...).finish()
}

func passwordOf(t *testing.T, database string) string {
	address, err := url.Parse(database)
	must(t, err)
	password, _ := address.User.Password()
	return password
}

// next returns the statement that the process has stopped at, or nil if it ended instead.
func (p *process) next() *statement {
	select {
	case s := <-p.wire.stops:
		return s
	case <-p.exited:
		return nil
	}
}

// stopped is next for a process that has to get there.
func (p *process) stopped() *statement {
	p.t.Helper()
	s := p.next()
	if s == nil {
		p.t.Fatalf("the run ended before the statement it was to stop at\n%s", &p.stderr)
	}
	return s
}

// await returns once happened is true, which it must be before the process ends.
func (p *process) await(what string, happened func() bool) {
	p.t.Helper()
	for !happened() {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-p.exited:
			if !happened() {
				p.t.Fatalf("the run ended before %s\n%s", what, &p.stderr)
			}
		}
	}
}

func (p *process) hasEnded() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) awaitLog(text string) {
	p.t.Helper()
	p.await("it logged "+text, func() bool { return strings.Contains(p.stderr.String(), text) })
}

// signal returns when the process has ended.
func (p *process) signal(signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal) // fails only if it has ended already
	<-p.exited
}

func (p *process) kill() { p.signal(syscall.SIGKILL) }

// finish waits for the process and its connections to end. No run may print a secret.
func (p *process) finish() outcome {
	p.t.Helper()
	for s := p.next(); s != nil; s = p.next() {
		s.pass()
	}
	p.wire.drain()
	state := p.cmd.ProcessState
	o := outcome{
		t: p.t, code: state.ExitCode(), killed: state.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL,
		output: p.stdout.String() + p.stderr.String(), statements: int(p.wire.statements.Load()),
	}
	if slices.ContainsFunc(p.secrets, func(secret string) bool { return strings.Contains(o.output, secret) }) {
		p.t.Fatal("the run printed a secret")
	}
	if p.stdout.Len() > 0 && !o.killed {
		must(p.t, json.NewDecoder(bytes.NewReader(p.stdout.Bytes())).Decode(&o.Result))
	}
	return o
}

// outcome is how a process ended.
type outcome struct {
	ingest.Result
	t          *testing.T
	code       int
	killed     bool
	output     string
	statements int
}

func (o outcome) cutShort() bool { return o.killed || o.code == exitInterrupted }

func (o outcome) wantExit(code int) outcome {
	o.t.Helper()
	if o.code != code {
		o.t.Fatalf("exit %d, want %d\n%s", o.code, code, o.output)
	}
	return o
}

func (o outcome) wantOutput(text string) outcome {
	o.t.Helper()
	if !strings.Contains(o.output, text) {
		o.t.Fatalf("the output does not say %q\n%s", text, o.output)
	}
	return o
}

func (o outcome) wantRetries(want int) outcome {
	o.t.Helper()
	if got := strings.Count(o.output, `"msg":"retrying"`); got != want {
		o.t.Fatalf("%d retries, want %d\n%s", got, want, o.output)
	}
	return o
}
