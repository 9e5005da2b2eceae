package config

import (
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/orderly/orderly/internal/sftpurl"
)

var (
	urlScheme  = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+:/`)
	bucketName = regexp.MustCompile(`^[\w.-]+$`)
)

const noARN = "cannot be an ARN; give the bucket's name or the access point's alias, as in s3://alias/prefix/"

// parseLocation gives each bucket prefix or directory one spelling. Its
// messages do not quote the value, since a URL may carry a password.
func parseLocation(s setting) string {
	text := s.text()
	if text == "" {
		return ""
	}
	if rest, ok := strings.CutPrefix(text, "s3://"); ok {
		if bucket, _, _ := strings.Cut(rest, "/"); strings.HasPrefix(bucket, "arn:") {
			s.failf(noARN)
		} else if !bucketName.MatchString(bucket) {
			s.failf("must be s3://bucket/prefix/; the endpoint and credentials come from the AWS settings, such as AWS_ENDPOINT_URL")
		}
		return strings.TrimSuffix(text, "/") + "/"
	}
	if strings.HasPrefix(text, sftpurl.Scheme) {
		if _, err := sftpurl.Parse(text); err != nil {
			s.failf("%v", err)
		}
		return strings.TrimSuffix(text, "/") + "/"
	}
	if strings.HasPrefix(text, "arn:aws") {
		s.failf(noARN)
	}
	if urlScheme.MatchString(text) {
		s.failf("must be s3://bucket/prefix/, sftp://user@host/path/ or a directory; for MinIO and other S3-compatible stores, set AWS_ENDPOINT_URL")
	}
	if filepath.IsAbs(text) {
		return filepath.Clean(text)
	}
	return filepath.Join(s.doc.dir, text)
}

// IsURL reports whether a location is in a bucket or on an SFTP server, and so no directory.
func IsURL(location string) bool {
	return strings.HasPrefix(location, "s3://") || strings.HasPrefix(location, sftpurl.Scheme)
}

// settleOverSFTP is the default `settle` for an SFTP source. There a file is listed while
// it is still being uploaded, and its time has only whole seconds.
const settleOverSFTP = time.Minute

func parseSettle(s setting, source string) time.Duration {
	if !s.present() && strings.HasPrefix(source, sftpurl.Scheme) {
		return settleOverSFTP
	}
	return s.duration()
}

// folder spells a location so that it is a prefix of exactly those inside it.
func folder(location string) string {
	if IsURL(location) {
		return location
	}
	return strings.TrimSuffix(filepath.ToSlash(followLinks(location)), "/") + "/"
}

// followLinks resolves as much of an absolute path as exists.
func followLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(followLinks(parent), filepath.Base(path))
}

// checkPublish refuses a mirror that would be loaded again, or that two tables would overwrite.
func checkPublish(s setting, table *Table, all []*Table) {
	if table.Publish == "" {
		return
	}
	mirror := folder(table.Publish)
	for _, other := range all {
		if other.AnySource(func(source *Table) bool { return strings.HasPrefix(mirror, folder(source.Source)) }) {
			s.failf("lies inside the source of %s, which would load the mirror's files", other.Name)
		}
		if other != table && other.Publish != "" && folder(other.Publish) == mirror {
			s.failf("%s publishes to the same place; give each table its own", other.Name)
		}
	}
}
