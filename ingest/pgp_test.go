package ingest

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// encrypting is a shop that has the key "us", and is sent files by "them".
type encrypting struct {
	*shop
	gpg  *testrig.GPG
	keys string // the folder with each as NAME.key and NAME.pub
}

const passphrase = "hunter2-pepper" // as in ORDERLY_TEST_SECRET

func newEncrypting(t *testing.T, read string) encrypting {
	s := encrypting{newShop(t, keyed), testrig.NewGPG(t), t.TempDir()}
	for name, locked := range map[string]string{"us": passphrase, "them": "", "stranger": ""} {
		s.newKey(name, "future-default", locked)
	}
	s.reads(read)
	return s
}

func (s encrypting) newKey(name, algorithm, passphrase string) {
	private, public, err := s.gpg.NewKey(s.t.Context(), name+"@keys.example", algorithm, passphrase)
	s.check(err)
	s.check(os.WriteFile(filepath.Join(s.keys, name+".key"), []byte(private), 0o600))
	s.check(os.WriteFile(filepath.Join(s.keys, name+".pub"), []byte(public), 0o600))
}

const ourKey = `pgp_key: KEYS/us.key, pgp_passphrase: "${ORDERLY_TEST_SECRET}"`

func (s encrypting) reads(options string) {
	s.settings = keyed + "read: {" + strings.ReplaceAll(options, "KEYS", s.keys) + "}\n"
}

func (s encrypting) sealed(content, options string) string {
	options = strings.NewReplacer("-r ", "-r <", "-u ", "-u <", "@", "@keys.example>").Replace(options)
	return s.gpg.Must(s.t, content, strings.Fields(options)...)
}

func TestEncryptedFilesLoadAsPlainOnesDo(t *testing.T) {
	s := newEncrypting(t, "")
	s.newKey("old", "rsa2048", "")
	ours, err := os.ReadFile(filepath.Join(s.keys, "us.key"))
	s.check(err)
	old, err := os.ReadFile(filepath.Join(s.keys, "old.key"))
	s.check(err)
	s.reads(fmt.Sprintf(`pgp_key: %q, pgp_passphrase: "${ORDERLY_TEST_SECRET}"`, string(old)+string(ours)))

	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, err = zipper.Write([]byte(csv(order(4, 1, 40))))
	s.check(err)
	s.check(zipper.Close())
	windows := "\ufeff" + strings.ReplaceAll(s.sealed(csv(order(2, 1, 20)), "-e -a -r us@"), "\n", "\r\n")
	for path, content := range map[string]string{
		"1.csv.gpg":    s.sealed(csv(order(1, 1, 10)), "-e -r stranger@ -r us@"),
		"2.CSV.ASC":    windows,
		"3.pgp":        s.sealed(csv(order(3, 1, 30)), "-e -z 0 -r old@ --cipher-algo 3DES"),
		"4.csv.gz.pgp": s.sealed(packed.String(), "-e -s -u stranger@ -r us@ --throw-keyids"),
		"5.jsonl.gpg":  s.sealed(`{"id": 5, "day": "2026-03-01", "version": 1, "amount": 50}`, "-c --compress-algo bzip2 --passphrase "+passphrase),
		"6.csv":        s.sealed(csv(order(6, 1, 60)), "-s -u them@"),
		"7.csv":        csv(order(7, 1, 70)),
	} {
		s.put(path, content)
	}
	s.sync()
	s.amounts("1|10.00", "2|20.00", "3|30.00", "4|40.00", "5|50.00", "6|60.00", "7|70.00")
	s.verified()
	equal(t, "secrets in the database", s.inDatabase(passphrase, strings.Split(string(ours), "\n")[3]), nil)
}

