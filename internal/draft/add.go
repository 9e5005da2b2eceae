package draft

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/draft/infer"
)

// Add samples source, and adds a table that loads it to a configuration, whose lines stay as they are.
// The draft's Decisions have their lines in that file.
func Add(ctx context.Context, file, source string, flags infer.Flags) (draft infer.Draft, err error) {
	if err := checkTable(flags.Table); err != nil {
		return draft, err
	}
	if _, err := settingsWithRoom(file, flags); err != nil {
		return draft, err
	}
	if draft, err = sample(ctx, file, source, infer.Flags{Table: flags.Table, Key: flags.Key}); err != nil {
		return draft, err
	}
	entry := strings.Split(strings.TrimSuffix(string(draft.YAML), "\n"), "\n")[draft.TableLine-1:]

	target, err := filepath.EvalSymlinks(file)
	if err != nil {
		return draft, err
	}
	folder, err := lockFolder(filepath.Dir(target))
	if err != nil {
		return draft, err
	}
	defer folder.Close()
	current, err := settingsWithRoom(file, flags) // it may have been edited while the files were read
	if err != nil {
		return draft, err
	}
	text, line, fits := current.withEntry(entry)
	if !fits {
		return draft, config.Errorf("no table can be added to %s without changing a line, as when `tables` is written in {braces}; add this under `tables` yourself:\n%s",
			file, strings.Join(entry, "\n"))
	}
	for i := range draft.Decisions {
		draft.Decisions[i].Line += line - draft.TableLine
	}
	return draft, replaceFile(target, text)
}

// lockFolder keeps two inits from losing each other's table, until the folder is closed.
// The lock cannot be on the file, which is replaced.
func lockFolder(path string) (*os.File, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX) // a file system without locks is no reason to fail
	return folder, nil
}

// replaceFile lets no reader see half of the new text. The file keeps its mode and, if we may give that, its owner.
func replaceFile(path, text string) error {
	old, err := os.OpenFile(path, os.O_WRONLY, 0) // a rename would not respect a read-only file
	if err != nil {
		return &config.Error{Err: err}
	}
	defer old.Close()
	info, err := old.Stat()
	if err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	if owner, known := info.Sys().(*syscall.Stat_t); known {
		// One at a time, since a user who may not set the owner may still set the group.
		_ = temp.Chown(-1, int(owner.Gid))
		_ = temp.Chown(int(owner.Uid), -1)
	}
	_, err = temp.WriteString(text)
	err = errors.Join(err, temp.Chmod(info.Mode()), temp.Sync(), temp.Close())
	if err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return nil
}
