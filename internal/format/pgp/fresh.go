package pgp

import (
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	openpgp "github.com/ProtonMail/go-crypto/openpgp/v2"
)

// fresh returns a copy of the ring for reading one message. The packets are shared.
//
// The library notes in a key whether each of its signatures holds. It takes no lock for that,
// and judges by the date of the first message. So no two messages may share those verdicts.
func (r Ring) fresh() (copied Ring) {
	for _, key := range r {
		copied = append(copied, freshKey(key))
	}
	return copied
}

func freshKey(key *openpgp.Entity) *openpgp.Entity {
	copied := &openpgp.Entity{
		PrimaryKey:       key.PrimaryKey,
		PrivateKey:       key.PrivateKey,
		Identities:       map[string]*openpgp.Identity{},
		Revocations:      unjudged(key.Revocations),
		DirectSignatures: unjudged(key.DirectSignatures),
	}
	for name, identity := range key.Identities {
		copied.Identities[name] = &openpgp.Identity{
			Primary:             copied,
			Name:                identity.Name,
			UserId:              identity.UserId,
			SelfCertifications:  unjudged(identity.SelfCertifications),
			OtherCertifications: unjudged(identity.OtherCertifications),
			Revocations:         unjudged(identity.Revocations),
		}
	}
	for _, subkey := range key.Subkeys {
		copied.Subkeys = append(copied.Subkeys, openpgp.Subkey{
			Primary:     copied,
			PublicKey:   subkey.PublicKey,
			PrivateKey:  subkey.PrivateKey,
			Bindings:    unjudged(subkey.Bindings),
			Revocations: unjudged(subkey.Revocations),
		})
	}
	return copied
}

func unjudged(signatures []*packet.VerifiableSignature) (copied []*packet.VerifiableSignature) {
	for _, signature := range signatures {
		copied = append(copied, packet.NewVerifiableSig(signature.Packet))
	}
	return copied
}
