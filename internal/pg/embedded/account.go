package embedded

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
)

// account is who PostgreSQL runs as: the current user, unless that is root, whom it refuses.
type account struct {
	other *syscall.Credential // nil for the current user
}

// accountFor chooses the account for a server whose home is that folder. For root,
// that is the folder's owner, or else postgres or nobody if root owns it.
func accountFor(home string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	owner, err := ownerOf(home)
	if err != nil || owner.Uid != 0 {
		return account{other: owner}, err
	}
	for _, name := range []string{"postgres", "nobody"} {
		if found, err := user.Lookup(name); err == nil {
			return accountOf(found)
		}
	}
	return account{}, errors.New("PostgreSQL does not run as root, and there is no user postgres or nobody: add one, or run as another user")
}

func accountOf(u *user.User) (account, error) {
	uid, uidErr := strconv.ParseInt(u.Uid, 10, 64) // signed, since nobody is -2 on macOS
	gid, gidErr := strconv.ParseInt(u.Gid, 10, 64)
	return account{other: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, errors.Join(uidErr, gidErr)
}

func ownerOf(path string) (*syscall.Credential, error) {
	var stat syscall.Stat_t
	if err := syscall.Stat(path, &stat); err != nil {
		return nil, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}, nil
}

// own hands a folder of root's, with its content, to the account.
func (a account) own(dir string) error {
	if a.other == nil {
		return nil
	}
	if owner, err := ownerOf(dir); err != nil || owner.Uid == a.other.Uid {
		return err
	}
	var paths []string
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	if err != nil {
		return err
	}
	// The folder itself goes last, so that its owner shows that the work was finished.
	for _, path := range slices.Backward(paths) {
		if err := os.Lchown(path, int(a.other.Uid), int(a.other.Gid)); err != nil {
			return err
		}
	}
	return nil
}

// command prepares a program to run as the account.
// It gets neither the user's secrets nor their PG* settings, which are meant for other servers.
func (a account) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC"}
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.other}
	return cmd
}
