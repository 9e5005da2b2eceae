package xlsx

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
)

// Any number of cells may name one long text. Beyond freeText, they may come to
// textRatio times the size of the file, which is about what gzip can reach.
const (
	freeText  = 256 << 20
	textRatio = 1000
)

var (
	errRepeatedText = overLimit("the sheet's texts come to more than the limit of 256 MiB and 1,000 times the file's size")
	errNoString     = errors.New("a cell names a shared string that does not exist")

	escape = regexp.MustCompile(`_x[0-9a-fA-F]{4}_`)
)

// sharedStrings are the texts that cells name by number.
type sharedStrings struct {
	texts  *input.Spill
	bounds *input.Spill // where each text starts, and the last ends, in four bytes
	pair   [8]byte      // scratch space for two bounds
	left   int64        // bytes that may yet be looked up
}

func readSharedStrings(book *Workbook) (*sharedStrings, error) {
	in := book.in
	s := &sharedStrings{texts: in.NewSpill(), bounds: in.NewSpill(), left: max(freeText, textRatio*in.Size)}
	name, err := book.shared("sharedStrings")
	if name == "" || err != nil {
		return s, err
	}
	if err := cmp.Or(in.ReserveRecord(), s.add(nil)); err != nil {
		return nil, err
	}
	var text []byte
	return s, book.scanTags(name, func(tag *xmlPart) error {
		if string(tag.name) != "si" {
			return nil
		}
		text = appendRichText(text[:0], tag)
		return s.add(text)
	})
}

// appendRichText consumes the element that has just started, and appends the text of its runs, but
// not their phonetic readings. It stops once dst is too long for a record, which fails the row that has it.
func appendRichText(dst []byte, part *xmlPart) []byte {
	start := len(dst)
	for depth := part.depth(); part.nextChild(depth); {
		switch string(part.name) {
		case "t":
			dst = part.appendText(dst, record.MaxBytes)
		case "r":
			for part.nextChild(depth + 1) {
				if string(part.name) == "t" {
					dst = part.appendText(dst, record.MaxBytes)
				}
			}
		}
	}
	if len(dst) > record.MaxBytes {
		return dst
	}
	return append(dst[:start], unescape(dst[start:])...)
}

func (s *sharedStrings) add(text []byte) error {
	if _, err := s.texts.Write(text); err != nil {
		return err
	}
	_, err := s.bounds.Write(binary.LittleEndian.AppendUint32(s.pair[:0], uint32(s.texts.Size)))
	return err
}

// appendNamed appends the shared string with that number. number may lie in the spare room of dst, as it is parsed first.
func (s *sharedStrings) appendNamed(dst, number []byte) ([]byte, error) {
	i, err := strconv.ParseInt(record.UnsafeString(bytes.TrimSpace(number)), 10, 32)
	if err != nil || i < 0 || 4*i+8 > s.bounds.Size {
		return nil, errNoString
	}
	if _, err := s.bounds.ReadAt(s.pair[:], 4*i); err != nil {
		return nil, err
	}
	start := int64(binary.LittleEndian.Uint32(s.pair[:]))
	size := int(int64(binary.LittleEndian.Uint32(s.pair[4:])) - start)
	s.left -= int64(size)
	if s.left < 0 {
		return nil, errRepeatedText
	}
	dst = slices.Grow(dst, size)[:len(dst)+size]
	_, err = s.texts.ReadAt(dst[len(dst)-size:], start)
	return dst, err
}

// unescape reads _x000D_ and the like, which stand for characters that XML does not allow.
// Halves of a surrogate pair are left out.
func unescape(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	return escape.ReplaceAllFunc(text, func(escaped []byte) []byte {
		code, _ := strconv.ParseUint(string(escaped[2:6]), 16, 16)
		if utf16.IsSurrogate(rune(code)) {
			return nil
		}
		return utf8.AppendRune(nil, rune(code))
	})
}
