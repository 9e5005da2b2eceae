package objstore

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestLinksOverSFTPAreFollowedAndCannotLoop(t *testing.T) {
	f, _, root := newRemote(t)
	f.write("a/1.csv", "1")
	f.write("b/2.csv", "2")
	for link, target := range map[string]string{"a/up": "..", "a/to-b": "../b", "b/to-a": "../a", "self": "self", "broken": "nowhere", "3.csv": "a/1.csv"} {
		must(t, os.Symlink(target, filepath.Join(root, link)))
	}
	equal(t, []string{"3.csv", "a/1.csv", "a/to-b/2.csv", "b/2.csv", "b/to-a/1.csv"}, f.paths(t))
	equal(t, "1", f.content(t, f.objects(t)[0]))
}

func TestFileThatChangesWhileItIsReadOverSFTPGivesNoMix(t *testing.T) {
	changes := map[string]func(f fixture, name string){
		"overwritten": func(f fixture, _ string) { f.write("big", strings.Repeat("b", 5*pieceBytes)) },
		"grown":       func(_ fixture, name string) { must(t, os.Truncate(name, 6*pieceBytes)) },
		"shortened":   func(_ fixture, name string) { must(t, os.Truncate(name, 3*pieceBytes)) },
		"replaced": func(f fixture, name string) {
			f.write("new", "b")
			must(t, os.Rename(filepath.Join(filepath.Dir(name), "new"), name))
		},
	}
	f, _, root := newRemote(t)
	for how, change := range changes {
		f.write("big", strings.Repeat("a", 5*pieceBytes))
		obj := f.stat(t, "big")
		body, err := f.Read(t.Context(), obj, 0, obj.Size)
		must(t, err)
		_, err = io.ReadFull(body, make([]byte, 10))
		must(t, err)
		change(f, filepath.Join(root, "big"))
		rest, err := io.ReadAll(body)
		wantIs(t, err, ErrChanged)
		equal(t, how, how+strings.Trim(string(rest), "a"))
		must(t, body.Close())
	}
}

// The cuts fall in the login, in a listing and in a download.
func TestCutSFTPConnectionIsAPassingFaultAndNeverAnEnd(t *testing.T) {
	f, server, _ := newRemote(t)
	const files = 400
	for i := range files {
		f.write(fmt.Sprintf("%d/%04d.csv", i%2, i), "")
	}
	content := strings.Repeat(rand.Text(), 10_000)
	f.write("big", content)
	work := func() (got string, err error) {
		var listed int
		var last Object
		err = f.List(t.Context(), admitAll, func(obj Object) error {
			listed, last = listed+1, obj
			return nil
		})
		if err == nil {
			equal(t, files+1, listed)
			got, err = f.readRange(t.Context(), last, 0, last.Size)
		}
		return got, err
	}
	for _, bytes := range []int64{10, 1_500, 2_300, 2_700, 3_500, 10_000, 25_000, 45_000, 100_000, 250_000} {
		server.CutAfter.Store(bytes)
		_, err := work()
		wantTransient(t, err, "cut")
	}
	server.CutAfter.Store(0)
	got, err := work()
	must(t, err)
	equal(t, md5Of(content), md5Of(got))
}

func TestSilentSFTPServerIsAPassingFault(t *testing.T) {
	t.Setenv("ORDERLY_STALL_TIMEOUT", "500ms")
	f, server, _ := newRemote(t)
	f.write("big", strings.Repeat("x", 1<<20))
	server.Stalls.Store(true)
	for _, bytes := range []int64{10, 100_000} {
		server.CutAfter.Store(bytes)
		_, err := f.readRange(t.Context(), Object{Path: "big", Size: 1 << 20, ETag: f.etagOf(strings.Repeat("x", 1<<20))}, 0, 1<<20)
		wantTransient(t, err, "stalled")
	}
}

// refusedOnce has many requests fail, and returns their message.
func refusedOnce(t *testing.T, location string, words string) string {
	t.Helper()
	var requests errgroup.Group
	for range 8 {
		store := open(t, location)
		requests.Go(func() error { return listError(t, store) })
	}
	err := requests.Wait()
	wantLasting(t, err, words)
	return err.Error()
}

func TestWrongLoginOrHostKeyIsTriedOnceAndNotQuoted(t *testing.T) {
	_, server, root := newRemote(t)
	stranger := filepath.Join(t.TempDir(), "key")
	must(t, exec.CommandContext(t.Context(), "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", stranger).Run())
	read := func(name string) string {
		text, err := os.ReadFile(name)
		must(t, err)
		return string(text)
	}
	mangled := strings.ReplaceAll(read(server.KeyFile), "\n", " ")
	for _, c := range []struct {
		key, password, hosts, words string
		connections                 int64
	}{
		{"", "hunter2-pepper", server.HostsFile, "does not let", 1},
		{read(stranger), "", server.HostsFile, "does not let", 1},
		{server.KeyFile, "hunter2-pepper", "# none", "the host is unknown", 1},
		{server.KeyFile, "hunter2-pepper", fmt.Sprintf("[127.0.0.1]:%d %s", server.Port, read(stranger+".pub")), "is not the known one", 1},
		{mangled, "", server.HostsFile, "with its line breaks", 0},
		{"", "", server.HostsFile, "set ORDERLY_SFTP_KEY", 0},
		{server.KeyFile, "", "/no/such/file", "ssh-keyscan", 0},
	} {
		t.Setenv(keyVariable, c.key)
		t.Setenv(passwordVariable, c.password)
		t.Setenv(hostsVariable, c.hosts)
		before := server.Connections.Load()
		message := refusedOnce(t, server.URL(root), c.words)
		equal(t, c.connections, server.Connections.Load()-before)
		if strings.Contains(message, "hunter2") || strings.Contains(message, "PRIVATE") {
			t.Errorf("%s quotes a secret", message)
		}
	}
	equal(t, 1, strings.Count(server.Log(), "Failed password"))
}

func TestLineThatAnUnknownHostIsRefusedWithLetsItIn(t *testing.T) {
	f, server, root := newRemote(t)
	f.write("a.csv", "1")
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv(hostsVariable, "")
	_, line, _ := strings.Cut(refusedOnce(t, server.URL(root), "SHA256:"), "known_hosts: ")

	t.Setenv(hostsVariable, line)
	must(t, listError(t, open(t, server.URL(root))))

	must(t, os.Mkdir(filepath.Join(home, ".ssh"), 0o700))
	must(t, os.WriteFile(filepath.Join(home, ".ssh", "known_hosts"), []byte(line), 0o600))
	must(t, exec.CommandContext(t.Context(), "ssh-keygen", "-q", "-p", "-N", "its passphrase", "-f", server.KeyFile).Run())
	t.Setenv(hostsVariable, "")
	t.Setenv(passwordVariable, "its passphrase")
	must(t, listError(t, open(t, server.URL(root))))
}
