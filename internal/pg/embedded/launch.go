package embedded

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/orderly/orderly/internal/pg/embedded/lifeline"
)

// inheritedHome is the first of a started program's extra files, as Linux names it.
const inheritedHome = "/proc/self/fd/3/"

// launcher starts PostgreSQL's programs on a cluster.
type launcher struct {
	*cluster
	binDir string
	home   lock
	log    *os.File
	guard  lifeline.Guard
}

// launch starts the server, after creating its data directory if there is none. It does not wait for it.
func (c *cluster) launch(ctx context.Context) error {
	major, err := c.dataVersion()
	if err != nil {
		return err
	}
	l := launcher{cluster: c}
	defer l.close()
	if err := l.open(ctx); err != nil {
		return err
	}
	if l.binDir, err = c.finder.find(ctx, c.account, major); err != nil {
		return err
	}
	if major == noVersion {
		if err := l.initialize(ctx); err != nil {
			return err
		}
	}
	if err := c.removeStalePIDFiles(); err != nil {
		return err
	}
	server, err := l.start(context.WithoutCancel(ctx), "postgres", l.serverArguments()...)
	if err != nil {
		return err
	}
	go server.Wait() //nolint:errcheck // Only reaps the process; the lock on its home says whether it lives.
	return nil
}

// open locks the home folder, empties the log, and starts the guard that will stop the server.
func (l *launcher) open(ctx context.Context) (err error) {
	if l.home.File, err = os.Open(l.folder.path(homeDir)); err != nil {
		return err
	}
	if err := poll(ctx, l.home.tryExclusive); err != nil {
		return err
	}
	if l.log, err = os.OpenFile(l.folder.path(logFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600); err != nil {
		return err
	}
	pipe, err := os.Open(l.folder.path(lifelineFile))
	if err != nil {
		return err
	}
	l.guard, err = lifeline.Watch(pipe, l.socketDir)
	return errors.Join(err, pipe.Close())
}

// close does not unlock the home: the server has inherited that lock.
func (l *launcher) close() {
	_ = l.home.Close()
	_ = l.log.Close()
}

func (l *launcher) start(ctx context.Context, program string, args ...string) (*exec.Cmd, error) {
	cmd := l.account.command(ctx, filepath.Join(l.binDir, program), args...)
	cmd.Stdout, cmd.Stderr = l.log, l.log
	cmd.ExtraFiles = []*os.File{l.home.File}
	return cmd, l.guard.Start(cmd)
}

// inHome is the path by which a started program reaches a name in its home. On Linux that
// leads through the inherited file, past any folder above that the account may not enter.
func (l *launcher) inHome(name string) string {
	if hasProcFS() {
		return inheritedHome + name
	}
	return l.folder.path(homeDir, name)
}

func hasProcFS() bool {
	_, err := os.Stat("/proc/self/fd")
	return err == nil
}

func (l *launcher) serverArguments() []string {
	settings := map[string]string{
		"listen_addresses":        "",
		"port":                    l.port(),
		"unix_socket_directories": l.socketDir,
		"unix_socket_permissions": "0700",
	}
	if l.options.Port != 0 {
		settings["listen_addresses"] = "127.0.0.1"
	}
	maps.Copy(settings, l.options.Settings)
	args := []string{"-D", l.inHome(dataDir)}
	for name, value := range settings {
		args = append(args, "-c", name+"="+value)
	}
	return args
}

// dataVersion is the major version that wrote the data directory, or noVersion if there is none.
func (c *cluster) dataVersion() (int, error) {
	if _, err := os.Stat(c.folder.path(homeDir, dataDir)); errors.Is(err, fs.ErrNotExist) {
		return noVersion, nil
	}
	content, err := os.ReadFile(c.folder.path(homeDir, dataDir, "PG_VERSION"))
	if err != nil {
		return 0, err
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(content)))
	if err != nil || major <= 0 {
		return 0, fmt.Errorf("the data directory is damaged: PG_VERSION holds %q; restore it from a backup, or delete the folder to start with an empty database", content)
	}
	return major, nil
}

// failure adds the end of the log, where PostgreSQL says what went wrong.
func (c *cluster) failure(what string) error {
	content, _ := os.ReadFile(c.folder.path(logFile))
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	tail := strings.Join(lines[max(0, len(lines)-8):], "\n")
	return fmt.Errorf("%s; %s ends:\n%s", what, c.folder.path(logFile), tail)
}
