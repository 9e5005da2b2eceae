package objstore

import (
	"context"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"os"
)

// fileReader reads part of one version of a file. It checks the file after each
// read and before handing the bytes over, so that a decoder never sees a mix of
// two versions and takes it for a corrupt file.
type fileReader struct {
	ctx         context.Context
	dir         *directory
	obj         Object
	file        *os.File
	opened      stamp // the file's when it was opened
	offset, end int64
	hash        hash.Hash // nil unless the whole file is being read
}

func (d *directory) read(ctx context.Context, obj Object, offset, length int64) (io.ReadCloser, error) {
	file, err := d.open(obj.Path)
	if err != nil {
		return nil, err
	}
	r := &fileReader{ctx: ctx, dir: d, obj: obj, file: file, offset: offset, end: offset + length}
	if length == obj.Size {
		r.hash = md5.New()
	}
	if r.opened, err = stampOf(file); err == nil {
		err = d.hashes.confirm(ctx, obj, file, r.opened)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return r, nil
}

func (r *fileReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	if r.offset == r.end {
		return 0, r.finish()
	}
	n, err := r.file.ReadAt(p[:min(int64(len(p)), r.end-r.offset)], r.offset)
	if errors.Is(err, io.EOF) {
		return 0, r.changed()
	}
	if err != nil {
		return 0, withoutPath(err)
	}
	r.offset += int64(n)
	if r.hash != nil {
		r.hash.Write(p[:n])
	}
	if err := r.check(); err != nil {
		return 0, err
	}
	return n, nil
}

// finish makes sure that the file ends where it was listed to. A mounted file
// system may go on giving the old stamp for one that has grown.
func (r *fileReader) finish() error {
	n, err := r.file.ReadAt(make([]byte, 1), r.obj.Size)
	if n > 0 {
		return r.changed()
	}
	return withoutPath(err)
}

// check fails if the file was written to since it was opened. After the last
// byte it compares the content with the ETag as well.
func (r *fileReader) check() error {
	now, err := stampOf(r.file)
	switch {
	case err != nil:
		return err
	case now != r.opened:
		return r.changed()
	case r.offset < r.end:
		return nil
	case r.hash == nil:
		return r.dir.hashes.confirm(r.ctx, r.obj, r.file, now)
	case hex.EncodeToString(r.hash.Sum(nil)) != r.obj.ETag:
		return r.changed()
	}
	return nil
}

// changed tells an overwritten file from a deleted one.
func (r *fileReader) changed() error {
	if _, err := r.dir.find(r.obj.Path); err != nil {
		return err
	}
	return ErrChanged
}

func (r *fileReader) Close() error { return r.file.Close() }
