package plan

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/manifest/arrivals"
	"github.com/orderly/orderly/objstore"
)

// SeeDeliveries takes in a whole listing of a table that has `delivery`: the
// objects that are parts, and the recorded state of each delivery.
func (s *Survey) SeeDeliveries(g *Grouping, objects []objstore.Object, recorded map[string]arrivals.Delivery) {
	s.grouping, s.deliveries = g, map[string]*Delivery{}
	for name, state := range recorded {
		d := s.delivery(name)
		d.Delivery, d.seen = state, state
	}
	superseded := s.voidSuperseded()
	for _, object := range objects {
		if !superseded[object.Path] {
			s.See(object)
		}
	}
	for name, list := range g.Lists {
		if s.delivery(name); list.Fault != "" {
			s.See(list.Object)
		}
	}
	for path, file := range s.unseen {
		if s.join(&Unit{File: file}) {
			delete(s.unseen, path)
		}
	}
	for _, d := range s.deliveries {
		byPath(d.Parts)
		g.judge(d)
	}
}

func (s *Survey) delivery(name string) *Delivery {
	if s.deliveries[name] == nil {
		cfg, state := s.grouping.cfg, arrivals.Delivery{Name: name}
		s.deliveries[name] = &Delivery{Delivery: state, seen: state, rereads: cfg.ManyRowsPerKey && (s.grouping.Erases || cfg.MaxBadRows != config.Tolerance{})}
	}
	return s.deliveries[name]
}

// join adds a file to its delivery. If it has none, it says why.
func (s *Survey) join(u *Unit) bool {
	g := s.grouping
	if list, isList := g.Lists[u.File.Path]; isList {
		u.Fault = list.Fault
		return false
	}
	name := g.nameOf(u, u.File.Path)
	if name == "" {
		if u.Present() && u.Fault == "" {
			u.Fault = fmt.Sprintf("the path gives no delivery, as it does not match `group` %s", g.rules.Group)
		}
		return false
	}
	if by := g.listedBy[u.File.Path]; by != "" && by != name {
		g.elsewhere[u.File.Path] = true
	}
	u.Delivery = s.delivery(name)
	u.Delivery.Parts = append(u.Delivery.Parts, *u)
	return true
}

// States returns the deliveries that have begun or ceased to wait, or do so for
// another reason, and those of which nothing is left.
func (s *Survey) States() (changed, gone []arrivals.Delivery) {
	for name, d := range s.deliveries {
		_, listed := s.grouping.Lists[name]
		switch {
		case len(d.Parts) == 0 && !listed:
			gone = append(gone, d.seen)
		case d.Reason != d.seen.Reason:
			state := d.seen
			state.Wait = d.Wait
			changed = append(changed, state)
		}
	}
	return changed, gone
}

// TrustsMarkerSince reports whether new parts are to load on the word of a marker no older than that.
func (s *Survey) TrustsMarkerSince(since time.Time) bool {
	for _, d := range s.deliveries {
		loadsOnRecentMarker := func(p Unit) bool {
			isToLoad := p.Present() && (p.IsNew() || d.IsRewritten())
			return isToLoad && s.grouping.Markers[s.grouping.markerOver(p.File.Path)].After(since)
		}
		if !d.Stands() && slices.ContainsFunc(d.Parts, loadsOnRecentMarker) {
			return true
		}
	}
	return false
}

// Narrow leaves only the files at the paths, and the deliveries that those are
// a part, marker or list of. The survey's scope must be All. It reports whether
// one is a marker above other folders.
func (s *Survey) Narrow(paths map[string]bool) (markerAbove bool) {
	g, names, markers := s.grouping, map[string]bool{}, map[string]bool{}
	for file := range paths {
		switch {
		case !g.cfg.IsSign(file):
			names[g.nameOf(&Unit{}, file)] = true
		case g.rules.ListedIn != "":
			names[file] = true
		default:
			markers[path.Dir(file)] = true
		}
	}
	s.present = slices.DeleteFunc(s.present, func(u Unit) bool { return !paths[u.File.Path] })
	s.void = slices.DeleteFunc(s.void, func(u Unit) bool { return u.Uncommitted && !paths[u.File.Path] })
	s.Listed = int64(len(s.present))
	maps.DeleteFunc(s.unseen, func(path string, _ manifest.File) bool { return !paths[path] })
	for name, d := range s.deliveries {
		wanted, present := names[name] || markers[name] || len(d.Parts) == 0, int64(0)
		for _, p := range d.Parts {
			wanted = wanted || paths[p.File.Path] || paths[p.File.Delivery]
			if !p.Present() {
				continue
			}
			if present++; len(markers) == 0 {
				continue
			}
			if folder := g.markerOver(p.File.Path); markers[folder] {
				wanted, markerAbove = true, markerAbove || folder != name && folder != path.Dir(p.File.Path)
			}
		}
		if !wanted {
			delete(s.deliveries, name)
			continue
		}
		s.Listed += present
	}
	return markerAbove
}

// Purge returns the units that take out the named files that are gone.
func (s *Survey) Purge(named func(path string) bool) (work []Unit) {
	for path, file := range s.unseen {
		if named(path) {
			work = append(work, Decide(file, objstore.Object{}, true))
		}
	}
	for _, u := range s.void {
		if named(u.File.Path) {
			work = append(work, u)
		}
	}
	for _, d := range s.deliveries {
		work = append(work, d.purge(named)...)
	}
	return byPath(work)
}
