package input

import (
	"bufio"
	"errors"
	"io"
	"os"

	"github.com/orderly/orderly/internal/tempfile"
)

const (
	spillAbove = 16 << 20 // how much of a spill stays in memory
	spillBlock = 32 << 10 // how much of the rest is read at a time
)

// Spill takes bytes to be read later at any offset. Those past the first 16 MiB go to a temporary file.
type Spill struct {
	Size int64

	in     *Input
	memory []byte
	temp   *os.File
	out    *bufio.Writer

	block   []byte // the part of temp that was read last
	blockAt int64
}

// NewSpill returns a Spill that lasts until the input is released.
func (in *Input) NewSpill() *Spill { return &Spill{in: in} }

func (s *Spill) Write(p []byte) (int, error) {
	s.Size += int64(len(p))
	kept := min(len(p), spillAbove-len(s.memory))
	s.memory = append(s.memory, p[:kept]...)
	if kept == len(p) {
		return kept, nil
	}
	if s.temp == nil {
		temp, err := s.in.createTemp()
		if err != nil {
			return kept, err
		}
		s.temp = temp
		s.out = bufio.NewWriterSize(temp, spillBlock)
	}
	n, err := s.out.Write(p[kept:])
	return kept + n, s.in.noteDiskFault(err)
}

// ReadAt may follow any Write.
func (s *Spill) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		var from []byte
		if from, err = s.from(offset + int64(n)); err != nil {
			return n, err
		}
		n += copy(p[n:], from)
	}
	return n, nil
}

// from returns some of the bytes that start at offset.
func (s *Spill) from(offset int64) ([]byte, error) {
	switch {
	case offset < 0 || offset >= s.Size:
		return nil, io.EOF
	case offset < spillAbove:
		return s.memory[offset:], nil
	}
	offset -= spillAbove
	isInBlock := s.blockAt <= offset && offset < s.blockAt+int64(len(s.block))
	if !isInBlock {
		if err := s.readBlock(offset); err != nil {
			return nil, s.in.noteDiskFault(err)
		}
	}
	return s.block[offset-s.blockAt:], nil
}

func (s *Spill) readBlock(offset int64) error {
	if err := s.out.Flush(); err != nil {
		return err
	}
	if s.block == nil {
		s.block = make([]byte, spillBlock)
	}
	n, err := s.temp.ReadAt(s.block[:spillBlock], offset)
	s.block, s.blockAt = s.block[:n], offset
	if n > 0 && errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Spool copies src to a temporary file.
func (in *Input) Spool(src io.Reader) (io.ReaderAt, int64, error) {
	temp, err := in.createTemp()
	if err != nil {
		return nil, 0, err
	}
	size, err := io.Copy(temp, src)
	return temp, size, in.noteDiskFault(err)
}

// createTemp returns a file that lasts until the input is released.
func (in *Input) createTemp() (*os.File, error) {
	temp, err := tempfile.New()
	if err != nil {
		return nil, in.fail(err)
	}
	in.closes(temp)
	return temp, nil
}
