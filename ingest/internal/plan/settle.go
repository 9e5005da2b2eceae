package plan

import (
	"fmt"
	"strings"
	"time"

	"github.com/orderly/orderly/manifest/arrivals"
	"github.com/orderly/orderly/objstore"
)

// Settling applies the `settle` setting, which has files wait that may still be being written.
type Settling struct {
	Settle time.Duration // the setting
	Began  time.Time     // before the source was looked at
}

// wait is zero for an object that has settled.
func (s Settling) wait(object objstore.Object) arrivals.Wait {
	until := object.Modified.Add(s.Settle).Truncate(time.Microsecond)
	if s.Settle == 0 || !s.Began.Before(until) {
		return arrivals.Wait{}
	}
	return waitUntil(until, object.Path, "settle")
}

func waitUntil(until time.Time, path, setting string) arrivals.Wait {
	roundedUp := until.Add(time.Second - 1).UTC().Format(time.RFC3339)
	return arrivals.Wait{Until: until, Part: path, Reason: fmt.Sprintf("%s was written within the `%s` time: the first run after %s loads it", path, setting, roundedUp)}
}

// Defer has a file that stands alone wait, if its content is new and has not settled. It keeps its stored rows meanwhile.
func (s Settling) Defer(u Unit) Unit {
	if u.Action == Load && u.IsNew() {
		u.Wait = s.wait(u.Object)
	}
	if u.Waits() {
		u.Action = Nothing
		u.Wait.Reason = "it" + strings.TrimPrefix(u.Wait.Reason, u.Object.Path) // messages put the name in front
	}
	return u
}

// Waits reports whether the file is deferred.
func (u *Unit) Waits() bool { return u.Wait.Reason != "" }

// unsettled says why a delivery that seems complete has to wait, if it has to. Its list must settle too, as
// one that is half written names too few parts.
func (g *Grouping) unsettled(d *Delivery) (longest arrivals.Wait) {
	settling := Settling{Settle: g.cfg.Settle, Began: g.Began}
	consider := func(object objstore.Object) {
		if wait := settling.wait(object); wait.Until.After(longest.Until) {
			longest = wait
		}
	}
	for i := range d.Parts {
		if d.Parts[i].IsNew() {
			consider(d.Parts[i].Object)
		}
	}
	if list, isListed := g.Lists[d.Name]; isListed && list.ETag != d.List {
		consider(list.Object)
	}
	return longest
}
