package infer

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gogs/chardet"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format"
)

const (
	// rawBytes is the encoding that gives each byte beyond ASCII a character of its own.
	rawBytes = "x-user-defined"
	// mostEvidence is all the text that the detector needs.
	mostEvidence = 64 << 10
)

// foreignText is the lines of a file that are not ASCII.
type foreignText struct {
	inUTF8 int      // how many are valid UTF-8
	others [][]byte // the rest, with the bytes that the file has
}

// readForeign collects a file's lines that are not ASCII. It finds none in a
// file with a byte-order mark, which no setting can garble.
func readForeign(file *format.File, member string) (text foreignText) {
	size := 0
	eachLine(file, config.Read{Encoding: rawBytes, Member: member}, func(line []byte) bool {
		if isASCII(line) {
			return true
		}
		stored, err := charmap.XUserDefined.NewEncoder().Bytes(line)
		switch {
		case err != nil:
			return false
		case utf8.Valid(stored):
			text.inUTF8++
		default:
			text.others = append(text.others, stored)
			size += len(stored)
		}
		return size < mostEvidence
	})
	return text
}

func isASCII(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf })
}

// encoding returns the detector's choice, or rawBytes if it has none that a setting can name.
func (t foreignText) encoding() string {
	results, err := chardet.NewTextDetector().DetectAll(bytes.Join(t.others, []byte("\n")))
	if err != nil {
		return rawBytes
	}
	// DetectBest would break a tie by chance.
	best := slices.MinFunc(results, func(a, b chardet.Result) int {
		return cmp.Or(b.Confidence-a.Confidence, strings.Compare(a.Charset, b.Charset))
	})
	encoding, _ := htmlindex.Get(best.Charset) // nil has no name
	name, _ := htmlindex.Name(encoding)
	return cmp.Or(name, rawBytes)
}

// noteForeign keeps the piece of a file's text that has the most characters beyond ASCII.
// The draft quotes it, so that the user can judge an encoding by it.
func (s *sample) noteForeign(text []byte) {
	const before, length = 15, 50
	if isASCII(text) || s.rows > probeCells && s.foreign != "" {
		return
	}
	runes := []rune(strings.Join(strings.Fields(string(text)), " "))
	first := slices.IndexFunc(runes, func(r rune) bool { return r >= utf8.RuneSelf })
	runes = runes[max(0, first-before):]
	piece := string(runes[:min(len(runes), length)])
	extraBytes := func(text string) int { return len(text) - utf8.RuneCountInString(text) }
	if s.foreign == "" || extraBytes(piece) > extraBytes(s.foreign) {
		s.foreign = piece
	}
}