func TestFileThatOurKeysDoNotOpenIsRejectedUntilTheyDo(t *testing.T) {
	s := newEncrypting(t, "")
	s.put("a.csv.gpg", s.sealed(csv(order(1, 1, 10)), "-e -r us@"))
	warns(t, s.sync(), "skipped a.csv.gpg", "`pgp_key`")
	s.settings += "match: '*.gpg'\n"
	s.syncRejects("encrypted", "set `pgp_key`")
	s.reads("pgp_key: KEYS/stranger.key")
	s.syncRejects("is encrypted to the key ", "which `pgp_key` does not have")
	s.reads("pgp_key: KEYS/us.key, pgp_passphrase: wrong")
	s.syncRejects("`pgp_key` is locked")
	s.reads(ourKey)
	s.sync()
	s.amounts("1|10.00")

	s.bucket.Downloads()
	s.reads("pgp_key: KEYS/stranger.key") // a new key reads no old file again
	s.sync()
	equal(t, "downloads", s.bucket.Downloads(), nil)
	s.put("b.csv.gpg", s.sealed(csv(order(2, 1, 20)), "-c --passphrase other"))
	s.syncRejects("a passphrase that is not `pgp_passphrase`")
}

func TestFileThatTheSignerHasNotSignedIsRejected(t *testing.T) {
	s := newEncrypting(t, ourKey+", pgp_signer: KEYS/them.pub")
	s.put("a.csv.gpg", s.sealed(csv(order(1, 1, 10)), "-e -s -u stranger@ -u them@ -r us@"))
	s.sync()
	wrong := csv(order(1, 1, 99))
	forged := strings.Replace(s.sealed(csv(order(1, 1, 11)), "-s -z 0 -u them@"), ",11\n", ",99\n", 1)
	for content, words := range map[string]string{
		s.sealed(wrong, "-e -r us@"):                                        "is not signed",
		s.sealed(wrong, "-e -s -u stranger@ -r us@"):                        "and not by `pgp_signer`",
		s.sealed(wrong, "-e -s -u us@ -r us@ --passphrase "+passphrase):     "and not by `pgp_signer`",
		s.sealed(wrong, "--clearsign -u them@"):                             "clear-signed",
		s.sealed(wrong, "-b -a -u them@"):                                   "detached",
		strings.Repeat(s.sealed(wrong, "-e -s -a -u them@ -r us@")+"\n", 2): "several PGP messages",
		strings.Repeat(s.sealed(wrong, "-e -s -u them@ -r us@"), 2):         "damaged",
		forged: "does not hold",
		wrong:  "is no PGP message",
	} {
		s.put("a.csv.gpg", content)
		s.syncRejects(words)
		s.amounts("1|10.00")
	}
	s.delete("a.csv.gpg")
	s.put("b.csv", wrong)
	s.syncRejects("b.csv", "is not signed")
	s.reads(ourKey)
	s.sync()
	s.amounts("1|99.00")
}

func TestCompressedMessageObeysTheLimits(t *testing.T) {
	s := newEncrypting(t, ourKey)
	s.put("a.csv.gpg", s.sealed(strings.Repeat("x", 40<<20), "-e -r us@"))
	s.syncRejects("longer than the limit of 16 MiB")
}

func TestNothingOfADamagedMessageLoadsOrIsQuoted(t *testing.T) {
	s := newEncrypting(t, ourKey)
	s.settings += "max_bad_rows: 100%\n"
	var rows []string
	for id := range 3000 {
		rows = append(rows, fmt.Sprint(order(id, 1, 10), ",", rand.Text()))
	}
	content := "id,day,version,amount,note\n" + strings.Join(rows, "\n") + "\n"
	for _, options := range []string{"-e -z 0 -r us@", "-e -r us@"} {
		whole := s.sealed(content, options)
		flip := func(at int) string { return whole[:at] + string([]byte{whole[at] ^ 1}) + whole[at+1:] }
		for _, damaged := range []string{flip(200), flip(len(whole) / 2), flip(len(whole) - 1), whole[:len(whole)/2], whole[:len(whole)-22]} {
			s.put("a.csv.gpg", damaged)
			s.syncRejects("damaged")
			s.want(`select (select count(*) from orders), (select count(*) from orderly.dead_letters)`, "0|0")
		}
	}
	s.put("a.csv.gpg", s.sealed(content, "-e -r us@ --rfc2440 --cipher-algo 3DES"))
	s.syncRejects("not integrity protected")
}
