// Package input gives the readers of all formats a file's bytes, and temporary
// files, and keeps a fault of the store or the disk apart from one of the content.
package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
)

// SmallFile is the size up to which a file is fetched once and kept in memory.
const SmallFile = 4 << 20

var contentPool = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Opener streams length bytes from offset of one version of a file.
type Opener func(offset, length int64) (io.ReadCloser, error)

// File is a stored file, or a member of an archive. A stored one can be read more
// than once, even at the same time, by one goroutine.
type File struct {
	Path    string
	Size    int64  // as stored, so a member's is its compressed size. Some limits are multiples of it.
	Section string // names a member
	Depth   int    // how many archives it is in

	ctx     context.Context
	opener  Opener
	member  io.Reader
	content *bytes.Buffer // of a small file

	root       *File // the stored file: itself, unless it is a member
	failure    error
	unreserved int64 // see Reserve
}

// NewFile fetches nothing yet. The caller must close the file.
func NewFile(ctx context.Context, path string, size int64, open Opener) *File {
	f := &File{Path: path, Size: size, ctx: ctx, opener: open}
	f.root = f
	return f
}

// Member returns a file within this one, which can be read once. The caller must close it.
func (f *File) Member(name, section string, size int64, content io.Reader) *File {
	return &File{Path: name, Size: size, Section: section, Depth: f.Depth + 1, ctx: f.ctx, member: content, root: f.root}
}

// IsMember reports whether the file is in an archive, and so cannot be read by Range.
func (f *File) IsMember() bool { return f.member != nil }

// Cancelled returns an error once the reading should stop.
func (f *File) Cancelled() error { return f.ctx.Err() }

// Failure returns the first error that was not the content's fault. Libraries
// wrap or swallow such errors, so it outranks whatever a reader returned.
func (f *File) Failure() error { return f.failure }

// Close releases the file's memory.
func (f *File) Close() {
	if f.content != nil {
		contentPool.Put(f.content)
		f.content = nil
	}
}

func (f *File) fail(err error) error {
	if f.root.failure == nil {
		f.root.failure = err
	}
	return err
}

// Content returns the whole file as stored, or nil if it is not in memory.
func (f *File) Content() []byte {
	if f.content == nil {
		return nil
	}
	return f.content.Bytes()
}

// Keep reads the whole file from src into memory, where it stays until Close.
func (f *File) Keep(src io.Reader) (*bytes.Reader, error) {
	f.content = contentPool.Get().(*bytes.Buffer)
	f.content.Reset()
	f.content.Grow(int(f.Size) + bytes.MinRead)
	_, err := f.content.ReadFrom(src)
	return bytes.NewReader(f.content.Bytes()), err
}

// Range streams a part of a stored file.
func (f *File) Range(offset, length int64) (io.ReadCloser, error) {
	if err := f.ctx.Err(); err != nil {
		return nil, f.fail(err)
	}
	stream, err := f.opener(offset, length)
	if err != nil {
		return nil, f.fail(err)
	}
	return &body{ReadCloser: stream, file: f, left: length}, nil
}

// body is a stream from the store that reports its faults to the file.
type body struct {
	io.ReadCloser
	file *File
	left int64
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.left -= int64(n)
	switch {
	case err == nil:
		err = b.file.ctx.Err()
	case err != io.EOF: //nolint:errorlint // a wrapped EOF is a cut connection
	case b.left > 0:
		err = fmt.Errorf("%s ended %d bytes early: %w", b.file.Path, b.left, io.ErrUnexpectedEOF)
	default:
		return n, io.EOF
	}
	if err != nil {
		return n, b.file.fail(err)
	}
	return n, nil
}

// noteDiskFault keeps trouble with a temporary file from being blamed on the content.
func (f *File) noteDiskFault(err error) error {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return f.fail(err)
	}
	return err
}
