package input

import (
	"context"

	"github.com/orderly/orderly/internal/format/record"
)

// MaxUnpacked bounds a file with all its members, with each layer of compression counted.
const MaxUnpacked = 100 << 30

// ErrTooLarge rejects a file that is beyond MaxUnpacked.
var ErrTooLarge = record.ErrorAt(0, "the file is larger than the limit of 100 GiB unpacked")

// Budget is what one pass through a file may yet unpack.
type Budget struct{ Left int64 }

// Unpacked charges so many unpacked bytes to the budget, and reserves memory for them.
func (in *Input) Unpacked(size int64) error {
	in.Budget.Left -= size
	if in.Budget.Left < 0 {
		return ErrTooLarge
	}
	return in.Reserve(size)
}

type reserveKey struct{}

// WithReserve has a file that is read under the context call reserve as it unpacks.
// Files are read side by side, and their sizes do not tell how much memory they
// will take, but what they unpack does. reserve may wait, and its error ends the reading.
func WithReserve(ctx context.Context, reserve func(bytes int64) error) context.Context {
	return context.WithValue(ctx, reserveKey{}, reserve)
}

// reserveStep spares most small files from asking at all.
const reserveStep = 256 << 10

// Reserve is for memory that a format takes whatever it goes on to unpack, such as a dictionary.
func (f *File) Reserve(size int64) error {
	f.root.unreserved += size
	if f.root.unreserved < reserveStep {
		return nil
	}
	size = f.root.unreserved
	f.root.unreserved = 0
	if reserve, ok := f.ctx.Value(reserveKey{}).(func(int64) error); ok {
		if err := reserve(size); err != nil {
			return f.fail(err)
		}
	}
	return nil
}

// ReserveRecord reserves memory for one large record, in a format where a few bytes may stand for a record of any size.
func (f *File) ReserveRecord() error { return f.Reserve(record.MaxBytes / 4) }
