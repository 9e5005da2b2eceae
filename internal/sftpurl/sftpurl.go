// Package sftpurl reads the location of a folder on an SFTP server.
package sftpurl

import (
	"cmp"
	"errors"
	"net"
	"path"
	"regexp"
	"strings"
)

// Scheme starts every such location.
const Scheme = "sftp://"

// authority matches user@host:port. Its groups are the user, a host's name, an
// IPv6 address and the port. A user's name may have an @ in it, as on managed servers.
var authority = regexp.MustCompile(`^([^:\s]+)@(?:([\w.-]+)|\[([0-9A-Fa-f:.]+)\])(?::(\d{1,5}))?$`)

// Location is a parsed sftp:// URL.
type Location struct {
	User    string
	Address string // host and port
	Folder  string // absolute, or else relative to the user's home
}

// Parse reads a location. Its path is taken as written, without URL decoding,
// and lies in the user's home if it starts with /~/. An error does not quote
// the text, which may have a password.
func Parse(text string) (Location, error) {
	userAndHost, folder, _ := strings.Cut(strings.TrimPrefix(text, Scheme), "/")
	groups := authority.FindStringSubmatch(userAndHost)
	if groups == nil {
		return Location{}, errors.New("must be sftp://user@host/path/ or sftp://user@host:port/path/; a password belongs in ORDERLY_SFTP_PASSWORD")
	}
	host := cmp.Or(groups[2], groups[3])
	port := cmp.Or(groups[4], "22")
	return Location{User: groups[1], Address: net.JoinHostPort(host, port), Folder: cleanFolder(folder)}, nil
}

func cleanFolder(folder string) string {
	if within, isInHome := strings.CutPrefix(folder+"/", "~/"); isInHome {
		return path.Clean("./" + within)
	}
	return path.Clean("/" + folder)
}
