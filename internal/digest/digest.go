// Package digest gives short names to settings and the like. They are stored,
// in tables and in the names of tables and queues, so no result may ever change.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// settingsSize is the length, in bytes, of a digest of settings.
const settingsSize = 12

// Of returns the first size bytes of the SHA-256 of text, in hexadecimal.
func Of(text string, size int) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:size])
}

// OfList digests settings whose order counts.
func OfList(settings []string) string { return Of(fmt.Sprintf("%+q", settings), settingsSize) }

// Fact is a statement about a setting. One without values is left out of a
// digest, so a release may add a setting without changing any.
type Fact struct {
	Name   string
	Values []string
}

// Text states a setting's values, unless they are all empty.
func Text(name string, values ...string) Fact { return Fact{name, values} }

// Flag states that a setting is on, if it is.
func Flag(name string, on bool) Fact {
	if on {
		return Text(name, "set")
	}
	return Text(name)
}

// OfFacts digests facts, in whatever order they come.
func OfFacts(facts []Fact) string {
	var lines []string
	for _, f := range facts {
		if strings.Join(f.Values, "") != "" {
			lines = append(lines, fmt.Sprintf("%+q %+q", f.Name, f.Values))
		}
	}
	slices.Sort(lines)
	return Of(strings.Join(lines, "\n"), settingsSize)
}
