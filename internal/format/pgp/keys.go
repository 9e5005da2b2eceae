// Package pgp decrypts OpenPGP messages, and checks their signatures.
package pgp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	openpgp "github.com/ProtonMail/go-crypto/openpgp/v2"
)

// ArmorStart begins a key or a message that is written as text.
const ArmorStart = "-----BEGIN PGP "

// Ring is a key ring: any number of public or private keys.
type Ring []*openpgp.Entity

// ReadRing takes binary keys, or any number of blocks in armor.
func ReadRing(content []byte) (ring Ring, err error) {
	blocks := bytes.Split(content, []byte(ArmorStart))[1:]
	if len(blocks) == 0 {
		keys, err := openpgp.ReadKeyRing(bytes.NewReader(content))
		if err == nil && len(keys) == 0 {
			err = errors.New("there is no key")
		}
		return Ring(keys), err
	}
	for _, block := range blocks {
		keys, err := openpgp.ReadArmoredKeyRing(bytes.NewReader(append([]byte(ArmorStart), block...)))
		if err != nil {
			return nil, err
		}
		ring = append(ring, keys...)
	}
	return ring, nil
}

// CanDecrypt reports whether the ring has a private key.
func (r Ring) CanDecrypt() bool {
	return slices.ContainsFunc(r, func(key *openpgp.Entity) bool { return key.PrivateKey != nil })
}

// Keys are the settings under which a source's messages are read. They are safe for concurrent use.
type Keys struct {
	Private    Ring
	Passphrase string
	Signers    Ring // one of which must have signed each file, if there are any

	unlocked sync.Once
}

// unlock decrypts the private keys. OpenPGP makes that slow on purpose, so it waits for
// the first message. A key that the passphrase does not fit stays locked.
func (k *Keys) unlock() {
	k.unlocked.Do(func() {
		for _, key := range k.Private {
			_ = key.DecryptPrivateKeys([]byte(k.Passphrase))
		}
	})
}

// NeedsSignature reports whether each file must be signed. It is false for nil.
func (k *Keys) NeedsSignature() bool { return k != nil && len(k.Signers) > 0 }

// IsZero leaves keys without signers out of JSON.
func (k *Keys) IsZero() bool { return !k.NeedsSignature() }

// MarshalJSON gives the signers' fingerprints, and nothing that is secret.
func (k *Keys) MarshalJSON() ([]byte, error) {
	var fingerprints []string
	for _, signer := range k.Signers {
		fingerprints = append(fingerprints, fmt.Sprintf("%X", signer.PrimaryKey.Fingerprint))
	}
	slices.Sort(fingerprints)
	return json.Marshal(fingerprints)
}
