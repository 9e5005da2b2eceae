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

var errCannotReplace = errors.New("the server cannot replace a file atomically, as it lacks OpenSSH's posix-rename; write to a bucket or a directory instead")

func (f *sftpFolder) put(ctx context.Context, name string, content *io.SectionReader) error {
	op, err := f.begin(ctx)
	if err = cmp.Or(err, checkPath(name)); err != nil {
		return err
	}
	// The leading dot keeps a half-written file from being loaded.
	tempName := path.Join(path.Dir(op.locate(name)), "."+rand.Text()+".tmp")
	return op.do(func(c *sftp.Client) error {
		var temp *sftp.File
		err := inSFTPFolder(c, path.Dir(tempName), func() (err error) {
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
			err = replace(c, tempName, op.locate(name))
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

func (f *sftpFolder) move(ctx context.Context, from, to string) error {
	op, err := f.begin(ctx)
	if err = cmp.Or(err, checkPath(to)); err != nil {
		return err
	}
	if _, err := op.stat(from); err != nil {
		return err
	}
	return op.do(func(c *sftp.Client) error {
		defer op.tidy(c, path.Dir(from))
		return inSFTPFolder(c, path.Dir(op.locate(to)), func() error { return replace(c, op.locate(from), op.locate(to)) })
	})
}

func (f *sftpFolder) remove(ctx context.Context, name string) error {
	op, err := f.begin(ctx)
	if err = cmp.Or(err, checkPath(name)); err != nil {
		return err
	}
	err = op.do(func(c *sftp.Client) error {
		if info, err := c.Stat(op.locate(name)); err != nil || info.IsDir() { // a folder is no object
			return err
		}
		defer op.tidy(c, path.Dir(name))
		return c.Remove(op.locate(name))
	})
	if isAbsent(err) {
		return nil
	}
	return err
}

// tidy removes a folder and its parents while they are empty.
func (op operation) tidy(c *sftp.Client, folder string) {
	for folder != "." && c.RemoveDirectory(op.locate(folder)) == nil {
		folder = path.Dir(folder)
	}
}

// inSFTPFolder creates folder and then calls add. It starts over if another writer
// removes the still empty folder in between. It also does so if the folder cannot
// be made: a server does not say why, and another writer may just have made it.
func inSFTPFolder(c *sftp.Client, folder string, add func() error) (err error) {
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
