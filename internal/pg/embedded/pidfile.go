package embedded

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

const pidFileName = "postmaster.pid"

// pidFile is what PostgreSQL records about its main process.
type pidFile struct {
	pid       int
	dataDir   string
	socketDir string
}

// readPIDFile returns the zero value if the file is absent or incomplete.
func (c *cluster) readPIDFile() pidFile {
	content, _ := os.ReadFile(c.folder.path(homeDir, dataDir, pidFileName))
	lines := strings.Split(string(content), "\n")
	if len(lines) < 5 {
		return pidFile{}
	}
	// PostgreSQL writes the process id, data directory, start time, port and socket directory, in that order.
	pid, _ := strconv.Atoi(lines[0])
	return pidFile{pid: pid, dataDir: lines[1], socketDir: lines[4]}
}

// ours reports whether orderly started the server. It goes by the data directory
// too, since the socket is recorded only once the server listens.
func (p pidFile) ours() bool {
	return strings.HasPrefix(p.dataDir, inheritedHome) || strings.HasPrefix(filepath.Base(p.socketDir), socketDirPrefix)
}

// signal reports whether the signal was sent.
func (p pidFile) signal(signal syscall.Signal) bool {
	return p.pid > 1 && syscall.Kill(p.pid, signal) == nil
}

// removeStalePIDFiles is for when our server is known to be dead. PostgreSQL would go by the
// process id, and refuse to start if that is a zombie's or has been reused, as it is in containers.
// The pid file of a server that someone started by hand is left for PostgreSQL to judge.
func (c *cluster) removeStalePIDFiles() error {
	path := c.folder.path(homeDir, dataDir, pidFileName)
	if !c.readPIDFile().ours() && !isEmpty(path) {
		return nil
	}
	return errors.Join(
		removeIfPresent(path),
		removeIfPresent(filepath.Join(c.socketDir, ".s.PGSQL."+c.port()+".lock")),
	)
}

func isEmpty(path string) bool {
	info, err := os.Stat(path)
	return err != nil || info.Size() == 0
}
