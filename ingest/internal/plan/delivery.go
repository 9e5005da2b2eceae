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
	arrivals.Delivery        // its state as it is to be recorded
	Parts             []Unit // all its parts, by path, each with what it would need alone
	Digest            string // a digest of the paths and ETags of the parts that are there

	AnyPresent bool
	Standing   Standing

	recorded arrivals.Delivery // its state as it was read
	complete bool
	rereads  bool // a change to one part may change which rows the others give
}

// Standing is the state of a delivery; see decide.
type Standing uint8

// The standings.
const (
	Resting   Standing = iota // it is incomplete, but has nothing new: parts have expired, or its marker has
	Waiting                   // it is incomplete, and has changed
	Rejected                  // it was rejected, and is no different now
	Complete                  // its new and changed parts load, and those that are gone keep their rows
	Rewritten                 // its new and changed parts load, and those that are gone lose their rows
)

// IsRewritten may be called on nil, which is the Delivery of a file that stands alone.
func (d *Delivery) IsRewritten() bool { return d != nil && d.Standing == Rewritten }

// Stands reports whether the delivery keeps its stored rows, whatever its parts say.
func (d *Delivery) Stands() bool { return d.Standing == Rejected || d.Reason != "" }

// State returns what to record once the delivery has loaded, or else been rejected.
func (d *Delivery) State(loaded bool) arrivals.Delivery {
	state := d.Delivery
	if !loaded {
		state.List = d.recorded.List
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
	unrecordable bool // the manifest cannot store the path of some part
}

// decide is the table of decisions. The first row that fits decides.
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
	f := d.seeParts(g.cfg)
	list := g.Lists[d.Name]
	hasList := list.Parts != nil
	if g.rules.ListedIn != "" {
		listChanged := hasList && (list.ETag != d.List || d.hasUnlisted(list))
		f.writtenAnew = f.anyNew || listChanged
		f.anyGone = true
		f.firstListed = hasList && d.recorded.List == ""
	}
	wait := g.lacks(d, f.anyNew)
	if wait.Reason == "" {
		wait = g.unsettled(d)
	}
	f.complete = wait == arrivals.Wait{}
	f.rejected = list.Unusable || d.standsRejected()
	f.unrecordable = g.unrecordable[d.Name] != ""

	d.Standing = decide(f)
	d.complete = f.complete
	d.Wait = arrivals.Wait{}
	loads := d.Standing == Complete || d.Standing == Rewritten
	switch {
	case d.Standing == Waiting:
		d.Wait = wait
	case loads && hasList:
		d.List = list.ETag
	}
}

// seeParts decides what each part would need alone, and returns the facts that they give.
func (d *Delivery) seeParts(source *config.Table) (f facts) {
	etags := map[string]string{}
	allWritten := true
	for i := range d.Parts {
		p := &d.Parts[i]
		*p = p.decide(false)
		f.hasStored = f.hasStored || p.HasRows()
		// A part that joins unread may share a stored row with another, which then needs a copy of its own.
		d.rereads = d.rereads || p.Action == Regroup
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

// hasUnlisted reports whether a part has rows though the list does not name it. That can be so even under an
// unchanged list, if another list claimed the part and never loaded it.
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

// work returns the units of the parts that need any, and of all that are gone. removes says
// which of the gone parts lose their rows even if the delivery is not rewritten.
func (d *Delivery) work(scope Scope, removes func(path string) bool) []Unit {
	if d.Stands() {
		return d.workWhileStanding(scope)
	}
	listChanged := d.List != d.recorded.List
	var work, idle []Unit
	for _, p := range d.Parts {
		p = p.decide(d.IsRewritten() || removes(p.File.Path))
		p.Removes = removes(p.File.Path)
		if p.StandsRejected() {
			p.Action = Load // it was rejected beside other parts than it has now
		}
		isRecorded := p.Present() && !p.differs() && p.Written().Equal(p.File.Modified)
		if !isRecorded || listChanged {
			work = append(work, p)
		} else if d.rereads {
			idle = append(idle, p)
		}
	}
	return d.withRereads(work, idle)
}

// workWhileStanding returns the units of a delivery that is rejected or waits. None of them changes any rows.
func (d *Delivery) workWhileStanding(scope Scope) (work []Unit) {
	for _, p := range d.Parts {
		var isNeeded bool
		if d.Standing == Rejected {
			isNeeded = scope != Changed && p.StandsRejected()
		} else {
			isNeeded = p.Action == Vanish && !p.HasRows() // it may have an entry as rejected, which has to go
		}
		if isNeeded {
			work = append(work, p)
		}
	}
	return work
}

// purge returns the units that take out the named parts that are gone, and load nothing new.
func (d *Delivery) purge(named func(path string) bool) []Unit {
	// The units get a copy of the delivery that records no new list, time or rewrite.
	unchanged := *d
	unchanged.List = d.recorded.List
	unchanged.complete = false
	if unchanged.IsRewritten() {
		unchanged.Standing = Complete
	}
	var work, idle []Unit
	for _, p := range d.Parts {
		p.Delivery = &unchanged
		switch {
		case !p.Present() && named(p.File.Path):
			work = append(work, p.decide(true))
		case p.Action == Confirm && !d.Stands() && d.rereads:
			idle = append(idle, p)
		}
	}
	return d.withRereads(work, idle)
}

// withRereads has every part that is there read again, the idle ones too, if the work changes rows that the
// other parts depend on.
func (d *Delivery) withRereads(work, idle []Unit) []Unit {
	if !d.rereads || !slices.ContainsFunc(work, func(u Unit) bool { return u.Action.ChangesRows() }) {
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
