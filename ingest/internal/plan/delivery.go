package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/manifest/arrivals"
)

// Delivery is one export in several files.
type Delivery struct {
	arrivals.Delivery        // as it is to be recorded
	Parts             []Unit // all of them, by path, each with what it would need alone
	Digest            string // of the paths and ETags of those that are there

	AnyPresent bool
	Standing   Standing

	seen     arrivals.Delivery
	complete bool
	rereads  bool // a change to one part may change which rows the others give
}

// Standing is the state of a delivery; see decide.
type Standing uint8

// The standings.
const (
	Resting   Standing = iota // it is incomplete, but has nothing new: parts have expired, or its marker has
	Waiting                   // it is incomplete, and has changed
	Rejected                  // it was, and is no different now
	Complete                  // its new and changed parts load, and those that are gone keep their rows
	Rewritten                 // likewise, but those that are gone are to go
)

// IsRewritten is false for nil, which a file has that stands alone.
func (d *Delivery) IsRewritten() bool { return d != nil && d.Standing == Rewritten }

// Stands reports whether the delivery keeps its stored rows, whatever its parts say.
func (d *Delivery) Stands() bool { return d.Standing == Rejected || d.Reason != "" }

// State returns what to record once the delivery has loaded, or else been rejected.
func (d *Delivery) State(loaded bool) arrivals.Delivery {
	state := d.Delivery
	if !loaded {
		state.List = d.seen.List
	}
	return state
}

// facts are what decide goes by.
type facts struct {
	complete bool
	rejected bool // reading it again would come to the same

	hasStored bool // some part has rows
	anyNew    bool // some part has content that has not loaded
	anyGone   bool // some part that has rows is gone; a list that has changed counts so too
	// writtenAnew says that every part that is there was written since it last loaded or, under `listed_in`, that anything has changed.
	writtenAnew bool
	// firstListed says that its parts loaded alone before they had a list, so some may have expired.
	firstListed  bool
	unrecordable bool // the manifest cannot hold the path of some part
}

// decide is the table of decisions. The first row that fits holds.
func decide(f facts) Standing {
	switch {
	case f.rejected:
		return Rejected
	case f.complete && f.firstListed && !f.anyNew:
		return Complete
	case f.complete && f.writtenAnew && f.hasStored:
		return Rewritten
	case f.complete:
		return Complete
	case f.anyNew, f.unrecordable, f.writtenAnew && f.anyGone:
		return Waiting
	}
	return Resting
}

// judge works out how a delivery stands, once it has its parts.
func (g *Grouping) judge(d *Delivery) {
	f, list := d.seeParts(g.cfg), g.Lists[d.Name]
	if g.rules.ListedIn != "" {
		listChanged := list.Parts != nil && (list.ETag != d.List || d.hasUnlisted(list))
		f.writtenAnew, f.anyGone = f.anyNew || listChanged, true
		f.firstListed = list.Parts != nil && d.seen.List == ""
	}
	lacks := g.lacks(d, f.anyNew)
	if lacks.Reason == "" {
		lacks = g.unsettled(d)
	}
	f.complete = lacks == arrivals.Wait{}
	f.rejected = list.Unusable || d.standsRejected()
	f.unrecordable = g.unrecordable[d.Name] != ""

	d.Standing, d.complete, d.Wait = decide(f), f.complete, arrivals.Wait{}
	switch {
	case d.Standing == Waiting:
		d.Wait = lacks
	case d.Standing >= Complete && list.Parts != nil:
		d.List = list.ETag
	}
}

// seeParts decides what each part would need alone, and returns the facts that they give.
func (d *Delivery) seeParts(source *config.Table) (f facts) {
	etags, allWritten := map[string]string{}, true
	for i := range d.Parts {
		p := &d.Parts[i]
		*p = p.decide(false)
		f.hasStored = f.hasStored || p.HasRows()
		if !p.Present() {
			f.anyGone = f.anyGone || p.HasRows()
			continue
		}
		etags[p.File.Path] = p.Object.ETag
		d.AnyPresent = true
		f.anyNew = f.anyNew || p.IsNew()
		allWritten = allWritten && (p.IsNew() || p.writtenAgain())
	}
	d.Digest = PartsDigest(source, etags)
	f.writtenAnew = d.AnyPresent && allWritten
	return f
}

