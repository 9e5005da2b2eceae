package objstore

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

const (
	keyVariable      = "ORDERLY_SFTP_KEY"
	passwordVariable = "ORDERLY_SFTP_PASSWORD"
	hostsVariable    = "ORDERLY_SFTP_KNOWN_HOSTS"
)

// login is all that decides how a server is reached. No error quotes the variables' values.
type login struct {
	user, address             string
	key, password, knownHosts string
	patience                  time.Duration
}

// greeting is one attempt to log in.
type greeting struct {
	ssh.ClientConfig
	login
	wrongHost     error // why we refused the server
	triedPassword bool
}

func (l login) greeting() (*greeting, error) {
	g := &greeting{login: l, ClientConfig: ssh.ClientConfig{User: l.user}}
	if l.key == "" && l.password == "" {
		return nil, fmt.Errorf("set %s to the private key of %s, or %s", keyVariable, l.user, passwordVariable)
	}
	if l.key != "" {
		signer, err := l.signer()
		if err != nil {
			return nil, err
		}
		g.Auth = append(g.Auth, ssh.PublicKeys(signer))
	}
	if l.password != "" {
		g.Auth = append(g.Auth, ssh.PasswordCallback(g.givePassword), ssh.KeyboardInteractive(g.answer))
	}
	return g, g.trustKnownHosts()
}

// signer reads the key, from the file that the variable names or else from its text. The password may be the key's passphrase.
func (l login) signer() (ssh.Signer, error) {
	text, err := os.ReadFile(l.key)
	if err != nil {
		text = []byte(l.key)
	}
	signer, err := ssh.ParsePrivateKey(text)
	if _, isLocked := errors.AsType[*ssh.PassphraseMissingError](err); isLocked {
		if signer, err = ssh.ParsePrivateKeyWithPassphrase(text, []byte(l.password)); err != nil {
			return nil, fmt.Errorf("%s has a passphrase: set %s to that", keyVariable, passwordVariable)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s is neither a private key in OpenSSH's or PEM format, with its line breaks, nor the name of a readable file that has one", keyVariable)
	}
	return signer, nil
}

var errPasswordTried = errors.New("the password was tried")

// givePassword does so once, though a server may ask for it in two ways.
func (g *greeting) givePassword() (string, error) {
	if g.triedPassword {
		return "", errPasswordTried
	}
	g.triedPassword = true
	return g.password, nil
}

func (g *greeting) answer(_, _ string, questions []string, _ []bool) ([]string, error) {
	if len(questions) == 0 {
		return nil, nil
	}
	password, err := g.givePassword()
	return slices.Repeat([]string{password}, len(questions)), err
}

// refusal returns nil unless the attempt ended in that error because either side refused the other.
func (g *greeting) refusal(err error) error {
	_, lacksAlgorithm := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	switch {
	case g.wrongHost != nil:
		return g.wrongHost
	case lacksAlgorithm:
		return fmt.Errorf("the server's kind of host key is not the known one, or its ciphers are too old: %w", err)
	case g.triedPassword || strings.Contains(err.Error(), "unable to authenticate"): // some servers just hang up on a wrong password
		return fmt.Errorf("the server does not let %s in: check the user's name, and %s or %s", g.user, keyVariable, passwordVariable)
	}
	return nil
}

func (g *greeting) trustKnownHosts() error {
	check, err := g.readKnownHosts()
	if err != nil {
		return err
	}
	g.HostKeyAlgorithms = knownAlgorithms(check, g.address)
	g.HostKeyCallback = func(address string, remote net.Addr, key ssh.PublicKey) error {
		g.wrongHost = explainHostKey(check(address, remote, key), address, key)
		return g.wrongHost
	}
	return nil
}

// readKnownHosts takes the variable for the name of a file, or else for the lines of one.
func (l login) readKnownHosts() (ssh.HostKeyCallback, error) {
	where, name := hostsVariable, l.knownHosts
	if name == "" {
		home, _ := os.UserHomeDir() // without one, no host is known
		where, name = "~/.ssh/known_hosts", filepath.Join(home, ".ssh", "known_hosts")
	}
	if _, err := os.Stat(name); err != nil { // the library reads only files
		file, err := os.CreateTemp("", "orderly-hosts-*")
		if err != nil {
			return nil, err
		}
		name = file.Name()
		defer func() { _ = os.Remove(name) }()
		_, err = file.WriteString(l.knownHosts)
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
	}
	check, err := knownhosts.New(name)
	if err != nil {
		return nil, fmt.Errorf("%s must be lines as ssh-keyscan prints them, or a readable file that has only such", where)
	}
	return check, nil
}

// knownAlgorithms has a server show a kind of key that we know it by, as it may have several. It is nil if we know none.
func knownAlgorithms(check ssh.HostKeyCallback, address string) (algorithms []string) {
	nobody, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize)) // it has the right size
	mismatch, ok := errors.AsType[*knownhosts.KeyError](check(address, &net.TCPAddr{}, nobody))
	for i := 0; ok && i < len(mismatch.Want); i++ {
		kind := mismatch.Want[i].Key.Type()
		if kind == ssh.KeyAlgoRSA {
			algorithms = append(algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		}
		algorithms = append(algorithms, kind)
	}
	return algorithms
}

func explainHostKey(err error, address string, key ssh.PublicKey) error {
	mismatch, isMismatch := errors.AsType[*knownhosts.KeyError](err)
	switch {
	case err == nil:
		return nil
	case isMismatch && len(mismatch.Want) == 0:
		return fmt.Errorf("the host is unknown: if its owner confirms the fingerprint %s, put this line in %s or ~/.ssh/known_hosts: %s",
			ssh.FingerprintSHA256(key), hostsVariable, knownhosts.Line([]string{address}, key))
	case isMismatch:
		return fmt.Errorf("the host's key %s is not the known one, so this may be another server: ask its owner before you change %s or ~/.ssh/known_hosts",
			ssh.FingerprintSHA256(key), hostsVariable)
	}
	return fmt.Errorf("the host's key %s is refused: %w", ssh.FingerprintSHA256(key), err)
}
