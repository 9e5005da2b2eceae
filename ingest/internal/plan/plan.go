// Package plan is the step that decides, from a listing and the manifest, what
// each file needs. It does no input or output.
//
// A file's state is always read before the source is looked at. Then, if the
// state is still the same under the table's lock, no other worker has loaded
// anything newer than what was seen.
package plan

import (
	"time"

	"github.com/orderly/orderly/internal/fileorder"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/manifest/arrivals"
	"github.com/orderly/orderly/objstore"
)

// Action is what a file needs.
type Action uint8

// The actions.
const (
	Nothing Action = iota
	Look           // nothing is known yet, or what was known is out of date
	Load           // its content, the settings or its repairs are new
	Confirm        // it is in the source as the manifest has it
	Vanish         // it is gone, and its rows stay
	Remove         // it is gone, and its rows go
	Regroup        // it is gone, and its rows join another delivery
)

// ChangesRows reports whether the action records a file's rows anew, or removes them.
func (a Action) ChangesRows() bool { return a == Load || a == Remove || a == Regroup }

// Unit is the work on one file. It is done whole or not at all, and so are all
// the units that have the same Delivery.
type Unit struct {
	File    manifest.File   // its state when the action was chosen
	Object  objstore.Object // what the source had just after; zero if nothing
	Action  Action
	Removes bool // its rows go if it turns out to be gone

	Delivery *Delivery // nil if it stands alone
	Fault    string    // if set, the reason to reject it unread

	Wait arrivals.Wait // why its new content is not read yet, if it stands alone

	InLakeTable bool // its Fault is that it lies in a lake table, which may end with no change to its content
	Uncommitted bool // it is there, but counts as absent
}

// Named returns the unit for a path that has yet to be looked at.
func Named(path string, removes bool) Unit {
	return Unit{File: manifest.File{Path: path}, Action: Look, Removes: removes}
}

// Decide chooses the action from a file's state and the object in the source.
func Decide(file manifest.File, object objstore.Object, removes bool) Unit {
	return Unit{File: file, Object: object}.decide(removes)
}

func (u Unit) decide(removes bool) Unit {
	moves := u.HasRows() && u.File.Delivery != u.DeliveryName()
	staysAsItIs := !moves || u.File.Status == manifest.Rejected
	u.Removes = removes
	switch {
	case u.Present() && u.covered() && staysAsItIs:
		u.Action = Confirm
	case u.Present():
		u.Action = Load
	case removes && u.HasRows():
		u.Action = Remove
	case moves:
		u.Action = Regroup
	case u.File.ID != 0 && u.File.Status != manifest.Missing:
		u.Action = Vanish
	default:
		u.Action = Nothing
	}
	return u
}

// Present reports whether the file was seen in the source.
func (u *Unit) Present() bool { return u.Object.Path != "" }

// HasRows reports whether some content of the file is stored.
func (u *Unit) HasRows() bool { return u.File.StoredETag != "" }

// HasLoaded is HasRows, but also true while the table is being built anew.
func (u *Unit) HasLoaded() bool { return u.File.LoadedETag != "" }

// IsNew reports whether the source has other content than has loaded.
func (u *Unit) IsNew() bool {
	return u.Present() && (u.Object.ETag == "" || u.Object.ETag != u.File.LoadedETag)
}

// Cleared reports whether the file's manifest entry was deleted since it loaded.
func (u *Unit) Cleared() bool { return u.HasRows() && u.File.Status == "" }

// StandsRejected reports whether the source has content that was rejected before.
func (u *Unit) StandsRejected() bool {
	return u.Action == Confirm && u.File.Status == manifest.Rejected
}

// differs reports whether the manifest has anything to learn of a file that is there.
func (u *Unit) differs() bool {
	return u.Action == Load || u.File.Status == manifest.Missing || u.File.HeldBack
}

// DeliveryName is empty if the file stands alone.
func (u *Unit) DeliveryName() string {
	if u.Delivery == nil {
		return ""
	}
	return u.Delivery.Name
}

// Content identifies what the source has of the file's delivery, or else of the file.
func (u *Unit) Content() hold.Content {
	if u.Delivery == nil {
		return hold.Content{Name: u.File.Path, Digest: u.Object.ETag}
	}
	return hold.Content{Name: u.Delivery.Name, Digest: u.Delivery.Digest}
}

// ContentTime returns when the content that is to be stored for the file was written, if that is known.
func (u *Unit) ContentTime() time.Time {
	lacksRecordedTime := u.Present() && u.File.Written.IsZero()
	if u.IsNew() || lacksRecordedTime {
		return u.Object.Modified.Truncate(time.Microsecond) // as PostgreSQL keeps it
	}
	return u.File.Written
}

// Export returns the file's delivery, or else the file, as far as its rank goes.
func (u *Unit) Export() fileorder.Export {
	if u.Delivery == nil {
		return fileorder.Export{Name: u.File.Path, Written: u.ContentTime()}
	}
	export := fileorder.Export{Name: u.Delivery.Name}
	for i := range u.Delivery.Parts {
		if written := u.Delivery.Parts[i].ContentTime(); written.After(export.Written) {
			export.Written = written
		}
	}
	return export
}

// Written returns the time to record for a part, by which a later rewrite is known. A part that was written
// again keeps its old time until its delivery is complete.
func (u *Unit) Written() time.Time {
	switch {
	case u.Delivery == nil:
		return time.Time{}
	case u.Delivery.complete || u.File.Modified.IsZero():
		return u.Object.Modified.Truncate(time.Microsecond) // as PostgreSQL keeps it
	}
	return u.File.Modified
}
