package parquet

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
)

const (
	wholeParquet = 16 << 20  // up to this size, one request beats several
	fetchBudget  = 16 << 20  // bytes in memory at once for the columns of a row group
	leastFetch   = 64 << 10  // for one column, however many share the budget
	tailFetch    = 256 << 10 // covers the footer of most files
	readAhead    = 4 << 20   // through row groups too small for requests of their own
	smallGap     = 256 << 10 // cheaper to fetch than to skip
)

// randomAccess makes the content readable at any offset.
func randomAccess(in *input.Input, content input.Content) (io.ReaderAt, int64, error) {
	switch {
	case content.Packed:
		return in.Spool(content)
	case in.Content() != nil:
		return bytes.NewReader(in.Content()), in.Size, nil
	case in.Size <= wholeParquet:
		whole, err := in.Keep(content)
		return whole, in.Size, err
	}
	in.Release() // the stream has shown the format, and is of no more use
	return newFetcher(in.File), in.Size, nil
}

// byteRange is a range of a file's bytes.
type byteRange struct{ start, end int64 }

func (s byteRange) contains(offset int64) bool { return s.start <= offset && offset < s.end }

// window buffers up to size bytes of a range that is read from front to back.
type window struct {
	byteRange
	size int64
	at   int64 // the offset of data in the file
	data []byte
}

// buffered returns the part of the file that is in data.
func (w *window) buffered() byteRange { return byteRange{w.at, w.at + int64(len(w.data))} }

// fetcher serves parquet-go's many small reads from few large requests.
type fetcher struct {
	file    *input.File
	windows []window
}

func newFetcher(f *input.File) *fetcher {
	tail := window{byteRange: byteRange{f.Size - tailFetch, f.Size}, size: tailFetch}
	return &fetcher{file: f, windows: []window{tail}}
}

// plan prepares to read these column chunks side by side.
func (f *fetcher) plan(chunks []byteRange) {
	if len(chunks) == 0 {
		return
	}
	slices.SortFunc(chunks, func(a, b byteRange) int { return cmp.Compare(a.start, b.start) })
	first, last := chunks[0], chunks[len(chunks)-1]
	if last.end-first.start < readAhead/4 {
		// A small row group is fetched along with those after it, so an earlier request may have brought it.
		w := &f.windows[0]
		isBuffered := w.buffered().start <= first.start && last.end <= w.buffered().end
		if len(f.windows) > 1 || !isBuffered {
			f.windows = []window{{byteRange: byteRange{first.start, min(first.start+readAhead, f.file.Size)}, size: readAhead, data: w.data[:0]}}
		}
		return
	}
	if joined := joinNear(chunks); totalSize(joined) <= fetchBudget {
		chunks = joined
	}
	share := min(1, fetchBudget/float64(totalSize(chunks)))
	f.windows = slices.Grow(f.windows[:0], len(chunks))[:len(chunks)]
	for i, chunk := range chunks {
		size := max(int64(share*float64(chunk.end-chunk.start)), leastFetch)
		spare := f.windows[i].data[:0]
		if int64(cap(spare)) > 2*size {
			spare = nil
		}
		f.windows[i] = window{byteRange: byteRange{chunk.start, min(chunk.end, f.file.Size)}, size: size, data: spare}
	}
}

func joinNear(sorted []byteRange) []byteRange {
	joined := []byteRange{sorted[0]}
	for _, s := range sorted[1:] {
		if last := &joined[len(joined)-1]; s.start-last.end <= smallGap {
			last.end = max(last.end, s.end)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

func totalSize(ranges []byteRange) (size int64) {
	for _, s := range ranges {
		size += s.end - s.start
	}
	return size
}

func (f *fetcher) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		i := slices.IndexFunc(f.windows, func(w window) bool { return w.contains(at) })
		if i < 0 {
			return len(p), f.fetch(p[n:], at)
		}
		w := &f.windows[i]
		if !w.buffered().contains(at) {
			switch {
			case w.end-w.start <= w.size: // the whole range fits
				w.at = w.start
			case n <= leastFetch/4: // a page's header is read with some bytes to spare, which are then read again
				w.at = max(offset, w.start)
			default:
				w.at = at
			}
			size := int(min(w.size, w.end-w.at))
			w.data = slices.Grow(w.data[:0], size)[:size]
			if err := f.fetch(w.data, w.at); err != nil {
				return n, err
			}
		}
		n += copy(p[n:], w.data[at-w.at:])
	}
	return n, nil
}

func (f *fetcher) fetch(p []byte, offset int64) error {
	if offset < 0 || offset+int64(len(p)) > f.file.Size {
		return record.ErrorAt(0, "it points past its own end")
	}
	body, err := f.file.Range(offset, int64(len(p)))
	if err != nil {
		return err
	}
	defer body.Close()
	if _, err := io.ReadFull(body, p); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, body) // reaching the end lets the connection be used again
	return err
}
