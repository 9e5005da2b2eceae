package testrig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const command = "github.com/orderly/orderly/cmd/orderly"

// packageDir is where the test binary started. It lies in the module, wherever a test moves to later.
var packageDir, _ = filepath.Abs(".")

// Binary returns the path of the orderly command, built without the race detector.
func Binary(t testing.TB) string {
	t.Helper()
	return use(t, sharedBinary)
}

var sharedBinary = sync.OnceValues(func() (string, error) {
	path, err := programPath("binary", "orderly")
	if err != nil {
		return "", err
	}
	// Go keeps a linked program in its cache only for `go run`, so cp stands in for running it.
	if _, err := runGo("run", "-race=false", "-buildvcs=false", "-exec", "cp", command, path); err != nil {
		return "", err
	}
	return path, dependOnSources()
})

// FastTests returns the path of the package's own tests, built without the race
// detector, under which work on large input takes ten times as long.
func FastTests(t testing.TB) string {
	t.Helper()
	return use(t, sharedTests)
}

var sharedTests = sync.OnceValues(func() (string, error) {
	if !raceDetector {
		return os.Executable()
	}
	path, err := programPath("tests", "tests")
	if err != nil {
		return "", err
	}
	_, err = runGo("test", "-c", "-race=false", "-vet=off", "-buildvcs=false", "-o", path, ".")
	return path, err
})

// programPath returns a place for a program that is built for the tests. It is removed when they end.
func programPath(purpose, name string) (string, error) {
	scratch, err := newScratch(purpose)
	if err != nil {
		return "", err
	}
	closeAtExit(scratch.close)
	return filepath.Join(scratch.dir, name), nil
}

// dependOnSources reads the command's source folders. Go reuses a test's result until something
// that the test process itself read changes, and would otherwise miss a change to the command.
func dependOnSources() error {
	dirs, err := runGo("list", "-deps", "-buildvcs=false", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", command)
	if err != nil {
		return err
	}
	justVisit := func(_ string, _ os.DirEntry, err error) error { return err }
	for dir := range strings.Lines(dirs) {
		if err := filepath.WalkDir(strings.TrimSpace(dir), justVisit); err != nil {
			return err
		}
	}
	return nil
}

func runGo(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir = packageDir
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, &stderr)
	}
	return string(output), nil
}
