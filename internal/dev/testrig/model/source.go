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

// File is what a path holds.
type File struct {
	Text   string
	Time   int
	Rows   []Row
	Lines  []int          // the record of each row, under `each`
	Unread []string       // the headers that no declared column reads
	Names  map[string]int // the paths in a list, each with the size that it states, or -1
	Broken bool           // it cannot be read
}

// Data returns a file with these rows.
func Data(rows []Row) File { return File{Text: string(CSV(rows)), Rows: rows} }

// ETag is the same in a bucket and in a directory.
func (f File) ETag() string { return fmt.Sprintf("%x", md5.Sum([]byte(f.Text))) }

// Source is the files that are there, by path.
type Source map[string]File

// Parts returns the paths of the data files below a folder, in order.
func (s Source) Parts(folder string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(p string) bool {
		return path.Base(p) == Marker || path.Base(p) == List || folder != "." && !strings.HasPrefix(p, folder+"/")
	})
}

func (s Source) has(path string) bool {
	_, there := s[path]
	return there
}

// marker returns the path of the nearest marker, if there is one.
func (s Source) marker(part string) string {
	for folder := part; folder != "."; {
		if folder = path.Dir(folder); s.has(path.Join(folder, Marker)) {
			return path.Join(folder, Marker)
		}
	}
	return ""
}

func (s Source) names(list, part string) bool {
	_, named := s[list].Names[part]
	return named
}

// forsakes reports whether a list is there to say that the part is not its own.
func (s Source) forsakes(list, part string) bool {
	return s[list].Names != nil && !s.names(list, part)
}

// UnitOf returns the name of the file or delivery that a data file belongs to,
// or "" if it is in no list.
func (t Table) UnitOf(s Source, part string) string {
	stored, loaded := t.content(part)
	switch folders := strings.Split(path.Dir(part), "/"); {
	case !t.delivers() || t.ungrouped(part):
		return part
	case t.Delivery.Grouped:
		return folders[1]
	case t.Delivery.Listed:
		return t.listOf(s, part)
	case !t.Delivery.Marker || t.Replaces != WholeTable:
	case s.marker(part) != "":
		return path.Dir(s.marker(part))
	case loaded && stored.Unit != part:
		return stored.Unit
	}
	return path.Dir(part)
}

func (r Rules) ungrouped(part string) bool { return r.Delivery.Grouped && strings.Count(part, "/") < 2 }

func (t Table) listOf(s Source, part string) (greatest string) {
	for list := range s {
		if s.names(list, part) {
			greatest = max(greatest, list)
		}
	}
	stored, loaded := t.content(part)
	if loaded && stored.Unit != part && !s.forsakes(stored.Unit, part) && (greatest == "" || !s.has(part) || t.unchanged(s, part)) {
		return max(greatest, stored.Unit)
	}
	return greatest
}

// Seen returns the source without the data files that no list makes a part.
func (t Table) Seen(s Source) Source {
	seen := maps.Clone(s)
	for _, part := range s.Parts(".") {
		if t.UnitOf(s, part) == "" {
			delete(seen, part)
		}
	}
	return seen
}

// complete reports whether the delivery of these parts may load new content.
func (t Table) complete(s Source, name string, parts []string) bool {
	if t.Delivery.Listed {
		// A first list of files that have all loaded brings nothing new, and some of them may have expired.
		bringsNothing := t.lists[name] == "" && !slices.ContainsFunc(parts, func(part string) bool { return !t.unchanged(s, part) })
		for part, size := range s[name].Names {
			if _, loaded := t.content(part); t.listOf(s, part) != name || loaded && !s.has(part) && bringsNothing {
				continue
			}
			if !s.has(part) || s[part].Time > s[name].Time || size >= 0 && size != len(s[part].Text) {
				return false
			}
		}
		return s.has(name)
	}
	quiet := t.Delivery.Quiet && !slices.ContainsFunc(parts, func(part string) bool { return s[part].Time == Now })
	if !t.Delivery.Marker {
		return quiet || !t.Delivery.Quiet
	}
	return !slices.ContainsFunc(parts, func(part string) bool {
		marker := s.marker(part)
		return marker == "" || s[marker].Time < s[part].Time && !quiet
	})
}

// readable says that a zero-byte file needs a marker or a list to vouch for it.
func (r Rules) readable(f File) bool {
	return !f.Broken && (f.Text != "" || r.Delivery.Marker || r.Delivery.Listed)
}
