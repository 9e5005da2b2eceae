package model

import (
	"crypto/md5"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
)

// The names of markers and of lists. Every other file of a source is data.
const (
	Marker = "_SUCCESS"
	List   = "manifest"
)

// Now is the time of a file that was written within the quiet time.
const Now = math.MaxInt

// noSize stands for the size of a part whose list states none.
const noSize = -1

// File is the content of a path.
type File struct {
	Text   string
	Time   int // rises with each write, or is Now
	Rows   []Row
	Lines  []int          // the record of each row, under `each`
	Unread []string       // the headers that no declared column reads
	Names  map[string]int // the paths in a list, each with the size that it states, or noSize
	Broken bool           // it cannot be read
}

// Data returns a file with these rows.
func Data(rows []Row) File { return NoPeople.Data(rows) }

// ETag is the same in a bucket and in a directory.
func (f File) ETag() string { return fmt.Sprintf("%x", md5.Sum([]byte(f.Text))) }

// Source is the files that are there, by path.
type Source map[string]File

// Parts returns the paths of the data files below a folder, in order.
func (s Source) Parts(folder string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(p string) bool {
		isBelow := folder == "." || strings.HasPrefix(p, folder+"/")
		return !isBelow || !isData(p)
	})
}

func isData(name string) bool { return path.Base(name) != Marker && path.Base(name) != List }

func (s Source) has(path string) bool {
	_, there := s[path]
	return there
}

// marker returns the path of the nearest marker, if there is one.
func (s Source) marker(part string) string {
	for folder := part; folder != "."; {
		folder = path.Dir(folder)
		if marker := path.Join(folder, Marker); s.has(marker) {
			return marker
		}
	}
	return ""
}

func (s Source) names(list, part string) bool {
	_, named := s[list].Names[part]
	return named
}

// omits reports whether a list is in the source, can be read, and does not name the part.
func (s Source) omits(list, part string) bool {
	return s[list].Names != nil && !s.names(list, part)
}

// readable reports whether a file can be read. A zero-byte file needs a marker or a list to vouch for it.
func (r Rules) readable(f File) bool {
	isVouchedFor := r.Delivery.Marker || r.Delivery.Listed
	return !f.Broken && (f.Text != "" || isVouchedFor)
}
