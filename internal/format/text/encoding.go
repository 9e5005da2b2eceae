package text

import (
	"bytes"
	"cmp"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
)

// Open returns a window on the characters of src, which starts with head. A byte order mark outranks the label.
func Open(in *input.Input, src io.Reader, head []byte, label string) (*Window, error) {
	switch {
	case bytes.HasPrefix(head, []byte("\ufeff")):
		label = "utf-8"
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		label = "utf-16le"
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		label = "utf-16be"
	}
	encoding, err := htmlindex.Get(cmp.Or(label, "utf-8"))
	if err != nil {
		return nil, record.ErrorAt(0, "`encoding` %q is unknown", label)
	}
	name, _ := htmlindex.Name(encoding)
	if name != "utf-8" {
		spelled, _ := encoding.NewEncoder().Bytes(replacement) // nil where there is no such character
		src = transform.NewReader(src, strictDecoder{encoding.NewDecoder(), spelled})
	}
	w := NewWindow(in, src)
	w.encoding = name
	err = w.More()
	for bytes.HasPrefix(w.Unread(), []byte("\ufeff")) {
		w.Advance(len("\ufeff"), 0)
	}
	return w, err
}

// Encoding names the one that the text is read in.
func (w *Window) Encoding() string { return w.encoding }

// Check refuses a record that is too long or not in the file's encoding.
func (w *Window) Check(text []byte, line int64) *record.Error {
	switch {
	case len(text) > record.MaxBytes+len("\r\n"):
		return record.ErrorAt(line, record.TooLong)
	case !utf8.Valid(text):
		reason := "the text is not valid " + w.encoding + "; set `encoding` under `read`, for example to windows-1252 or shift_jis"
		return &record.Error{Line: line, Reason: reason, Setting: "encoding"}
	}
	return nil
}

var replacement = []byte("\ufffd")

// strictDecoder spoils the U+FFFD that x/text puts in place of invalid bytes,
// so that the record that has them fails as invalid UTF-8, at its own line.
type strictDecoder struct {
	transform.Transformer
	spelled []byte // a real U+FFFD, in the source encoding
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = d.Transformer.Transform(dst, src, atEOF)
	if i := bytes.Index(dst[:nDst], replacement); i >= 0 {
		if len(d.spelled) == 0 || bytes.Count(dst[:nDst], replacement) > bytes.Count(src[:nSrc], d.spelled) {
			dst[i] = 0xff
		}
	}
	return nDst, nSrc, err
}
