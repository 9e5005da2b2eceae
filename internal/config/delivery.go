package config

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/orderly/orderly/internal/hidden"
)

// IsMarkerOrList reports whether a file is a marker or a list, and so has no rows.
func (t *Table) IsMarkerOrList(file string) bool {
	name := file[strings.LastIndexByte(file, '/')+1:]
	switch {
	case t.Delivery == nil || name == "":
		return false
	case t.ReadsLists():
		return t.isList(file)
	}
	return name == t.Delivery.Marker && !hidden.InFolder(file)
}

// isList lets a list have a name such as _manifest, as exporters give it. But work
// in progress lies in hidden folders, so those count only if `listed_in` names one.
func (t *Table) isList(file string) bool {
	if t.Excludes(file) {
		return false
	}
	isVisible := !isHiddenList(file) || t.Delivery.NamesHidden()
	return isVisible && doublestar.MatchUnvalidated(t.Delivery.ListedIn, t.Within(file))
}

// ReadsLists reports whether only the files that a list names are loaded.
func (t *Table) ReadsLists() bool { return t.Delivery != nil && t.Delivery.ListedIn != "" }

// NamesHidden reports whether ListedIn itself has a hidden folder, or a name that starts with a dot.
func (d *Delivery) NamesHidden() bool { return isHiddenList(d.ListedIn) }

func isHiddenList(path string) bool {
	return hidden.InFolder(path) || strings.Contains("/"+path, "/.")
}

// MarkerOver returns the nearest folder at or above a file that has a marker, or "". The top is ".".
func MarkerOver(file string, hasMarker func(folder string) bool) string {
	for file != "." && file != "/" {
		file = path.Dir(file)
		if hasMarker(file) {
			return file
		}
	}
	return ""
}
