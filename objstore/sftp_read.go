package objstore

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/pkg/sftp"
)

// pieceBytes are asked for at once, which keeps a line with a long delay busy.
const pieceBytes = 4 << 20

// download reads part of one version of a file, a piece ahead of its caller. It looks at the file after each piece
// and before handing that over, so that a decoder never sees a mix of two versions and takes it for a corrupt file.
type download struct {
	ctx    context.Context
	stop   context.CancelFunc
	pieces chan piece
	spare  chan []byte
	piece  piece // at hand
	unread []byte
}

type piece struct {
	bytes []byte
	err   error
}

func (r *remote) read(ctx context.Context, obj Object, offset, length int64) (io.ReadCloser, error) {
	v, err := r.begin(ctx)
	if err != nil {
		return nil, err
	}
	if err := v.confirm(obj); err != nil { // opening a pipe would block
		return nil, err
	}
	d := &download{pieces: make(chan piece), spare: make(chan []byte, 1)}
	v.ctx, d.stop = context.WithCancel(ctx)
	d.ctx = v.ctx
	go func() { d.pass(piece{err: d.fetch(v, obj, offset, offset+length)}) }()
	return d, nil
}

// confirm fails unless the path still has that version.
func (v visit) confirm(obj Object) error {
	present, err := v.stat(obj.Path)
	if err == nil && present.ETag != obj.ETag {
		return ErrChanged
	}
	return err
}

// fetch returns io.EOF after the last piece.
func (d *download) fetch(v visit, obj Object, offset, end int64) error {
	lasting := v
	lasting.ctx = context.WithoutCancel(v.ctx) // so that the file is closed, whenever the caller stops
	file, err := ask(lasting, func(c *sftp.Client) (*sftp.File, error) { return c.Open(v.locate(obj.Path)) })
	if err != nil {
		return cmp.Or(v.confirm(obj), err)
	}
	defer func() { _ = lasting.do(func(*sftp.Client) error { return file.Close() }) }()
	for offset < end {
		bytes := d.buffer(min(pieceBytes, end-offset))
		readErr := lasting.do(func(*sftp.Client) error { return readFull(file, bytes, offset) })
		if err := cmp.Or(v.confirm(obj), readErr); err != nil {
			return err
		}
		d.pass(piece{bytes: bytes})
		offset += int64(len(bytes))
		if err := v.ctx.Err(); err != nil {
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

func (d *download) buffer(size int64) []byte {
	select {
	case spare := <-d.spare: // it is of an earlier piece, and so no smaller
		return spare[:size]
	default:
		return make([]byte, size)
	}
}

func (d *download) pass(p piece) {
	select {
	case d.pieces <- p:
	case <-d.ctx.Done():
	}
}

func (d *download) Read(p []byte) (int, error) {
	if len(d.unread) == 0 && d.piece.err == nil {
		d.next()
	}
	if err := cmp.Or(d.ctx.Err(), d.piece.err); err != nil {
		return 0, err
	}
	n := copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, nil
}

func (d *download) next() {
	if d.piece.bytes != nil && len(d.spare) == 0 {
		d.spare <- d.piece.bytes
	}
	select {
	case d.piece = <-d.pieces:
		d.unread = d.piece.bytes
	case <-d.ctx.Done():
	}
}

func (d *download) Close() error {
	d.stop()
	return nil
}
