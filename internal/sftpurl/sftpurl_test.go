package sftpurl

import (
	"strings"
	"testing"
)

func TestLocationsAreReadAsWritten(t *testing.T) {
	for text, want := range map[string]Location{
		"sftp://feeds@example.com/out/":       {"feeds", "example.com:22", "/out"},
		"sftp://feeds@example.com":            {"feeds", "example.com:22", "/"},
		"sftp://a@b.c@[::1]:2222/my%20 out#/": {"a@b.c", "[::1]:2222", "/my%20 out#"},
		"sftp://feeds@example.com/~/out/":     {"feeds", "example.com:22", "out"},
		"sftp://feeds@example.com/~":          {"feeds", "example.com:22", "."},
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("%s gives %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestLocationWithAPasswordOrNoUserIsRefusedUnquoted(t *testing.T) {
	for _, text := range []string{"sftp://u:hunter2@host/", "sftp://u:hunter2/x@host/", "sftp://u@x:hunter2@host/", "sftp://host/out/", "sftp://u@host:out/"} {
		if _, err := Parse(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", text, err)
		}
	}
}
