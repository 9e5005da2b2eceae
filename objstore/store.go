// Package objstore lists, reads and writes the files under one location: a
// prefix in an S3-compatible bucket, a folder on an SFTP server, or a directory.
//
// A read returns exactly the version that was listed, or fails. Nothing is
// retried here; [Transient] tells the caller what is worth another attempt.
//
// Buckets use the standard AWS settings. A custom endpoint implies path-style
// addressing and, unless one is set, the region us-east-1. A request fails once
// it has waited 30 seconds for a byte; ORDERLY_STALL_TIMEOUT, a Go duration,
// changes that.
package objstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/orderly/orderly/internal/sftpurl"
)

// Object is one version of a file.
type Object struct {
	Path     string // relative to the location, with forward slashes
	ETag     string // unquoted; in a directory, the MD5 of the content; over SFTP, the size and time
	Size     int64
	Modified time.Time
}

// Store is the files under one location. It is safe for concurrent use.
type Store struct {
	locate  func(path string) string // spells a path in full, for messages
	backend backend
}

// backend is a kind of store. Store documents the methods, and checks their arguments.
type backend interface {
	list(ctx context.Context, prefix string, admit func(string) bool, visit func(Object) error) error
	stat(ctx context.Context, path string) (Object, error)
	exists(ctx context.Context, path string) error // as stat, but reads no content
	read(ctx context.Context, obj Object, offset, length int64) (io.ReadCloser, error)
	put(ctx context.Context, path string, content *io.SectionReader) error
	move(ctx context.Context, from, to string) error
	remove(ctx context.Context, path string) error
}

// Open returns the store at "s3://bucket/prefix/", at "sftp://user@host/path/" or in a directory. A prefix
// is always taken as a folder. Open does not contact the store.
func Open(ctx context.Context, location string) (*Store, error) {
	store := &Store{locate: func(path string) string { return strings.TrimSuffix(location, "/") + "/" + path }}
	var err error
	switch {
	case strings.HasPrefix(location, "s3://"):
		store.backend, err = openBucket(ctx, location)
	case strings.HasPrefix(location, sftpurl.Scheme):
		store.backend, err = openSFTP(location)
	default:
		store.backend, err = openDirectory(location)
	}
	if err != nil {
		return nil, err
	}
	return store, nil
}

// List calls visit, one at a time, for each object whose path admit accepts.
// It stops at the first error, and returns one from visit unchanged. A nil
// error means that the listing was complete.
//
// In a bucket, keys that end in a slash stand for folders and are skipped.
//
// In a directory or over SFTP, admit is asked before a file is hashed. It is also
// asked, with "name/", before a hidden folder such as _temporary is entered; such
// a folder is skipped if it is unreadable. Symbolic links are followed, and broken
// ones skipped. An unreadable file is listed with an empty ETag, and fails its own Read.
func (s *Store) List(ctx context.Context, admit func(path string) bool, visit func(Object) error) error {
	return s.ListPrefix(ctx, "", admit, visit)
}

// ListPrefix is List for the paths that start with prefix.
func (s *Store) ListPrefix(ctx context.Context, prefix string, admit func(path string) bool, visit func(Object) error) error {
	var visitErr error
	err := s.backend.list(ctx, prefix, admit, func(obj Object) error {
		visitErr = visit(obj)
		return visitErr
	})
	if visitErr != nil {
		return visitErr
	}
	return s.describe("list", prefix, err)
}

// Stat returns the present version of an object. The error is [ErrNotFound]
// only if the bucket or directory exists and the object does not.
func (s *Store) Stat(ctx context.Context, path string) (Object, error) {
	obj, err := s.backend.stat(ctx, path)
	return obj, s.describe("look up", path, err)
}

// Has reports whether there is an object. Unlike Stat, it reads no file of a directory.
func (s *Store) Has(ctx context.Context, path string) (bool, error) {
	err := s.backend.exists(ctx, path)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, s.describe("look up", path, err)
}

// Read streams length bytes of exactly this version of an object, from offset,
// or fewer if the object ends first. The bytes are as stored, never unpacked.
//
// Read or the stream fails with [ErrChanged] if the object was overwritten, and
// with [ErrNotFound] if it is gone. A stream that is cut short fails with an
// error that is neither io.EOF nor io.ErrUnexpectedEOF, so that it cannot pass
// for a truncated file. One that runs long fails before it gives its last bytes.
func (s *Store) Read(ctx context.Context, obj Object, offset, length int64) (io.ReadCloser, error) {
	describe := func(err error) error { return s.describe("read", obj.Path, err) }
	if offset < 0 || length < 0 || offset > obj.Size {
		return nil, describe(fmt.Errorf("no range of %d bytes starts at %d in an object of %d", length, offset, obj.Size))
	}
	length = min(length, obj.Size-offset)
	if length == 0 && obj.Size > 0 {
		return io.NopCloser(strings.NewReader("")), nil // HTTP cannot ask for an empty range
	}
	body, err := s.backend.read(ctx, obj, offset, length)
	if err != nil {
		return nil, describe(err)
	}
	return &stream{ReadCloser: body, remaining: length, describe: describe}, nil
}

// Put stores the whole of content, wherever its cursor is. Readers see the old
// object or the new one, which is durable once Put returns. Folders are created
// as needed, a directory store's own too; buckets are not.
func (s *Store) Put(ctx context.Context, path string, content *os.File) error {
	info, err := content.Stat()
	if err == nil {
		err = s.backend.put(ctx, path, io.NewSectionReader(content, 0, info.Size()))
	}
	return s.describe("write", path, err)
}

// Move replaces the object at to atomically, and removes the one at from. In a
// bucket those are two steps, so a crash may leave both. The second comes only
// once the copy has been seen in place. In a versioned bucket it deletes the
// version that was moved, if that is allowed.
func (s *Store) Move(ctx context.Context, from, to string) error {
	if from == to {
		_, err := s.Stat(ctx, from)
		return err
	}
	return s.describe("move", from+" to "+to, s.backend.move(ctx, from, to))
}

// Delete removes an object if it exists, and the folders that this leaves empty.
func (s *Store) Delete(ctx context.Context, path string) error {
	return s.describe("delete", path, s.backend.remove(ctx, path))
}

func (s *Store) describe(action, path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", action, s.locate(path), err)
}
