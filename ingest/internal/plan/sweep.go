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
	ChangedOrRejected              // and those that stand rejected, which hold an atomic run back
	All
)

// Survey sets a listing beside the manifest, one object at a time.
type Survey struct {
	Listed   int64
	Stored   int             // files with rows stored
	Lake     lake.Evidence   // must be complete before See is given a file that it concerns
	Settling Settling        // likewise
	Deferred []arrivals.Wait // of the files that stand alone

	scope   Scope
	unseen  map[string]manifest.File
	present []Unit // but for parts
	void    []Unit // of files whose rows go, whatever the settings say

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
		s.void = append(s.void, u)
		return
	}
	s.Listed++
	if s.grouping != nil && s.join(&u) {
		return
	}
	if u = s.Settling.Defer(u); u.Waits() {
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
	work := slices.Concat(s.present, s.void)
	for path, file := range s.unseen {
		work = append(work, Decide(file, objstore.Object{}, removes(path)))
	}
	for _, d := range s.deliveries {
		work = append(work, d.work(s.scope, removes)...)
	}
	return byPath(work)
}

// Files returns a unit for every file in scope or gone, and for every part. Only
// the parts that a rewrite has left behind, and void files, are to be removed.
func (s *Survey) Files() []Unit {
	units := slices.Concat(s.present, s.void)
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

func byPath(units []Unit) []Unit {
	slices.SortFunc(units, func(a, b Unit) int { return cmp.Compare(a.File.Path, b.File.Path) })
	return units
}

// Sweep is the work that a whole listing calls for.
type Sweep struct {
	Units    []Unit
	HeldBack []string // the paths of a mass delete, if there is one
}

// Few is how many files or rows may go without being a mass delete.
const Few = 10

// Sweep plans it. With removes, the rows of files that are gone go too, unless
// so many are gone that the source is more likely broken than meant to be emptied.
func (s *Survey) Sweep(removes, allowMassDelete bool) Sweep {
	keeping := s.Work(func(string) bool { return false })
	var going []string
	var held int // these go on counting as too many, or new exports would in time outnumber them
	for i := range keeping {
		if u := &keeping[i]; !u.Present() && u.HasRows() && u.Action != Remove {
			if going = append(going, u.File.Path); u.File.HeldBack {
				held++
			}
		}
	}
	mostAreGone := len(going) > Few && 2*len(going) > s.Stored
	mass := s.Listed == 0 || mostAreGone || held > Few
	switch {
	case !removes || len(going) == 0:
		return Sweep{Units: keeping}
	case mass && !allowMassDelete:
		return Sweep{Units: keeping, HeldBack: going}
	}
	return Sweep{Units: s.Work(func(string) bool { return true })}
}
