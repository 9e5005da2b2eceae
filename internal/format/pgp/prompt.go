package pgp

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp/packet"
	openpgp "github.com/ProtonMail/go-crypto/openpgp/v2"
)

const errWrongPassphrase = KeyError("the file is encrypted with a passphrase that is not `pgp_passphrase`, or is damaged")

// prompt answers the library once no unlocked key fits a message. The library asks again until it gets an error.
type prompt struct {
	passphrase string
	asked      bool
}

func (p *prompt) answer(locked []openpgp.Key, takesPassphrase bool) ([]byte, error) {
	switch {
	case takesPassphrase && !p.asked && p.passphrase != "":
		p.asked = true
		return []byte(p.passphrase), nil
	case len(locked) > 0:
		return nil, KeyError("`pgp_key` is locked, and `pgp_passphrase` is not its passphrase")
	}
	return nil, errWrongPassphrase
}

// startBytes are enough for the keys of dozens of recipients.
const startBytes = 16 << 10

// recorder keeps the start of a message, since the library does not say who could have opened it.
type recorder struct {
	io.Reader
	start *bytes.Buffer
}

func (r *recorder) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.start.Write(p[:min(n, startBytes-r.start.Len())])
	return n, err
}

func recipients(start io.Reader) string {
	var names []string
	for packets := packet.NewReader(start); ; {
		next, _ := packets.Next()
		recipient, isRecipient := next.(*packet.EncryptedKey)
		if !isRecipient {
			break
		}
		names = append(names, keyName(recipient.KeyId))
	}
	if len(names) == 0 {
		return "a key"
	}
	return strings.Join(names, " and ")
}

func keyName(id uint64) string { return fmt.Sprintf("the key %016X", id) }
