package embedded

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// These tests are not parallel: a script cannot be run while a fork elsewhere still holds it open for writing.

// newBinDir makes a folder with scripts for postgres and initdb, whose text is body(name).
func newBinDir(t *testing.T, body func(program string) string) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(newPublicDir(t))
	must(t, err)
	dir := filepath.Join(root, "bin")
	must(t, os.Mkdir(dir, 0o755))
	for _, program := range []string{"postgres", "initdb"} {
		must(t, os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\n"+body(program)+"\n"), 0o755))
	}
	must(t, filepath.WalkDir(root, makeReadable))
	return dir
}

func pretendVersion(t *testing.T, version string) string {
	t.Helper()
	return newBinDir(t, func(string) string { return "echo 'postgres (PostgreSQL) " + version + "'" })
}

// newFinder sees only the given installations, and downloads from repository.
func newFinder(t *testing.T, repository http.Handler, installed ...string) finder {
	t.Helper()
	server := httptest.NewServer(repository)
	t.Cleanup(server.Close)
	return finder{installed: slices.Values(installed), downloader: downloader{cache: newPublicDir(t), repository: server.URL}}
}

func TestFindsTheVersionThatWroteTheData(t *testing.T) {
	v12, v17, v15 := pretendVersion(t, "12.4"), pretendVersion(t, "17beta1"), pretendVersion(t, "15.18 (Debian 15.18-0)")
	finder := newFinder(t, http.NotFoundHandler(), t.TempDir(), v12, v17, v15)
	for major, want := range map[int]string{noVersion: v17, 15: v15, 17: v17} {
		if got, err := finder.find(t.Context(), account{}, major); got != want || err != nil {
			t.Errorf("for version %d found %q, %v; want %q", major, got, err, want)
		}
	}
}

func TestLooksOnThePathAndThenAsksPgConfig(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "pg_config"), []byte("#!/bin/sh\necho /from/pg_config\n"), 0o755))
	t.Setenv("PATH", ".:"+dir)
	if got := slices.Collect(installedDirs); len(got) < 2 || got[0] != dir || got[1] != "/from/pg_config" {
		t.Errorf("looked in %q", got)
	}
}

func TestSaysWhatToInstall(t *testing.T) {
	dir := newDir(t)
	_, err := start(t.Context(), dir, Options{}, newFinder(t, http.NotFoundHandler()))
	wantError(t, err, "apt install postgresql`", "brew install", "downloading it failed")

	data := filepath.Join(dir, homeDir, dataDir)
	must(t, os.Mkdir(data, 0o700))
	must(t, os.WriteFile(filepath.Join(data, "PG_VERSION"), []byte("16\n"), 0o600))
	_, err = start(t.Context(), dir, Options{}, newFinder(t, http.NotFoundHandler(), pretendVersion(t, "17.1")))
	wantError(t, err, "written by PostgreSQL 16", "apt install postgresql-16")
}

func TestDownloadsOnceWhenNothingIsInstalled(t *testing.T) {
	release := releaseArchive(t)
	var downloads atomic.Int32
	finder := newFinder(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, ".jar") {
			fmt.Fprintf(w, "%x", sha256.Sum256(release))
			return
		}
		downloads.Add(1)
		_, _ = w.Write(release)
	}))
	for range 2 {
		server, err := start(t.Context(), newDir(t), Options{}, finder)
		must(t, err)
		wantAnswer(t, server.URL(), "select 1", "1")
		must(t, server.Close())
	}
	if got := downloads.Load(); got != 1 {
		t.Errorf("downloaded %d times, want once", got)
	}
}

func TestDownloadWithAWrongChecksumIsNotKept(t *testing.T) {
	release := releaseArchive(t)
	finder := newFinder(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(release) // for the checksum too
	}))
	_, err := finder.find(t.Context(), account{}, noVersion)
	wantError(t, err, "checksums do not match")
	if kept, _ := os.ReadDir(finder.downloader.cache); len(kept) > 0 {
		t.Errorf("the cache holds %v", kept)
	}
}

func TestDownloadWithoutAChecksumIsNotKept(t *testing.T) {
	release := releaseArchive(t)
	finder := newFinder(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, ".jar") {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write(release)
	}))
	_, err := finder.find(t.Context(), account{}, noVersion)
	wantError(t, err, "its checksum cannot be fetched", "404")
	if kept, _ := os.ReadDir(finder.downloader.cache); len(kept) > 0 {
		t.Errorf("the cache holds %v", kept)
	}
	if !strings.HasPrefix(defaultRepository(), "https://") {
		t.Errorf("the library's repository is %q", defaultRepository())
	}
}

// releaseArchive is packed like a real release, but its programs hand over to the installed ones.
func releaseArchive(t *testing.T) []byte {
	t.Helper()
	installed, err := defaultFinder("").find(t.Context(), account{}, noVersion)
	must(t, err)
	binDir := newBinDir(t, func(program string) string { return fmt.Sprintf(`exec '%s/%s' "$@"`, installed, program) })
	tarball := filepath.Join(t.TempDir(), "postgres.txz")
	must(t, exec.Command("tar", "-cJf", tarball, "-C", filepath.Dir(binDir), "bin").Run())

	var archive bytes.Buffer
	jar := zip.NewWriter(&archive)
	must(t, jar.AddFS(os.DirFS(filepath.Dir(tarball))))
	must(t, jar.Close())
	return archive.Bytes()
}
