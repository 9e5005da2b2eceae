package partlist

import (
	"fmt"
	"net/url"
	pathpkg "path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/orderly/orderly/internal/decode"
)

var (
	urlScheme = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]+):/`)
	drive     = regexp.MustCompile(`^[A-Za-z]:[/\\]`)
	dotStep   = regexp.MustCompile(`(^|/)\.\.?(/|$)`)
)

// Resolve returns the path, relative to source, of a file that a list names.
// Source is spelled like config.Table.Source, and list is relative to it. The
// file need not exist: exists only settles a name that has two readings.
func Resolve(source, list, name string, exists func(path string) bool) (path string, err error) {
	var scheme string
	if m := urlScheme.FindStringSubmatch(name); m != nil {
		scheme = strings.ToLower(m[1])
	}
	inside := false
	switch {
	case scheme == "s3" || scheme == "s3a" || scheme == "s3n":
		path, inside = inBucket(source, name[len(scheme+":"):])
	case scheme == "file":
		path, inside = atFileURL(source, name, exists)
	case scheme != "":
	case strings.HasPrefix(name, "/") || filepath.IsAbs(name) || drive.MatchString(name):
		path, inside = inDirectory(source, name)
	default:
		path, inside = beside(list, filepath.ToSlash(name), exists)
	}
	switch {
	case !inside:
		return "", fmt.Errorf("the list names %s, which lies outside `source`", shown(name))
	case !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl):
		return "", fmt.Errorf("the list names %s, which has a character that no part's name may have", shown(name))
	case path == "" || path == "." || strings.HasSuffix(name, "/"):
		return "", fmt.Errorf("the list names %s, which is a folder", shown(name))
	case decode.Hidden(path):
		return "", fmt.Errorf("the list names %s, which is hidden: a name in its path starts with _ or a dot", shown(name))
	case scheme != "" && strings.Contains(path, "?") && !exists(path):
		return "", fmt.Errorf("the list names %s with a query string; it must name the file alone", shown(name))
	}
	return path, nil
}

// inBucket takes an S3 URL without its scheme. Its key is not percent-encoded.
func inBucket(source, rest string) (path string, inside bool) {
	authority, key, _ := strings.Cut(strings.TrimPrefix(rest, "//"), "/")
	bucket := authority[strings.LastIndex(authority, "@")+1:]
	if dotStep.MatchString(key) {
		key = pathpkg.Clean(key)
		if climbs(key) {
			return "", false
		}
	}
	return strings.CutPrefix("s3://"+bucket+"/"+key, source)
}

// atFileURL also takes Hadoop's file:/path, and a path that was never percent-encoded.
func atFileURL(source, name string, exists func(string) bool) (path string, inside bool) {
	local := name[len("file:"):]
	if rest, hasHost := strings.CutPrefix(local, "//"); hasHost {
		local = strings.TrimPrefix(rest, "localhost")
		if !strings.HasPrefix(local, "/") {
			return "", false
		}
	}
	if drive.MatchString(local[1:]) {
		local = local[1:]
	}
	path, inside = inDirectory(source, local)
	decoded, err := url.PathUnescape(local)
	mayBeEncoded := err == nil && decoded != local
	if mayBeEncoded && (!inside || !exists(path)) {
		return inDirectory(source, decoded)
	}
	return path, inside
}

func inDirectory(source, name string) (path string, inside bool) {
	if !filepath.IsAbs(source) || !filepath.IsAbs(name) {
		return "", false
	}
	if path, inside = under(source, name); !inside {
		if target, err := filepath.EvalSymlinks(source); err == nil {
			return under(target, name)
		}
	}
	return path, inside
}

func under(directory, name string) (path string, inside bool) {
	path, err := filepath.Rel(directory, name)
	path = filepath.ToSlash(path)
	return path, err == nil && !climbs(path)
}

// beside resolves a relative name against the list's folder, unless the file exists only relative to the top of the source.
func beside(list, name string, exists func(string) bool) (path string, inside bool) {
	near := pathpkg.Join(pathpkg.Dir(list), name)
	top := pathpkg.Clean(name)
	hasTwoReadings := near != top && !climbs(top)
	if hasTwoReadings && !exists(near) && exists(top) {
		return top, true
	}
	return near, !climbs(near)
}

// climbs reports whether a cleaned relative path leads out of its folder.
func climbs(clean string) bool { return clean == ".." || strings.HasPrefix(clean, "../") }

// shown quotes a name without what may be a URL's user info or query string.
// It does not parse the URL, since a pasted secret may contain any character.
func shown(name string) string {
	const most = 300
	start := 0
	if i := strings.Index(name, "//"); i >= 0 && !strings.ContainsAny(name[:i], "?#@") {
		start = i + len("//")
	}
	end := len(name)
	if i := strings.IndexAny(name, "?#"); i >= 0 {
		end = i
	}
	host := start
	if start > 0 || urlScheme.MatchString(name) {
		host = max(start, strings.LastIndex(name, "@")+1)
	}
	text := name[:start] + "..."
	if host <= end {
		text = name[:start] + name[host:end]
	}
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "..."
	}
	return strconv.Quote(text)
}
