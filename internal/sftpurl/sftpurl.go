// Package sftpurl reads the location of a folder on an SFTP server.
package sftpurl

import (
	"errors"
	"net"
	"path"
	"regexp"
	"strings"
)

// Scheme starts every such location.
const Scheme = "sftp://"

// A user's name may have an @ in it, as on managed servers.
var authority = regexp.MustCompile(`^([^:\s]+)@(?:([\w.-]+)|\[([0-9A-Fa-f:.]+)\])(?::(\d{1,5}))?$`)

// Location is one that has been read.
type Location struct {
	User    string
	Address string // host and port
	Folder  string // absolute, or else relative to the user's home
}

// Parse takes the path as it is written, as for a bucket. One that starts with /~/ lies in
// the user's home. An error does not quote the text, which may have a password.
func Parse(text string) (Location, error) {
	who, folder, _ := strings.Cut(strings.TrimPrefix(text, Scheme), "/")
	parts := authority.FindStringSubmatch(who)
	if parts == nil {
		return Location{}, errors.New("must be sftp://user@host/path/ or sftp://user@host:port/path/; a password belongs in ORDERLY_SFTP_PASSWORD")
	}
	port := parts[4]
	if port == "" {
		port = "22"
	}
	location := Location{User: parts[1], Address: net.JoinHostPort(parts[2]+parts[3], port), Folder: path.Clean("/" + folder)}
	if within, isInHome := strings.CutPrefix(folder+"/", "~/"); isInHome {
		location.Folder = path.Clean("./" + within)
	}
	return location, nil
}
