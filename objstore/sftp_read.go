package objstore

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/pkg/sftp"
)

// pieceBytes is how much is asked for at once. It is enough to keep a connection with a long delay busy.
const pieceBytes = 4 << 20

// sftpDownload reads part of one version of a file, one piece ahead of its
// caller. It checks the file after each piece and before handing that over, so
// that a decoder never sees a mix of two versions and takes it for a corrupt file.
type sftpDownload struct {
	ctx    context.Context
	stop   context.CancelFunc
	pieces chan piece  // from fetch to Read
	spare  chan []byte // a buffer that Read has finished with, for fetch to use again

	current piece
	unread  []byte // the rest of the current piece
}

type piece struct {
	bytes []byte
	err   error
}

func (f *sftpFolder) read(ctx context.Context, obj Object, offset, length int64) (io.ReadCloser, error) {
	op, err := f.begin(ctx)
	if err != nil {
		return nil, err
	}
	if err := op.confirm(obj); err != nil { // opening a pipe would block
		return nil, err
	}
	d := &sftpDownload{pieces: make(chan piece), spare: make(chan []byte, 1)}
	op.ctx, d.stop = context.WithCancel(ctx)
	d.ctx = op.ctx
	go func() {
		err := d.fetch(op, obj, offset, offset+length)
		d.pass(piece{err: err})
	}()
	return d, nil
}

// confirm fails unless the file is still the version that obj describes.
func (op operation) confirm(obj Object) error {
	present, err := op.stat(obj.Path)
	if err == nil && present.ETag != obj.ETag {
		return ErrChanged
	}
	return err
}

// fetch passes the bytes from offset to end on to Read. It returns io.EOF after the last piece.
func (d *sftpDownload) fetch(op operation, obj Object, offset, end int64) error {
	uncancelled := op
	uncancelled.ctx = context.WithoutCancel(op.ctx) // so that the file is closed, whenever the caller stops
	file, err := request(uncancelled, func(c *sftp.Client) (*sftp.File, error) { return c.Open(op.locate(obj.Path)) })
	if err != nil {
		return cmp.Or(op.confirm(obj), err)
	}
	defer func() { _ = uncancelled.do(func(*sftp.Client) error { return file.Close() }) }()
	for offset < end {
		bytes := d.buffer(min(pieceBytes, end-offset))
		readErr := uncancelled.do(func(*sftp.Client) error { return readFull(file, bytes, offset) })
		if err := cmp.Or(op.confirm(obj), readErr); err != nil {
			return err
		}
		d.pass(piece{bytes: bytes})
		offset += int64(len(bytes))
		if err := op.ctx.Err(); err != nil {
			return err
		}
	}
	return io.EOF
}

func readFull(file *sftp.File, bytes []byte, offset int64) error {
	n, err := file.ReadAt(bytes, offset)
	switch {
	case n == len(bytes):
		return nil
	case err == nil || errors.Is(err, io.EOF):
		return transientf("the download was cut short")
	}
	return err
}

func (d *sftpDownload) buffer(size int64) []byte {
	select {
	case spare := <-d.spare: // only the last piece is short, so this is large enough
		return spare[:size]
	default:
		return make([]byte, size)
	}
}

func (d *sftpDownload) pass(p piece) {
	select {
	case d.pieces <- p:
	case <-d.ctx.Done():
	}
}

func (d *sftpDownload) Read(p []byte) (int, error) {
	if len(d.unread) == 0 && d.current.err == nil {
		d.next()
	}
	if err := cmp.Or(d.ctx.Err(), d.current.err); err != nil {
		return 0, err
	}
	n := copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, nil
}

func (d *sftpDownload) next() {
	if d.current.bytes != nil && len(d.spare) == 0 {
		d.spare <- d.current.bytes
	}
	select {
	case d.current = <-d.pieces:
		d.unread = d.current.bytes
	case <-d.ctx.Done():
	}
}

func (d *sftpDownload) Close() error {
	d.stop()
	return nil
}
