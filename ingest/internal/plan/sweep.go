package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/orderly/orderly/manifest"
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
	Listed int64
	Stored int // files with rows stored

	scope   Scope
	unseen  map[string]manifest.File
	present []Unit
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
	s.Listed++
	u := Decide(file, object, false)
	changed := u.Action == Load || file.Status == manifest.Missing || file.HeldBack
	if changed || s.scope == All || s.scope == ChangedOrRejected && u.StandsRejected() {
		s.present = append(s.present, u)
	}
}

// Present returns the units of the files that were listed, by path.
func (s *Survey) Present() []Unit {
	slices.SortFunc(s.present, func(a, b Unit) int { return cmp.Compare(a.File.Path, b.File.Path) })
	return s.present
}

// Gone returns the units of the known files that were not, by path.
func (s *Survey) Gone(removes bool) (gone []Unit) {
	for _, path := range slices.Sorted(maps.Keys(s.unseen)) {
		gone = append(gone, Decide(s.unseen[path], objstore.Object{}, removes))
	}
	return gone
}

// Sweep is the work that a whole listing calls for.
type Sweep struct {
	Gone, Present []Unit
	HeldBack      []string // the paths of a mass delete, if there is one
}

// Units returns all of the work. Files that are gone come first, so that a
// renamed file's rows are never in the table twice.
func (s Sweep) Units() []Unit { return slices.Concat(s.Gone, s.Present) }

// Sweep plans it. With removes, the rows of files that are gone go too, unless
// so many are gone that the source is more likely broken than meant to be emptied.
func (s *Survey) Sweep(removes, allowMassDelete bool) Sweep {
	const few = 10
	var going []string
	var held int // these go on counting as too many, or new exports would in time outnumber them
	for path, file := range s.unseen {
		if file.StoredETag != "" {
			if going = append(going, path); file.HeldBack {
				held++
			}
		}
	}
	mass := len(going) > 0 && s.Listed == 0 || len(going) > few && 2*len(going) > s.Stored || held > few
	if removes && mass && !allowMassDelete {
		return Sweep{Gone: s.Gone(false), Present: s.Present(), HeldBack: slices.Sorted(slices.Values(going))}
	}
	return Sweep{Gone: s.Gone(removes), Present: s.Present()}
}
