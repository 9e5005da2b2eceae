package xlsx

import (
	"bytes"
	"errors"
	"html"
	"io"
	"regexp"
	"strconv"
	"unicode/utf8"

	"github.com/orderly/orderly/internal/format/text"
)

// Excel's longest cell has 32,767 characters.
const (
	maxToken      = 4 << 20
	maxAttributes = 1000
	maxXMLDepth   = 100
	maxTagName    = 1000
)

var (
	errLongToken = overLimit("the workbook has a text or tag longer than the limit of 4 MiB")
	errDeepXML   = overLimit("the workbook's XML is nested deeper than the limit of 100")
	errHugeTag   = overLimit("the workbook has a tag beyond the limits of 1,000 attributes and 1,000 bytes for a name")
	errBrokenXML = errors.New("its XML is not well formed")
)

// xmlPart streams one part of a workbook. Package encoding/xml allocates for each token,
// and so took several times as long as all the rest of a load. It has no limits either.
//
// After its first error a part gives nothing more, so a caller need look at err only after a loop.
// All that it gives is valid until it moves on.
type xmlPart struct {
	window *text.Window
	err    error // io.EOF at a clean end

	names  []byte // of the open elements, with their prefixes
	starts []int  // of each in names

	// The last start tag.
	name       []byte // without its prefix
	attributes []attribute
	isEmptyTag bool // it is like <c/>, and next has yet to return its end

	text    []byte // the last character data, as written
	isCDATA bool
}

type attribute struct{ name, value []byte }

type token uint8

const (
	noToken token = iota // a comment or the like; or, from next, the end
	startTag
	endTag
	characters
)

// depth counts the open elements.
func (p *xmlPart) depth() int { return len(p.starts) }

// nextTag moves to the next start tag, wherever it is.
func (p *xmlPart) nextTag() bool {
	for p.err == nil {
		if p.next() == startTag {
			return true
		}
	}
	return false
}

// nextChild moves to the next child of the element that is open at that depth, or else past that element's end.
func (p *xmlPart) nextChild(depth int) bool {
	for p.err == nil && p.depth() >= depth {
		if p.next() == startTag && p.depth() == depth+1 {
			return true
		}
	}
	return false
}

// is reports whether the last start tag, and its parent, have those names.
func (p *xmlPart) is(parent, name string) bool {
	n := p.depth()
	if n < 2 || string(p.name) != name {
		return false
	}
	parentName := p.names[p.starts[n-2]:p.starts[n-1]]
	return string(localName(parentName)) == parent
}

// attribute returns the value of an attribute of the last start tag, or "".
func (p *xmlPart) attribute(name string) string {
	for _, a := range p.attributes {
		if string(localName(a.name)) == name {
			return string(appendDecoded(nil, a.value))
		}
	}
	return ""
}

// appendText consumes the element that has just started. It stops appending once dst is longer than limit.
func (p *xmlPart) appendText(dst []byte, limit int) []byte {
	for depth := p.depth(); p.err == nil && p.depth() >= depth; {
		switch {
		case p.next() != characters || len(dst) > limit:
		case p.isCDATA:
			dst = append(dst, p.text...)
		default:
			dst = appendDecoded(dst, p.text)
		}
	}
	return dst
}

// appendDecoded reads line ends, and references such as &amp;, as XML prescribes.
func appendDecoded(dst, written []byte) []byte {
	isPlain := true
	for _, b := range written {
		isPlain = isPlain && b != '&' && b != '\r'
	}
	if isPlain {
		return append(dst, written...)
	}
	written = bytes.ReplaceAll(written, []byte("\r\n"), []byte("\n"))
	written = bytes.ReplaceAll(written, []byte("\r"), []byte("\n"))
	return append(dst, reference.ReplaceAllFunc(written, dereference)...)
}

var reference = regexp.MustCompile(`&(amp|lt|gt|quot|apos|#\d+|#x[[:xdigit:]]+);`)

func dereference(written []byte) []byte {
	// HTML takes some of these numbers for those of Windows-1252.
	if number, isNumber := bytes.CutPrefix(written[:len(written)-1], []byte("&#")); isNumber {
		base := 10
		if number[0] == 'x' {
			number, base = number[1:], 16
		}
		code, _ := strconv.ParseInt(string(number), base, 32) // one that is too large gives U+FFFD
		return utf8.AppendRune(nil, rune(code))
	}
	return []byte(html.UnescapeString(string(written)))
}

func localName(name []byte) []byte {
	for i, b := range name {
		if b == ':' {
			return name[i+1:]
		}
	}
	return name
}

// next returns noToken only once err is set.
func (p *xmlPart) next() token {
	if p.isEmptyTag {
		p.isEmptyTag = false
		p.pop()
		return endTag
	}
	for p.err == nil {
		data := p.window.Unread()
		kind, size := p.scan(data)
		switch {
		case p.err != nil:
		case size > maxToken || size == 0 && len(data) > maxToken:
			p.err = errLongToken
		case size > 0:
			p.window.Advance(size, 0)
			if kind != noToken {
				return kind
			}
		case !p.window.AtEOF:
			p.err = p.window.More()
		case p.depth() > 0 || bytes.HasPrefix(data, []byte("<")):
			p.err = io.ErrUnexpectedEOF
		default:
			p.err = io.EOF
		}
	}
	return noToken
}

func (p *xmlPart) pop() {
	last := p.depth() - 1
	p.names = p.names[:p.starts[last]]
	p.starts = p.starts[:last]
}

// failure returns the part's error, unless that is its clean end.
func (p *xmlPart) failure() error {
	if p.err == io.EOF { //nolint:errorlint // only a bare EOF is a clean end
		return nil
	}
	return p.err
}
