package embedded

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"strconv"
)

const socketDirPrefix = "orderly-socket-"

// createSocketDir makes a folder that only the server's account and root can enter.
// That is all the access control there is, and it needs no password.
//
// A socket's path is limited to about 100 bytes, so it cannot lie beside the data,
// and TMPDIR, which may be long or private, is only the second choice.
func (c *cluster) createSocketDir() (err error) {
	if c.socketDir, err = os.MkdirTemp("/tmp", socketDirPrefix); err != nil {
		if c.socketDir, err = os.MkdirTemp("", socketDirPrefix); err != nil {
			return fmt.Errorf("make a folder for the socket (set TMPDIR to a writable one): %w", err)
		}
	}
	if err := c.account.own(c.socketDir); err != nil {
		return err
	}
	if err := removeIfPresent(c.folder.path(socketLink)); err != nil {
		return err
	}
	return os.Symlink(c.socketDir, c.folder.path(socketLink))
}

// findSocketDir follows the link that the first command left.
func (c *cluster) findSocketDir() (err error) {
	if c.socketDir, err = os.Readlink(c.folder.path(socketLink)); err != nil {
		return err
	}
	if _, err := os.Stat(c.socketDir); err != nil {
		return fmt.Errorf("another command is using it, but its socket is out of reach, as from another container: %w", err)
	}
	return nil
}

// port is part of the socket's name, even when the server does not listen on TCP.
func (c *cluster) port() string { return strconv.Itoa(cmp.Or(c.options.Port, 5432)) }

// url returns the connection string. It spells out what the user's PG* settings,
// meant for other servers, would otherwise decide.
func (c *cluster) url() string {
	query := url.Values{"host": {c.socketDir}, "port": {c.port()}, "sslmode": {"disable"}, "channel_binding": {"disable"}}
	return "postgres://" + Superuser + "@/postgres?" + query.Encode()
}
