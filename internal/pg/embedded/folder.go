package embedded

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// folder is the absolute path of a .orderly folder.
type folder string

// The names in a folder.
const (
	turnFile     = "turn.lock"    // locked by the one command that is arriving or leaving
	seatsFile    = "seats.lock"   // every command that uses the server holds a shared lock
	lifelineFile = "lifeline"     // a named pipe that those commands keep open
	socketLink   = "socket"       // points at the folder with the server's socket
	logFile      = "postgres.log" // of the latest start
	homeDir      = "postgres"     // the server's own; locked while any of its processes lives
	dataDir      = "data"         // inside homeDir
	newDataDir   = "data.new"     // dataDir, until initdb has finished
)

func createFolder(dir string) (folder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	mode := fs.FileMode(0o700)
	if os.Geteuid() == 0 && !hasProcFS() {
		mode = 0o711 // the server's account has to walk through
	}
	if err := os.MkdirAll(dir, mode); err != nil {
		return "", err
	}
	f := folder(dir)
	if isEmpty(f.path(".gitignore")) {
		if err := os.WriteFile(f.path(".gitignore"), []byte("*\n"), 0o644); err != nil {
			return "", err
		}
	}
	return f, os.MkdirAll(f.path(homeDir), 0o700)
}

func (f folder) path(parts ...string) string {
	return filepath.Join(string(f), filepath.Join(parts...))
}

// inTurn runs step while no other command is arriving or leaving.
func (f folder) inTurn(ctx context.Context, step func() error) error {
	turn, err := openLock(f.path(turnFile))
	if err != nil {
		return err
	}
	defer turn.release()
	if err := poll(ctx, turn.tryExclusive); err != nil {
		return err
	}
	return step()
}

func removeIfPresent(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
