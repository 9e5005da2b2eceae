package objstore

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/pkg/sftp"

	"github.com/orderly/orderly/internal/sftpurl"
)

// sftpFolder is a folder on an SFTP server.
type sftpFolder struct {
	account *account
	root    string
}

func openSFTP(location string) (*sftpFolder, error) {
	parsed, err := sftpurl.Parse(location)
	if err != nil {
		return nil, fmt.Errorf("an SFTP location %w", err)
	}
	account, err := accountAt(parsed)
	return &sftpFolder{account: account, root: parsed.Folder}, err
}

// operation is one listing, read or write in a folder. All of its requests use the same connection.
//
// The SFTP library may take a cut connection for the end of a folder or a file.
// So a listing or a read ends with one more request, which fails if the
// connection was cut. Reconnecting in between would hide that.
type operation struct {
	ctx     context.Context
	session *session
	root    string
}

func (f *sftpFolder) begin(ctx context.Context) (operation, error) {
	session, err := f.account.connect(ctx)
	return operation{ctx: ctx, session: session, root: f.root}, err
}

func (op operation) locate(name string) string { return path.Join(op.root, name) }

func (op operation) readFolder(name string) ([]fs.DirEntry, error) {
	infos, err := request(op, func(c *sftp.Client) ([]fs.FileInfo, error) { return c.ReadDirContext(op.ctx, op.locate(name)) })
	entries := make([]fs.DirEntry, len(infos))
	for i, info := range infos {
		entries[i] = fs.FileInfoToDirEntry(info)
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

func (op operation) follow(name string) (fs.FileInfo, error) {
	return request(op, func(c *sftp.Client) (fs.FileInfo, error) { return c.Stat(op.locate(name)) })
}

func (op operation) realPath(name string) (string, error) {
	return request(op, func(c *sftp.Client) (string, error) { return c.RealPath(op.locate(name)) })
}

func (op operation) checkRoot() error { return checkFolder(op.follow("")) }

func (f *sftpFolder) list(ctx context.Context, prefix string, admit func(string) bool, visit func(Object) error) error {
	op, err := f.begin(ctx)
	if err != nil {
		return err
	}
	if err := op.checkRoot(); err != nil {
		return err
	}
	found := func(path string, file fs.DirEntry) error {
		info, err := file.Info()
		if err != nil {
			return err
		}
		return visit(objectOf(path, info))
	}
	if err := (walk{tree: op, prefix: prefix, admit: admit, found: found}).all(ctx); err != nil {
		return err
	}
	return op.checkRoot()
}

// objectOf describes a file. SFTP gives no hash, so the size and the
// modification time, which is in whole seconds, serve as the ETag.
func objectOf(path string, info fs.FileInfo) Object {
	etag := fmt.Sprintf("%d-%d", info.Size(), info.ModTime().Unix())
	return Object{Path: path, ETag: etag, Size: info.Size(), Modified: info.ModTime()}
}

func (f *sftpFolder) stat(ctx context.Context, path string) (Object, error) {
	op, err := f.begin(ctx)
	if err != nil {
		return Object{}, err
	}
	return op.stat(path)
}

func (f *sftpFolder) exists(ctx context.Context, path string) error {
	_, err := f.stat(ctx, path)
	return err
}

func (op operation) stat(path string) (Object, error) {
	if err := checkPath(path); err != nil {
		return Object{}, err
	}
	info, err := op.follow(path)
	switch {
	case err == nil && info.Mode().IsRegular():
		return objectOf(path, info), nil
	case err != nil && !isAbsent(err):
		return Object{}, err
	}
	if err := op.checkRoot(); err != nil {
		return Object{}, err
	}
	return Object{}, ErrNotFound
}
