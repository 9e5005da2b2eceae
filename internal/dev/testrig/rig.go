// Package testrig runs real PostgreSQL and S3 servers for tests and benchmarks.
//
// A package's tests share one server of each kind, started on first use,
// and each test gets a Database and a Bucket of its own. The package needs
//
//	func TestMain(m *testing.M) { testrig.Main(m) }
//
// Tests that restart or reconfigure a server use StartPostgres and StartMinIO instead.
package testrig

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
)

// shared is what the tests of one binary have in common.
var shared struct {
	proxy *proxy // nil outside Main

	mu      sync.Mutex
	closers []func() error
}

// Main runs the tests, stops the shared servers and exits.
// It first points the standard AWS settings at the rig, for this process and its children.
func Main(m *testing.M) {
	shared.proxy = &proxy{}
	front := httptest.NewServer(shared.proxy)
	if err := replaceAWSSettings(awsSettings(front.URL)); err != nil {
		fmt.Fprintln(os.Stderr, "testrig:", err)
		os.Exit(1)
	}
	code := m.Run()
	if err := closeShared(); err != nil {
		fmt.Fprintln(os.Stderr, "testrig:", err)
		code = max(code, 1)
	}
	os.Exit(code)
}

func replaceAWSSettings(settings []string) (err error) {
	for _, inherited := range os.Environ() {
		if name, _, _ := strings.Cut(inherited, "="); strings.HasPrefix(name, "AWS_") {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

func closeAtExit(closer func() error) {
	shared.mu.Lock()
	defer shared.mu.Unlock()
	shared.closers = append(shared.closers, closer)
}

func closeShared() (err error) {
	shared.mu.Lock()
	defer shared.mu.Unlock()
	for _, closer := range slices.Backward(shared.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

// use returns something shared, which get makes on first use.
func use[T any](t testing.TB, get func() (T, error)) T {
	t.Helper()
	if shared.proxy == nil {
		t.Fatal("testrig: this package needs func TestMain(m *testing.M) { testrig.Main(m) }")
	}
	thing, err := get()
	if err != nil {
		t.Fatalf("testrig: %v", err)
	}
	return thing
}

// RequireProgram returns the path of a program, or skips the test if it is not on PATH.
func RequireProgram(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("needs %s, which is not on PATH", name)
	}
	return path
}

// SkipIfShort skips a slow test under -short. A helper that makes all its
// tests slow may name a few that run even so.
func SkipIfShort(t testing.TB, except ...string) {
	t.Helper()
	test, _, _ := strings.Cut(t.Name(), "/")
	if testing.Short() && !slices.Contains(except, test) {
		t.Skip("too slow for -short")
	}
}

// RequireMinIO skips a test for which the in-process stand-in for S3 will not do.
func RequireMinIO(t testing.TB) {
	t.Helper()
	RequireProgram(t, "minio")
}
