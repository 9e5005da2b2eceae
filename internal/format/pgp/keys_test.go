package pgp

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp/packet"
	openpgp "github.com/ProtonMail/go-crypto/openpgp/v2"
	"golang.org/x/sync/errgroup"
)

const content = "id,amount\n1,10\n"

var keysMade = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

func at(now time.Time) *packet.Config {
	return &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA, Time: func() time.Time { return now }}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newKey(t *testing.T) *openpgp.Entity {
	key, err := openpgp.NewEntity("shop", "", "shop@keys.example", at(keysMade))
	check(t, err)
	return key
}

// ringOf returns the key as it is once read from a file.
func ringOf(t *testing.T, key *openpgp.Entity) Ring {
	var file bytes.Buffer
	check(t, key.SerializePrivate(&file, at(keysMade)))
	ring, err := ReadRing(file.Bytes())
	check(t, err)
	return ring
}

// seal returns content as a message that is signed with the key, and encrypted to it.
func seal(t *testing.T, key *openpgp.Entity, now time.Time) []byte {
	var message bytes.Buffer
	keys := []*openpgp.Entity{key}
	plain, err := openpgp.Encrypt(&message, keys, nil, keys, nil, at(now))
	check(t, err)
	_, err = io.WriteString(plain, content)
	check(t, err)
	check(t, plain.Close())
	return message.Bytes()
}

// read fails unless the message opens, is trusted and has content.
func read(keys *Keys, message []byte) error {
	plain, err := keys.Open(bufio.NewReader(bytes.NewReader(message)))
	if err != nil {
		return err
	}
	got, err := io.ReadAll(plain)
	if err == nil && string(got) != content {
		return fmt.Errorf("the message has %q", got)
	}
	return err
}

func TestKeysOpenSeveralMessagesAtOnce(t *testing.T) {
	key := newKey(t)
	message := seal(t, key, keysMade)
	for range 20 {
		keys := &Keys{Private: ringOf(t, key), Signers: ringOf(t, key)}
		var readers errgroup.Group
		for range 8 {
			readers.Go(func() error { return read(keys, message) })
		}
		check(t, readers.Wait())
	}
}

func TestSignatureIsJudgedAlikeWhicheverMessageCameFirst(t *testing.T) {
	key := newKey(t)
	inTime := seal(t, key, keysMade.Add(time.Minute))
	tooLate := seal(t, key, keysMade.Add(2*time.Hour))
	keys := &Keys{Private: ringOf(t, key)}
	oneHour := uint32(3600)
	key.Subkeys = nil // so that only Private can decrypt
	for _, identity := range key.Identities {
		identity.SelfCertifications[0].Packet.SigLifetimeSecs = &oneHour
	}
	keys.Signers = ringOf(t, key)

	if read(keys, tooLate) == nil {
		t.Fatal("a message that was signed after the key's certification ran out is trusted")
	}
	check(t, read(keys, inTime))
}
