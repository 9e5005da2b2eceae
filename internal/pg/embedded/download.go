package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres"
)

// releases says what to download for data of each major version.
var releases = map[int]embeddedpostgres.PostgresVersion{
	noVersion: embeddedpostgres.V18,
	18:        embeddedpostgres.V18,
	17:        embeddedpostgres.V17,
	16:        embeddedpostgres.V16,
	15:        embeddedpostgres.V15,
}

// downloader fetches PostgreSQL into a cache that all of a user's projects share.
type downloader struct {
	cache      string
	repository string // empty for the library's default
}

// cacheDir returns where downloads go, or "" if there is no such place. It avoids
// root's home, where the server's account could not run anything.
func cacheDir() string {
	switch {
	case os.Geteuid() == 0 && runtime.GOOS == "darwin":
		return "/Library/Caches/orderly"
	case os.Geteuid() == 0:
		return "/var/cache/orderly"
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "orderly")
}

// fetch returns the folder with the programs, downloading them unless they are cached.
func (d downloader) fetch(ctx context.Context, major int) (string, error) {
	release, ok := releases[major]
	if !ok {
		return "", fmt.Errorf("no download of version %d is known", major)
	}
	if d.cache == "" {
		return "", errors.New("there is no cache folder, as HOME is not set")
	}
	target := filepath.Join(d.cache, "postgresql-"+string(release))
	binDir := filepath.Join(target, "bin")
	if _, err := os.Stat(binDir); err == nil {
		return binDir, nil
	}
	slog.Info("no PostgreSQL is installed; downloading it once", "version", release, "into", target)
	done := make(chan error, 1)
	go func() { done <- d.install(release, target) }() // the library takes no context
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-done:
		return binDir, err
	}
}

// install makes target appear whole or not at all.
func (d downloader) install(release embeddedpostgres.PostgresVersion, target string) (err error) {
	if err := os.MkdirAll(d.cache, 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(d.cache, "download-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	unpacked := filepath.Join(scratch, "unpacked")
	if err := d.unpack(release, scratch, unpacked); err != nil {
		return err
	}
	// Whatever root's umask, the server's account has to run these.
	if err := errors.Join(os.Chmod(d.cache, 0o755), filepath.WalkDir(unpacked, makeReadable)); err != nil {
		return err
	}
	// If target exists, another command has installed the same release meanwhile.
	if err := os.Rename(unpacked, target); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// unpack downloads and unpacks a release. The library does that only as the first
// half of its Start. The second half would run a server that cannot be shared or run
// by root, so Start is made to fail in between, on a data path that it cannot clear.
func (d downloader) unpack(release embeddedpostgres.PostgresVersion, scratch, into string) error {
	badDataPath := scratch + "/stop-here/."
	config := embeddedpostgres.DefaultConfig().Version(release).Port(0).Logger(io.Discard).
		CachePath(scratch).RuntimePath(filepath.Join(scratch, "runtime")).BinariesPath(into).DataPath(badDataPath)
	relay, err := startRelay(cmp.Or(d.repository, defaultRepository()))
	if err != nil {
		return err
	}
	err = embeddedpostgres.NewDatabase(config.BinaryRepositoryURL(relay.url)).Start()
	if failure := relay.close(); failure != nil {
		return failure
	}
	stoppedAsPlanned := err != nil && strings.Contains(err.Error(), badDataPath)
	if stoppedAsPlanned {
		return nil
	}
	return err
}

func makeReadable(path string, entry fs.DirEntry, err error) error {
	if err != nil || entry.Type() == fs.ModeSymlink {
		return err
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	if info.Mode()&0o100 != 0 {
		return os.Chmod(path, 0o755)
	}
	return os.Chmod(path, 0o644)
}
