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
	timeout                   time.Duration
}

// loginAttempt is one attempt to log in.
type loginAttempt struct {
	ssh.ClientConfig
	login
	wrongHost     error // why we refused the server
	triedPassword bool
}

func (l login) newAttempt() (*loginAttempt, error) {
	a := &loginAttempt{login: l, ClientConfig: ssh.ClientConfig{User: l.user}}
	if l.key == "" && l.password == "" {
		return nil, fmt.Errorf("set %s to the private key of %s, or %s", keyVariable, l.user, passwordVariable)
	}
	if l.key != "" {
		signer, err := l.signer()
		if err != nil {
			return nil, err
		}
		a.Auth = append(a.Auth, ssh.PublicKeys(signer))
	}
	if l.password != "" {
		a.Auth = append(a.Auth, ssh.PasswordCallback(a.givePassword), ssh.KeyboardInteractive(a.answer))
	}
	return a, a.trustKnownHosts()
}

// signer reads the private key. The variable has either a file's name or the key
// itself. If the key has a passphrase, the password is taken for that.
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

// givePassword gives the password only once. A server may ask for it in two
// ways, and would count a wrong one twice towards locking the account.
func (a *loginAttempt) givePassword() (string, error) {
	if a.triedPassword {
		return "", errPasswordTried
	}
	a.triedPassword = true
	return a.password, nil
}

// answer gives the password to a server that asks for it as a keyboard-interactive prompt.
func (a *loginAttempt) answer(_, _ string, questions []string, _ []bool) ([]string, error) {
	if len(questions) == 0 {
		return nil, nil
	}
	password, err := a.givePassword()
	return slices.Repeat([]string{password}, len(questions)), err
}

// refusal explains the error of a handshake in which either side refused the
// other. It returns nil for any other error, such as a cut connection.
func (a *loginAttempt) refusal(err error) error {
	_, lacksAlgorithm := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	switch {
	case a.wrongHost != nil:
		return a.wrongHost
	case lacksAlgorithm:
		return fmt.Errorf("the server's kind of host key is not the known one, or its ciphers are too old: %w", err)
	case a.triedPassword || strings.Contains(err.Error(), "unable to authenticate"): // some servers just hang up on a wrong password
		return fmt.Errorf("the server does not let %s in: check the user's name, and %s or %s", a.user, keyVariable, passwordVariable)
	}
	return nil
}

func (a *loginAttempt) trustKnownHosts() error {
	check, err := a.readKnownHosts()
	if err != nil {
		return err
	}
	a.HostKeyAlgorithms = knownAlgorithms(check, a.address)
	a.HostKeyCallback = func(address string, remote net.Addr, key ssh.PublicKey) error {
		a.wrongHost = explainHostKey(check(address, remote, key), address, key)
		return a.wrongHost
	}
	return nil
}

// readKnownHosts returns the check of a server's host key. The variable has
// either the name of a known_hosts file or the lines of one.
func (l login) readKnownHosts() (ssh.HostKeyCallback, error) {
	origin := hostsVariable
	name := l.knownHosts
	if name == "" {
		home, _ := os.UserHomeDir() // without one, no host is known
		origin = "~/.ssh/known_hosts"
		name = filepath.Join(home, ".ssh", "known_hosts")
	}
	if _, err := os.Stat(name); err != nil {
		// The library reads only files, so the lines are put in one.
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
		return nil, fmt.Errorf("%s must be lines as ssh-keyscan prints them, or a readable file that has only such", origin)
	}
	return check, nil
}

// knownAlgorithms returns the algorithms of the host keys that are known for an
// address, or nil if there are none. A server may have several keys, and must
// be asked for one of those.
func knownAlgorithms(check ssh.HostKeyCallback, address string) (algorithms []string) {
	// The library lists the known keys only in its error about a wrong one.
	wrongKey, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize)) // this fails only for another size
	mismatch, ok := errors.AsType[*knownhosts.KeyError](check(address, &net.TCPAddr{}, wrongKey))
	if !ok {
		return nil
	}
	for _, known := range mismatch.Want {
		kind := known.Key.Type()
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
