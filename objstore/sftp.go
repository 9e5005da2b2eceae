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

// remote is a folder on an SFTP server.
type remote struct {
	account *account
	root    string
}

func openRemote(location string) (*remote, error) {
	parsed, err := sftpurl.Parse(location)
	if err != nil {
		return nil, fmt.Errorf("an SFTP location %w", err)
	}
	account, err := accountAt(parsed)
	return &remote{account: account, root: parsed.Folder}, err
}

// visit is a folder by way of one connection.
//
// The SFTP library may take a connection that was cut for the end of a folder or a file. So
// whatever reads either ends with one more request, which then fails, and never connects anew.
type visit struct {
	ctx     context.Context
	session *session
	root    string
}

func (r *remote) begin(ctx context.Context) (visit, error) {
	session, err := r.account.connect(ctx)
	return visit{ctx: ctx, session: session, root: r.root}, err
}

func (v visit) locate(name string) string { return path.Join(v.root, name) }

func (v visit) readFolder(name string) ([]fs.DirEntry, error) {
	infos, err := ask(v, func(c *sftp.Client) ([]fs.FileInfo, error) { return c.ReadDirContext(v.ctx, v.locate(name)) })
	entries := make([]fs.DirEntry, len(infos))
	for i, info := range infos {
		entries[i] = fs.FileInfoToDirEntry(info)
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

func (v visit) follow(name string) (fs.FileInfo, error) {
	return ask(v, func(c *sftp.Client) (fs.FileInfo, error) { return c.Stat(v.locate(name)) })
}

func (v visit) realPath(name string) (string, error) {
	return ask(v, func(c *sftp.Client) (string, error) { return c.RealPath(v.locate(name)) })
}

func (v visit) checkRoot() error { return checkFolder(v.follow("")) }

func (r *remote) list(ctx context.Context, prefix string, admit func(string) bool, visit func(Object) error) error {
	v, err := r.begin(ctx)
	if err != nil {
		return err
	}
	if err := v.checkRoot(); err != nil {
		return err
	}
	found := func(path string, file fs.DirEntry) error {
		info, err := file.Info()
		if err != nil {
			return err
		}
		return visit(objectOf(path, info))
	}
	if err := (walk{tree: v, prefix: prefix, admit: admit, found: found}).all(ctx); err != nil {
		return err
	}
	return v.checkRoot()
}

// objectOf has the size and the time, which is in whole seconds, stand for the ETag.
func objectOf(path string, info fs.FileInfo) Object {
	return Object{Path: path, ETag: fmt.Sprintf("%d-%d", info.Size(), info.ModTime().Unix()), Size: info.Size(), Modified: info.ModTime()}
}

func (r *remote) stat(ctx context.Context, path string) (Object, error) {
	v, err := r.begin(ctx)
	if err != nil {
		return Object{}, err
	}
	return v.stat(path)
}

func (r *remote) exists(ctx context.Context, path string) error {
	_, err := r.stat(ctx, path)
	return err
}

func (v visit) stat(path string) (Object, error) {
	if err := checkPath(path); err != nil {
		return Object{}, err
	}
	switch info, err := v.follow(path); {
	case err == nil && info.Mode().IsRegular():
		return objectOf(path, info), nil
	case err != nil && !isAbsent(err):
		return Object{}, err
	}
	if err := v.checkRoot(); err != nil {
		return Object{}, err
	}
	return Object{}, ErrNotFound
}
