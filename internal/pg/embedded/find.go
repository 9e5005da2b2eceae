package embedded

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	noVersion     = 0  // there is no data yet, so any supported version will do
	oldestVersion = 15 // that orderly is tested on
)

// packageDirs are where package managers put the server's programs, off the PATH.
var packageDirs = []string{
	"/usr/lib/postgresql/*/bin",         // Debian, Ubuntu
	"/usr/pgsql-*/bin",                  // Red Hat
	"/usr/libexec/postgresql*",          // Alpine
	"/opt/homebrew/opt/postgresql*/bin", // Homebrew on Apple silicon
	"/usr/local/opt/postgresql*/bin",    // Homebrew on Intel
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// finder locates PostgreSQL's programs.
type finder struct {
	only       string           // if set, look nowhere else
	installed  iter.Seq[string] // folders that may have them, best first
	downloader downloader
}

func defaultFinder(only string) finder {
	return finder{only: only, installed: installedDirs, downloader: downloader{cache: cacheDir()}}
}

func installedDirs(yield func(string) bool) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) && !yield(dir) {
			return
		}
	}
	binDir, err := exec.Command("pg_config", "--bindir").Output()
	if err == nil && !yield(strings.TrimSpace(string(binDir))) {
		return
	}
	for _, pattern := range packageDirs {
		dirs, _ := filepath.Glob(pattern)
		slices.Reverse(dirs) // newest first
		for _, dir := range dirs {
			if !yield(dir) {
				return
			}
		}
	}
}

// find returns a folder with programs of that major version which the account can run.
func (f finder) find(ctx context.Context, as account, major int) (string, error) {
	if f.only != "" {
		return usable(ctx, as, f.only, major)
	}
	for candidate := range f.installed {
		if dir, err := usable(ctx, as, candidate, major); err == nil {
			return dir, nil
		}
	}
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	dir, err := f.downloader.fetch(ctx, major)
	if err == nil {
		dir, err = usable(ctx, as, dir, major)
	}
	if err != nil {
		return "", fmt.Errorf("%s (downloading it failed: %w)", whatToInstall(major), err)
	}
	return dir, nil
}

func whatToInstall(major int) string {
	if major == noVersion {
		return fmt.Sprintf("found no usable PostgreSQL %d or later: install it with `apt install postgresql` or "+
			"`brew install postgresql@18`, or set `database` to the URL of a server", oldestVersion)
	}
	return fmt.Sprintf("the data was written by PostgreSQL %[1]d, which was not found: install it with `apt install postgresql-%[1]d` or "+
		"`brew install postgresql@%[1]d`, or delete the folder to start with an empty database", major)
}

// usable checks the programs in dir, and returns the folder that they really lie in.
func usable(ctx context.Context, as account, dir string, want int) (string, error) {
	postgres, err := filepath.EvalSymlinks(filepath.Join(dir, "postgres"))
	if err != nil {
		return "", err
	}
	if dir, err = filepath.Abs(filepath.Dir(postgres)); err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(dir, "initdb")); err != nil {
		return "", err
	}
	major, err := majorVersion(ctx, as, dir)
	switch {
	case err != nil:
		return "", fmt.Errorf("run %s: %w", postgres, err)
	case want == noVersion && major < oldestVersion:
		return "", fmt.Errorf("%s is PostgreSQL %d, older than %d", postgres, major, oldestVersion)
	case want != noVersion && major != want:
		return "", fmt.Errorf("%s is PostgreSQL %d, but the data was written by %d", postgres, major, want)
	}
	return dir, nil
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

func majorVersion(ctx context.Context, as account, dir string) (int, error) {
	output, err := as.command(ctx, filepath.Join(dir, "postgres"), "--version").Output()
	if err != nil {
		return 0, err
	}
	match := versionPattern.FindSubmatch(output)
	if match == nil {
		return 0, errors.New("it does not tell its version")
	}
	return strconv.Atoi(string(match[1]))
}
