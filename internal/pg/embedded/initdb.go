package embedded

import (
	"context"
	"os"
)

// characterLocales are tried in turn, as no system has them all.
// With the first two, upper and lower know letters beyond ASCII.
var characterLocales = []string{"C.UTF-8", "en_US.UTF-8", "C"}

// initialize creates the data directory under another name and renames it when complete,
// so that an interrupted attempt is never taken for a database.
func (l *launcher) initialize(ctx context.Context) (err error) {
	for _, locale := range characterLocales {
		if err = l.initdb(ctx, locale); err == nil || ctx.Err() != nil {
			break
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return l.failure("initdb: " + err.Error())
	}
	if err := os.Rename(l.folder.path(homeDir, newDataDir), l.folder.path(homeDir, dataDir)); err != nil {
		return err
	}
	return l.home.Sync()
}

func (l *launcher) initdb(ctx context.Context, characterLocale string) error {
	if err := os.RemoveAll(l.folder.path(homeDir, newDataDir)); err != nil {
		return err
	}
	args := []string{
		"--pgdata", l.inHome(newDataDir),
		"--username", Superuser,
		"--auth-local", "trust",
		"--auth-host", "scram-sha-256",
		"--encoding", "UTF8",
		"--locale", "C", // a sort order that no upgrade of the system can change under the indexes
		"--lc-ctype", characterLocale,
	}
	if l.options.Settings["fsync"] == "off" {
		args = append(args, "--no-sync")
	}
	cmd, err := l.start(ctx, "initdb", args...)
	if err != nil {
		return err
	}
	return cmd.Wait()
}
