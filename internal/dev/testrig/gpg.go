package testrig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// GPG is GnuPG with a home of its own.
type GPG struct{ home string }

// RequireGPG skips the test if GnuPG is not installed.
func RequireGPG(t testing.TB) {
	t.Helper()
	RequireProgram(t, "gpg")
	RequireProgram(t, "gpg-agent")
}

// NewGPG returns a GPG that ends with the test. It skips the test if GnuPG is not installed.
func NewGPG(t testing.TB) *GPG {
	t.Helper()
	RequireGPG(t)
	g, err := StartGPG()
	Must(t, err)
	t.Cleanup(func() { Must(t, g.Close()) })
	return g
}

// StartGPG returns a GPG without keys, which the caller must close.
func StartGPG() (*GPG, error) {
	home, err := os.MkdirTemp("", "gpg") // the path of the agent's socket has to be short
	if err != nil {
		return nil, err
	}
	const quickHashes = "s2k-count 65536\n"
	return &GPG{home}, os.WriteFile(filepath.Join(home, "gpg-agent.conf"), []byte(quickHashes), 0o600)
}

// Run returns what gpg prints. It asks nothing, and contacts no server.
func (g *GPG) Run(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	usual := strings.Fields("--batch --yes --quiet --disable-dirmngr --pinentry-mode loopback --trust-model always --s2k-count 65536 --homedir")
	command := exec.CommandContext(ctx, "gpg", slices.Concat(usual, []string{g.home}, args)...)
	var complaints bytes.Buffer
	command.Stdin = bytes.NewReader(input)
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("gpg %q: %w: %s", args, err, &complaints)
	}
	return output, nil
}

// Must is Run for a test.
func (g *GPG) Must(t testing.TB, input string, args ...string) string {
	t.Helper()
	output, err := g.Run(t.Context(), []byte(input), args...)
	Must(t, err)
	return string(output)
}

// NewKey makes a key that signs and encrypts, and returns it in ASCII armor. The algorithm is as for --quick-generate-key.
func (g *GPG) NewKey(ctx context.Context, name, algorithm, passphrase string) (private, public string, _ error) {
	usage := "sign,encrypt"
	if algorithm == "future-default" { // which has a subkey to encrypt
		usage = "default"
	}
	if _, err := g.Run(ctx, nil, "--passphrase", passphrase, "--quick-generate-key", name, algorithm, usage, "never"); err != nil {
		return "", "", err
	}
	secret, secretErr := g.Run(ctx, nil, "--passphrase", passphrase, "--armor", "--export-secret-keys", name)
	open, openErr := g.Run(ctx, nil, "--armor", "--export", name)
	return string(secret), string(open), errors.Join(secretErr, openErr)
}

// Close ends the agent and removes the home.
func (g *GPG) Close() error {
	kill := exec.CommandContext(context.Background(), "gpgconf", "--homedir", g.home, "--kill", "all")
	return errors.Join(kill.Run(), os.RemoveAll(g.home))
}
