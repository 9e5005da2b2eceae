package format

import (
	"bufio"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/pgp"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/format/unpack"
)

// Encryptions are the extensions that may follow any other.
var Encryptions = []string{".pgp", ".gpg", ".asc"}

// KeySetting is the Setting of a fault that other keys may mend.
const KeySetting = "pgp_key"

// checkedRatio bounds, in proportion to a message, how much of it is unpacked only to learn whether it is damaged.
const checkedRatio = 50

var errNoKey = &record.Error{Reason: "the file is encrypted or signed with PGP: set `pgp_key` under `read`", Setting: KeySetting}

// IsEncrypted reports whether name has one of Encryptions, in any case.
func IsEncrypted(name string) bool {
	return slices.Contains(Encryptions, strings.ToLower(path.Ext(name)))
}

// Decrypted returns name without the extension of an encryption, if it has one.
func Decrypted(name string) string {
	if IsEncrypted(name) {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// readStored reads the file itself, which may be a PGP message.
func (w *walk) readStored(in *input.Input, stored *bufio.Reader, options record.Options) error {
	head, err := input.Head(stored)
	keys := w.file.keys
	switch {
	case err != nil:
		return err
	case keys != nil && (IsEncrypted(in.Path) || pgp.Starts(head)):
		return w.readMessage(in, stored, options)
	case pgp.Starts(head):
		return errNoKey
	case keys.NeedsSignature():
		return w.file.distrust(pgp.ErrUnsigned)
	}
	return w.readPlain(in, stored, false, options)
}

// readMessage reads the content of a PGP message. It reads on to the integrity check at the end, whatever the format has left unread.
func (w *walk) readMessage(in *input.Input, stored *bufio.Reader, options record.Options) error {
	message, err := w.file.keys.Open(stored)
	if err != nil {
		return w.file.distrust(err)
	}
	content := &unpack.Stream{In: in, Src: checked{message, w.file}, Method: "PGP"}
	err = w.readPlain(in, in.Buffer(content), true, options)
	switch {
	case err == nil:
		_, err = io.Copy(io.Discard, content)
	case !errors.Is(err, io.EOF):
		// io.EOF only means that a Cursor was closed. Any other error may come of damage, which the check would then name.
		_, _ = io.CopyN(io.Discard, content, checkedRatio*in.Size)
	}
	if w.file.Untrusted != nil {
		return w.file.Untrusted
	}
	return err
}

// checked is the content of a message, which tells the file of its faults.
type checked struct {
	message io.Reader
	file    *File
}

func (c checked) Read(p []byte) (int, error) {
	n, err := c.message.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // only a bare EOF is a clean end
		err = c.file.distrust(err)
	}
	return n, err
}

// distrust notes why the file's content cannot be trusted, and returns that as a fault of the file.
func (f *File) distrust(cause error) error {
	fault := &record.Error{Reason: cause.Error()}
	if _, isKeyError := errors.AsType[pgp.KeyError](cause); isKeyError {
		fault.Setting = KeySetting
	}
	f.Untrusted = fault
	return fault
}
