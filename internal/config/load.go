package config

import (
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Load reads and validates a configuration file. Every error is an *Error.
func Load(path string) (*Config, error) {
	// Taken before reading, so that it is never later than an edit we missed.
	loadedAt := time.Now()
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, Errorf("%s does not exist: name the configuration with -c, or write one with `orderly init SOURCE`", path)
	}
	if err != nil {
		return nil, &Error{Err: err}
	}
	config, err := Parse(path, content)
	if err != nil {
		return nil, err
	}
	config.LoadedAt = loadedAt
	return config, nil
}

// Parse is Load for content that need not be in a file yet.
func Parse(path string, content []byte) (*Config, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, &Error{Err: err}
	}
	root, err := parseYAML(path, string(content))
	if err != nil {
		return nil, err
	}
	if err := refuseUndecided(path, root); err != nil {
		return nil, err
	}

	doc := &document{file: path, dir: dir}
	top := setting{doc: doc, line: root.Line, node: root, schema: wholeSchema()}.section()
	config := &Config{
		File:     path,
		Dir:      dir,
		Database: parseDatabase(top.get("database")),
		Retry:    parseRetry(top.get("retry").section()),
		Serve:    parseServe(top.get("serve").section()),
		Notify:   parseNotify(top.get("notify")),
		Tables:   parseTables(top.get("tables")),
	}
	if doc.err != nil {
		return nil, doc.err
	}
	return config, nil
}

func parseDatabase(s setting) string {
	if s.text() == Embedded {
		return Embedded
	}
	return s.connectionString("a postgres:// URL, a keyword=value connection string or `embedded`")
}

// connectionString checks only the outline of the value, and never quotes it.
func (s setting) connectionString(expected string) string {
	text := s.text()
	scheme, _, isURL := strings.Cut(text, "://")
	isPostgresURL := isURL && (scheme == "postgres" || scheme == "postgresql")
	if !isPostgresURL && !strings.Contains(scheme, "=") {
		s.failf("must be %s", expected)
	}
	return text
}

func parseRetry(s section) Retry {
	return Retry{
		Attempts: s.get("attempts").positive(),
		Base:     s.get("base").duration(),
		Cap:      s.get("cap").duration(),
	}
}

func parseServe(s section) Serve {
	listen := s.get("listen")
	serve := Serve{
		Listen:      listen.orDefault().text(),
		Token:       s.get("token").textOrEmpty(),
		SQS:         parseQueueURL(s.get("sqs")),
		MinIOListen: s.get("minio_listen").flag(),
	}
	host, port, err := net.SplitHostPort(serve.Listen)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		listen.expected("a host and port such as 127.0.0.1:8080")
	}
	if serve.Token == "" && !IsLoopback(host) {
		listen.failf("other machines can reach %s, so serve.token is required", listen.written())
	}
	return serve
}

func parseQueueURL(s setting) string {
	text := s.textOrEmpty()
	if text == "" {
		return ""
	}
	if u, isHTTP := parseHTTPURL(text); !isHTTP || u.Host == "" {
		s.failf("must be the queue's URL, such as https://sqs.us-east-1.amazonaws.com/123456789012/orders")
	}
	return text
}

func parseHTTPURL(text string) (u *url.URL, isHTTP bool) {
	u, err := url.Parse(text)
	return u, err == nil && (u.Scheme == "https" || u.Scheme == "http")
}

// IsLoopback reports whether a host, without its port, is this machine whatever DNS says.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && addr.IsLoopback())
}
