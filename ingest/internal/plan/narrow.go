package plan

import (
	"maps"
	"path"
	"slices"

	"github.com/orderly/orderly/manifest"
)

// Narrow leaves only the files at the paths, and the deliveries that those are
// a part, marker or list of. The survey's scope must be All. It reports whether
// one of the paths is a marker above other folders.
func (s *Survey) Narrow(paths map[string]bool) (markerAbove bool) {
	g := s.grouping
	names := map[string]bool{}   // of the deliveries that the paths name
	markers := map[string]bool{} // the folders of the markers among the paths
	for file := range paths {
		switch {
		case !g.cfg.IsMarkerOrList(file):
			names[g.nameOf(&Unit{}, file)] = true
		case g.rules.ListedIn != "":
			names[file] = true
		default:
			markers[path.Dir(file)] = true
		}
	}
	s.present = slices.DeleteFunc(s.present, func(u Unit) bool { return !paths[u.File.Path] })
	s.invalid = slices.DeleteFunc(s.invalid, func(u Unit) bool { return u.Uncommitted && !paths[u.File.Path] })
	s.Listed = int64(len(s.present))
	maps.DeleteFunc(s.unseen, func(path string, _ manifest.File) bool { return !paths[path] })
	for name, d := range s.deliveries {
		isCovered, fromAbove := g.coveredBy(d, markers)
		markerAbove = markerAbove || fromAbove
		isNamed := names[name] || markers[name] || d.hasPartAmong(paths)
		isEmpty := len(d.Parts) == 0 // it stays, so that its record can be deleted
		if isNamed || isCovered || isEmpty {
			s.Listed += d.countPresent()
		} else {
			delete(s.deliveries, name)
		}
	}
	return markerAbove
}

// coveredBy reports whether the nearest marker of some part is in one of the folders, and
// whether such a marker lies above both the delivery's folder and the part's.
func (g *Grouping) coveredBy(d *Delivery, folders map[string]bool) (isCovered, fromAbove bool) {
	if len(folders) == 0 {
		return false, false
	}
	for i := range d.Parts {
		p := &d.Parts[i]
		if !p.Present() {
			continue
		}
		folder := g.markerOver(p.File.Path)
		if !folders[folder] {
			continue
		}
		isCovered = true
		if folder != d.Name && folder != path.Dir(p.File.Path) {
			fromAbove = true
		}
	}
	return isCovered, fromAbove
}

// hasPartAmong reports whether the paths have one of its parts, or the list with which one last loaded.
func (d *Delivery) hasPartAmong(paths map[string]bool) bool {
	return slices.ContainsFunc(d.Parts, func(p Unit) bool { return paths[p.File.Path] || paths[p.File.Delivery] })
}

func (d *Delivery) countPresent() (parts int64) {
	for i := range d.Parts {
		if d.Parts[i].Present() {
			parts++
		}
	}
	return parts
}
