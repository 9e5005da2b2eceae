package input

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"
)

var bufioPool = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 32<<10) }}

// Input is one reading of a file, with the streams and buffers that it has open.
type Input struct {
	*File
	Budget  *Budget
	cleanup []func()
}

// OnRelease has Release call a function.
func (in *Input) OnRelease(release func()) { in.cleanup = append(in.cleanup, release) }

// closes has Release close something that was only read, so cannot lose data.
func (in *Input) closes(c io.Closer) { in.OnRelease(func() { _ = c.Close() }) }

// Release closes the streams and returns the buffers that the reading has taken so far.
func (in *Input) Release() {
	for _, release := range slices.Backward(in.cleanup) {
		release()
	}
	in.cleanup = nil
}

// Stream returns the whole file as stored.
func (in *Input) Stream() (io.Reader, error) {
	if in.content != nil {
		return bytes.NewReader(in.Content()), nil
	}
	if in.IsMember() {
		return in.member, nil
	}
	body, err := in.Range(0, in.Size)
	if err != nil {
		return nil, err
	}
	if in.Size > SmallFile {
		in.closes(body)
		return body, nil
	}
	defer body.Close()
	return in.Keep(body)
}

// Buffer buffers src until the input is released.
func (in *Input) Buffer(src io.Reader) *bufio.Reader {
	buffered := bufioPool.Get().(*bufio.Reader)
	buffered.Reset(src)
	in.OnRelease(func() {
		buffered.Reset(nil)
		bufioPool.Put(buffered)
	})
	return buffered
}

// Content is a file's bytes, unpacked.
type Content struct {
	*bufio.Reader
	// Packed means that the file is compressed or a member, so the store cannot give these bytes by offset.
	Packed bool
}

// Head returns the first bytes of src, by which a format is known.
func Head(src *bufio.Reader) ([]byte, error) {
	head, err := src.Peek(512)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head, err
}
