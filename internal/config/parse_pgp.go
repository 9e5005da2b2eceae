package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/orderly/orderly/internal/format/pgp"
)

// parsePGP returns nil unless one of its settings is there. Its messages quote none of them.
func parsePGP(read section) *pgp.Keys {
	key, passphrase, signer := read.get("pgp_key"), read.get("pgp_passphrase"), read.get("pgp_signer")
	if !key.present() && !passphrase.present() && !signer.present() {
		return nil
	}
	keys := &pgp.Keys{Private: parseRing(key), Passphrase: passphrase.text(), Signers: parseRing(signer)}
	if key.present() && !keys.Private.CanDecrypt() {
		key.failf("has only public keys: give what `gpg --export-secret-keys --armor` prints")
	}
	return keys
}

func parseRing(s setting) pgp.Ring {
	text := s.text()
	if text == "" {
		return nil
	}
	content := []byte(text)
	if !strings.Contains(text, pgp.ArmorStart) {
		if !filepath.IsAbs(text) {
			text = filepath.Join(s.doc.dir, text)
		}
		content, _ = os.ReadFile(text) // the error would quote what may be a key
	}
	ring, err := pgp.ReadRing(content)
	if err != nil {
		s.failf("is neither a PGP key in ASCII armor, with its line breaks, nor the name of a readable file that has one")
	}
	return ring
}
