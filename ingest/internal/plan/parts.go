package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/manifest/arrivals"
	"github.com/orderly/orderly/objstore"
)

// SeeDeliveries takes in a whole listing of a table that has `delivery`: the
// objects that are parts, and the recorded state of each delivery.
func (s *Survey) SeeDeliveries(g *Grouping, objects []objstore.Object, recorded map[string]arrivals.Delivery) {
	s.grouping, s.deliveries = g, map[string]*Delivery{}
	for name, state := range recorded {
		d := s.delivery(name)
		d.Delivery = state
		d.recorded = state
	}
	unlisted := s.invalidateUnlisted()
	for _, object := range objects {
		if !unlisted[object.Path] {
			s.See(object)
		}
	}
	for name, list := range g.Lists {
		s.delivery(name) // a list makes a delivery, even before any part is there
		if list.Fault != "" {
			s.See(list.Object) // so that the list is rejected like a file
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

// delivery returns the one that has the name, adding it if need be.
func (s *Survey) delivery(name string) *Delivery {
	if s.deliveries[name] == nil {
		cfg := s.grouping.cfg
		// With many rows per key, a bad or erased row in one part keeps its order out of the others.
		mayLeaveRowsOut := s.grouping.Erases || cfg.MaxBadRows != config.Tolerance{}
		state := arrivals.Delivery{Name: name}
		s.deliveries[name] = &Delivery{Delivery: state, recorded: state, rereads: cfg.ManyRowsPerKey && mayLeaveRowsOut}
	}
	return s.deliveries[name]
}

// join adds a file to its delivery, and reports whether it has one. If it should have one and does not, it
// gets a Fault.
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
			gone = append(gone, d.recorded)
		case d.Reason != d.recorded.Reason:
			state := d.recorded
			state.Wait = d.Wait
			changed = append(changed, state)
		}
	}
	return changed, gone
}

// TrustsMarkerSince reports whether any part is to load on the word of a marker that was written after a
// time.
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

// Purge returns the units that take out the named files that are gone.
func (s *Survey) Purge(named func(path string) bool) (work []Unit) {
	for path, file := range s.unseen {
		if named(path) {
			work = append(work, Decide(file, objstore.Object{}, true))
		}
	}
	for _, u := range s.invalid {
		if named(u.File.Path) {
			work = append(work, u)
		}
	}
	for _, d := range s.deliveries {
		work = append(work, d.purge(named)...)
	}
	return byPath(work)
}
