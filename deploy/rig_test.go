// The tests of this folder run its recipes, as far as that takes no container engine or cloud.
package deploy

import (
	"bufio"
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestMain(m *testing.M) { testrig.Main(m) }

var must = testrig.Must

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

// write returns the path of the file, which it puts in dir.
func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// run returns the standard output of a program, which must succeed.
func run(t *testing.T, env []string, argv ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", argv[0], err, stdout, &stderr)
	}
	return string(stdout)
}

// serve runs `orderly serve` until the test ends, and returns its URL.
func serve(t *testing.T, env []string, config string) string {
	t.Helper()
	cmd := exec.Command(testrig.Binary(t), "serve", "--json", "-c", config)
	cmd.Env = append(os.Environ(), env...)
	stderr, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())

	urls := make(chan string, 1)
	go func() {
		defer close(urls)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			t.Log(lines.Text())
			var entry struct{ Msg, URL string }
			if json.Unmarshal(lines.Bytes(), &entry) == nil && entry.Msg == "serving" {
				urls <- entry.URL
			}
		}
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // fails only if it has exited already
		<-urls
		_ = cmd.Wait()
	})
	url, ok := <-urls
	if !ok {
		t.Fatal("the worker exited")
	}
	return url
}

// await polls for what another process is bound to do. The deadline only ends a broken test.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
