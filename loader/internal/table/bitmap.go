package table

// Bitmap is a set of a file's lines. The zero value is empty.
type Bitmap struct {
	First int64  // the line of the first bit, a multiple of eight
	Bits  []byte // in the order in which get_bit counts them
}

// Add adds a line.
func (b *Bitmap) Add(line int64) {
	switch {
	case b.Bits == nil:
		b.First = line &^ 7
	case line < b.First: // twice as far as needed, or falling lines would each copy the whole
		first := max(min(line, b.First-8*int64(len(b.Bits))), 0) &^ 7
		b.Bits = append(make([]byte, (b.First-first)/8), b.Bits...)
		b.First = first
	}
	at := int((line - b.First) / 8)
	if at >= len(b.Bits) {
		b.Bits = append(b.Bits, make([]byte, at+1-len(b.Bits))...)
	}
	b.Bits[at] |= 1 << (line % 8)
}

// Has reports whether the line was added.
func (b *Bitmap) Has(line int64) bool {
	at := (line - b.First) >> 3
	return 0 <= at && at < int64(len(b.Bits)) && b.Bits[at]>>(line%8)&1 != 0
}
