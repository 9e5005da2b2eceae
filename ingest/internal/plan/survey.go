package plan

import (
	"cmp"
	"slices"

	"github.com/orderly/orderly/internal/lake"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/manifest/arrivals"
	"github.com/orderly/orderly/objstore"
)

// Scope says which of the listed files a survey keeps a unit for.
type Scope uint8

// From the narrowest to the widest.
const (
	Changed           Scope = iota // those that differ from the manifest
	ChangedOrRejected              // and those that stand rejected, which stop an atomic run
	All
)

// Survey compares a listing with the manifest, one object at a time.
type Survey struct {
	Listed   int64
	Stored   int             // files with rows stored
	Lake     lake.Evidence   // must be complete before See is given a file that it concerns
	Settling Settling        // must be set before See is called
	Deferred []arrivals.Wait // why each file that stands alone and waits does so

	scope   Scope
	unseen  map[string]manifest.File // the known files that the listing has not had so far
	present []Unit                   // the listed files in scope, other than parts
	invalid []Unit                   // a lake's uncommitted or unlisted files, whose rows go whatever the settings say

	grouping   *Grouping // nil without `delivery`
	deliveries map[string]*Delivery
}

// NewSurvey takes over files, the state of each known path.
func NewSurvey(files map[string]manifest.File, scope Scope) *Survey {
	s := &Survey{scope: scope, unseen: files}
	for _, file := range files {
		if file.StoredETag != "" {
			s.Stored++
		}
	}
	return s
}

// See takes in an object of the listing.
func (s *Survey) See(object objstore.Object) {
	file := s.unseen[object.Path]
	file.Path = object.Path
	delete(s.unseen, object.Path)
	u := s.decideOn(file, object)
	if u.Uncommitted {
		s.invalid = append(s.invalid, u)
		return
	}
	s.Listed++
	if s.grouping != nil && s.join(&u) {
		return
	}
	u = s.Settling.Defer(u)
	if u.Waits() {
		s.Deferred = append(s.Deferred, u.Wait)
	}
	isAskedFor := s.scope == All || s.scope == ChangedOrRejected && u.StandsRejected()
	if isAskedFor || u.differs() {
		s.present = append(s.present, u)
	}
}

// Work returns the units that are in scope, and those of all files that are
// gone. removes says whose rows then go.
func (s *Survey) Work(removes func(path string) bool) []Unit {
	work := slices.Concat(s.present, s.invalid)
	for path, file := range s.unseen {
		work = append(work, Decide(file, objstore.Object{}, removes(path)))
	}
	for _, d := range s.deliveries {
		work = append(work, d.work(s.scope, removes)...)
	}
	return byPath(work)
}

// Files returns a unit for every file in scope or gone, and for every part. Only
// the parts that a rewrite has left behind, and a lake's invalid files, are to be removed.
func (s *Survey) Files() []Unit {
	units := slices.Concat(s.present, s.invalid)
	for _, file := range s.unseen {
		units = append(units, Decide(file, objstore.Object{}, false))
	}
	for _, d := range s.deliveries {
		for _, p := range d.Parts {
			units = append(units, p.decide(d.IsRewritten()))
		}
	}
	return byPath(units)
}

// Gone returns the known paths that the listing lacks, also those of deliveries that wait or are rejected.
func (s *Survey) Gone() map[string]bool {
	gone := map[string]bool{}
	for path := range s.unseen {
		gone[path] = true
	}
	noteAbsent := func(units []Unit) {
		for i := range units {
			if !units[i].Present() {
				gone[units[i].File.Path] = true
			}
		}
	}
	noteAbsent(s.invalid)
	for _, d := range s.deliveries {
		noteAbsent(d.Parts)
	}
	return gone
}

func byPath(units []Unit) []Unit {
	slices.SortFunc(units, func(a, b Unit) int { return cmp.Compare(a.File.Path, b.File.Path) })
	return units
}
