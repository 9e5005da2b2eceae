package plan

// Sweep is the work that a whole listing calls for.
type Sweep struct {
	Units    []Unit
	HeldBack []string // the paths of a mass delete, if there is one
}

// Few is how many files or rows may go without being a mass delete.
const Few = 10

// Sweep returns the work that a listing of the whole source calls for. With removes, the rows of files that
// are gone go too, unless so many are gone that the source is more likely broken than meant to be emptied.
func (s *Survey) Sweep(removes, allowMassDelete bool) Sweep {
	keeping := s.Work(func(string) bool { return false })
	var going []string
	var heldBefore int // these go on counting as too many, or new exports would in time outnumber them
	for i := range keeping {
		u := &keeping[i]
		if u.Present() || !u.HasRows() || u.Action == Remove {
			continue
		}
		going = append(going, u.File.Path)
		if u.File.HeldBack {
			heldBefore++
		}
	}
	mostAreGone := len(going) > Few && 2*len(going) > s.Stored
	isMassDelete := s.Listed == 0 || mostAreGone || heldBefore > Few
	switch {
	case !removes || len(going) == 0:
		return Sweep{Units: keeping}
	case isMassDelete && !allowMassDelete:
		return Sweep{Units: keeping, HeldBack: going}
	}
	return Sweep{Units: s.Work(func(string) bool { return true })}
}
