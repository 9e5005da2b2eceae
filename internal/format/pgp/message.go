package pgp

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp/armor"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	openpgp "github.com/ProtonMail/go-crypto/openpgp/v2"
)

const byteOrderMark = "\xef\xbb\xbf"

// A binary message starts with a packet's tag, its length and its version, here in hexadecimal. The packet
// is a key for a recipient, a key from a passphrase, compressed or signed data, or the marker of old programs.
var binaryStart = regexp.MustCompile(`^((84..|85....|c1..|c1[cd]...)0[36]|(8c|c3)..0[456]|a30[123]|900d03|(a8|ca)03504750)`)

// Starts reports whether a file's first bytes are those of a message.
func Starts(head []byte) bool {
	isArmored := bytes.HasPrefix(bytes.TrimPrefix(head, []byte(byteOrderMark)), []byte(ArmorStart+"MESSAGE-----"))
	return isArmored || binaryStart.MatchString(hex.EncodeToString(head[:min(len(head), 8)]))
}

// KeyError says that other keys, or another passphrase, may open the message.
type KeyError string

func (e KeyError) Error() string { return string(e) }

// ErrUnsigned is the fault of a file that needs a signature, and has none.
var ErrUnsigned = errors.New("the file is not signed, and `pgp_signer` is set")

// message gives the content of a PGP message. That is not to be trusted before Read has returned io.EOF.
type message struct {
	*openpgp.MessageDetails
	signers Ring
	armored *bufio.Reader // nil for a binary one
	end     error
}

// Open returns the content of a message. Its last Read fails if that was damaged, or lacks a signature that it needs.
func (k *Keys) Open(src *bufio.Reader) (_ io.Reader, err error) {
	m := &message{signers: k.Signers.fresh()}
	packets, err := m.withoutArmor(src)
	if err != nil {
		return nil, err
	}
	k.unlock()
	ring := openpgp.EntityList(slices.Concat(m.signers, k.Private.fresh()))
	prompt := &prompt{passphrase: k.Passphrase}
	var start bytes.Buffer
	m.MessageDetails, err = openpgp.ReadMessage(&recorder{packets, &start}, ring, prompt.answer, nil)
	_, isKeyError := errors.AsType[KeyError](err)
	switch {
	case isKeyError:
		return nil, err
	case errors.Is(err, pgperrors.ErrKeyIncorrect):
		return nil, KeyError("the file is encrypted to " + recipients(&start) + ", which `pgp_key` does not have, or its start is damaged")
	case err != nil && prompt.asked: // a wrong passphrase may seem right at first
		return nil, errWrongPassphrase
	case err != nil:
		return nil, damaged(err)
	case len(k.Signers) > 0 && !m.IsSigned:
		return nil, ErrUnsigned
	}
	return m, nil
}

func (m *message) withoutArmor(src *bufio.Reader) (io.Reader, error) {
	head, _ := src.Peek(len(byteOrderMark)) // the next read returns any error again
	if string(head) == byteOrderMark {
		_, _ = src.Discard(len(head))
	} else if isPacket := len(head) > 0 && head[0] >= 0x80; isPacket {
		return src, nil
	}
	block, err := armor.Decode(src)
	switch {
	case err != nil:
		return nil, errors.New("the file is no PGP message, whatever its name says")
	case block.Type != openpgp.MessageType:
		return nil, fmt.Errorf("the file is a %s and no message: have it encrypted or signed with `gpg --encrypt` or `--sign`, or name it in `exclude`", kindOf(block))
	}
	m.armored = src
	return block.Body, nil
}

func kindOf(block *armor.Block) string {
	switch block.Type {
	case openpgp.SignatureType:
		return "detached PGP signature"
	case "PGP SIGNED MESSAGE":
		return "clear-signed text"
	}
	return "PGP key"
}

func damaged(err error) error {
	if _, isUnsupported := errors.AsType[pgperrors.UnsupportedError](err); isUnsupported {
		return fmt.Errorf("the PGP message is damaged, or of a kind that is unsafe or not read (%w)", err)
	}
	return errors.New("the PGP message is cut short or damaged, so none of it can be trusted: have it sent again")
}

func (m *message) Read(p []byte) (n int, _ error) {
	if m.end != nil {
		return 0, m.end
	}
	n, m.end = m.UnverifiedBody.Read(p)
	switch {
	case m.end == io.EOF: //nolint:errorlint // only a bare EOF is a clean end
		m.end = m.finish()
	case m.end != nil:
		m.end = damaged(m.end)
	}
	return n, m.end
}

// finish checks, once the content is read, that no other message follows and that a signer has signed it. It returns io.EOF if so.
func (m *message) finish() error {
	for m.armored != nil {
		line, err := m.armored.ReadSlice('\n')
		if bytes.Contains(line, []byte(ArmorStart)) {
			return errors.New("the file has several PGP messages: have each sent as a file of its own")
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
	}
	if len(m.signers) == 0 {
		return io.EOF
	}
	var others []string
	for _, signature := range m.SignatureCandidates {
		switch {
		case !slices.Contains(m.signers, signature.SignedByEntity):
			others = append(others, keyName(signature.IssuerKeyId))
		case signature.SignatureError == nil && signature.SignedBy != nil:
			return io.EOF
		default:
			return fmt.Errorf("the signature of `pgp_signer` does not hold: %w", signature.SignatureError)
		}
	}
	return fmt.Errorf("the file is signed by %s, and not by `pgp_signer`", strings.Join(others, " and "))
}