// PartsDigest is the Digest of a delivery whose parts have these ETags, by path.
func PartsDigest(source *config.Table, etags map[string]string) string {
	digest := sha256.New()
	for _, path := range slices.Sorted(maps.Keys(etags)) {
		_, _ = io.WriteString(digest, source.Within(path)+"\x00"+etags[path]+"\x00") // a hash takes anything
	}
	return hex.EncodeToString(digest.Sum(nil)[:16])
}

// hasUnlisted reports whether a part has rows though the list does not name it. Even
// under an unchanged list that can be so, if another claimed the part and never loaded it.
func (d *Delivery) hasUnlisted(list List) bool {
	return slices.ContainsFunc(d.Parts, func(p Unit) bool {
		_, named := list.Parts[p.File.Path]
		return !named && p.HasRows()
	})
}

// writtenAgain reports whether a part was uploaded since its delivery last loaded.
func (u *Unit) writtenAgain() bool {
	const precision = 1000 // nanoseconds
	return !u.File.Modified.IsZero() && u.Object.Modified.Sub(u.File.Modified) >= precision
}

// standsRejected reports whether reading the delivery again would come to the same.
func (d *Delivery) standsRejected() (rejected bool) {
	for i := range d.Parts {
		p := &d.Parts[i]
		isAsItWasRejected := p.StandsRejected() && p.File.Parts == d.Digest
		switch {
		case !p.Present():
		case p.File.Repaired, p.File.Status == manifest.Rejected && !isAsItWasRejected:
			return false
		case p.StandsRejected():
			rejected = true
		}
	}
	return rejected
}

// work returns the units of the parts that need any, and of all that are gone.
// removes says whose rows go in that case, even if the delivery is not rewritten.
func (d *Delivery) work(scope Scope, removes func(path string) bool) []Unit {
	if d.Stands() {
		return slices.DeleteFunc(slices.Clone(d.Parts), func(p Unit) bool {
			if d.Standing == Rejected {
				return scope == Changed || !p.StandsRejected()
			}
			return p.Action != Vanish || p.HasRows() // one without rows may have an entry as rejected
		})
	}
	var work, idle []Unit
	for _, p := range d.Parts {
		p = p.decide(d.IsRewritten() || removes(p.File.Path))
		p.Removes = removes(p.File.Path)
		if p.StandsRejected() {
			p.Action = Load // beside other parts than before
		}
		isRecorded := p.Present() && !p.differs() && p.Written().Equal(p.File.Modified)
		if !isRecorded || d.List != d.seen.List {
			work = append(work, p)
		} else if d.rereads {
			idle = append(idle, p)
		}
	}
	return d.withRereads(work, idle)
}

// purge returns the units that take out the named parts that are gone, and load nothing new.
func (d *Delivery) purge(named func(path string) bool) []Unit {
	as := *d
	as.List, as.complete = d.seen.List, false
	if as.IsRewritten() {
		as.Standing = Complete
	}
	var work, idle []Unit
	for _, p := range d.Parts {
		switch p.Delivery = &as; {
		case !p.Present() && named(p.File.Path):
			work = append(work, p.decide(true))
		case p.Action == Confirm && !d.Stands() && d.rereads:
			idle = append(idle, p)
		}
	}
	return d.withRereads(work, idle)
}

func (d *Delivery) withRereads(work, idle []Unit) []Unit {
	if !d.rereads || !slices.ContainsFunc(work, func(u Unit) bool { return u.Action == Load || u.Action == Remove }) {
		return work
	}
	work = append(work, idle...)
	for i := range work {
		if work[i].Present() {
			work[i].Action = Load
		}
	}
	return work
}
