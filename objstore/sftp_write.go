package objstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path"

	"github.com/pkg/sftp"
)

var errCannotReplace = errors.New("the server cannot replace a file atomically, as it lacks OpenSSH's posix-rename")

func (r *remote) put(ctx context.Context, name string, content *io.SectionReader) error {
	v, err := r.begin(ctx)
	if err = cmp.Or(err, checkPath(name)); err != nil {
		return err
	}
	// The leading dot keeps a half-written file from being loaded.
	tempName := path.Join(path.Dir(v.locate(name)), "."+rand.Text()+".tmp")
	return v.do(func(c *sftp.Client) error {
		var temp *sftp.File
		err := inRemoteFolder(c, path.Dir(tempName), func() (err error) {
			temp, err = c.OpenFile(tempName, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
			return err
		})
		if err != nil {
			return err
		}
		_, err = temp.ReadFromWithConcurrency(content, 0)
		if _, canSync := c.HasExtension("fsync@openssh.com"); canSync && err == nil {
			err = temp.Sync()
		}
		if err = cmp.Or(err, temp.Close()); err == nil {
			err = replace(c, tempName, v.locate(name))
		}
		if err != nil {
			_ = c.Remove(tempName) // the first fault says more
		}
		return err
	})
}

func replace(c *sftp.Client, from, to string) error {
	if _, can := c.HasExtension("posix-rename@openssh.com"); !can {
		return errCannotReplace
	}
	return c.PosixRename(from, to)
}

func (r *remote) move(ctx context.Context, from, to string) error {
	v, err := r.begin(ctx)
	if err = cmp.Or(err, checkPath(to)); err != nil {
		return err
	}
	if _, err := v.stat(from); err != nil {
		return err
	}
	return v.do(func(c *sftp.Client) error {
		defer v.tidy(c, path.Dir(from))
		return inRemoteFolder(c, path.Dir(v.locate(to)), func() error { return replace(c, v.locate(from), v.locate(to)) })
	})
}

func (r *remote) remove(ctx context.Context, name string) error {
	v, err := r.begin(ctx)
	if err = cmp.Or(err, checkPath(name)); err != nil {
		return err
	}
	err = v.do(func(c *sftp.Client) error {
		if info, err := c.Stat(v.locate(name)); err != nil || info.IsDir() { // a folder is no object
			return err
		}
		defer v.tidy(c, path.Dir(name))
		return c.Remove(v.locate(name))
	})
	if isAbsent(err) {
		return nil
	}
	return err
}

// tidy removes a folder and its parents while they are empty.
func (v visit) tidy(c *sftp.Client, folder string) {
	for folder != "." && c.RemoveDirectory(v.locate(folder)) == nil {
		folder = path.Dir(folder)
	}
}

// inRemoteFolder is inFolder. A server does not say why it could not make one, which may be that another writer just has.
func inRemoteFolder(c *sftp.Client, folder string, add func() error) (err error) {
	for range folderAttempts {
		if err = c.MkdirAll(folder); err != nil {
			continue
		}
		if err = add(); !isAbsent(err) {
			break
		}
	}
	return err
}
