package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestMain(m *testing.M) { testrig.Main(m) }

// folder is where a user runs orderly.
type folder struct {
	t   *testing.T
	dir string
	env []string
}

func newFolder(t *testing.T) *folder {
	t.Helper()
	t.Parallel()
	return &folder{t: t, dir: t.TempDir()}
}

func (f *folder) write(path, content string) {
	f.t.Helper()
	path = filepath.Join(f.dir, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		f.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		f.t.Fatal(err)
	}
}

type output struct{ stdout, stderr string }

// orderly runs the real binary, and expects that exit code.
func (f *folder) orderly(code int, args ...string) output {
	f.t.Helper()
	return f.run(code, testrig.Binary(f.t), args...)
}

func (f *folder) run(code int, program string, args ...string) output {
	f.t.Helper()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(f.t.Context(), program, args...)
	command.Dir, command.Env, command.Stdout, command.Stderr = f.dir, append(os.Environ(), f.env...), &stdout, &stderr
	if err := command.Run(); command.ProcessState.ExitCode() != code {
		f.t.Fatalf("%q: %v, want exit %d\n%s%s", args, err, code, &stdout, &stderr)
	}
	return output{stdout.String(), stderr.String()}
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

var has = testrig.Mentions
