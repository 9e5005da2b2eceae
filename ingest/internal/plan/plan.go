// Package plan is the step that decides, from a listing and the manifest, what
// each file needs. It does no input or output.
//
// A file's state is always read before the source is looked at. Then, if the
// state is still the same under the table's lock, no other worker has loaded
// anything newer than what was seen.
package plan

import (
	"github.com/orderly/orderly/manifest"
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
)

// Unit is a piece of work that loads whole or not at all.
type Unit struct {
	File    manifest.File   // its state when the action was chosen
	Object  objstore.Object // what the source held just after; zero if nothing
	Action  Action
	Removes bool // its rows go if it turns out to be gone
}

// Named returns the unit for a path that has yet to be looked at.
func Named(path string, removes bool) Unit {
	return Unit{File: manifest.File{Path: path}, Action: Look, Removes: removes}
}

// Decide chooses the action from a file's state and what the source holds.
func Decide(file manifest.File, object objstore.Object, removes bool) Unit {
	u := Unit{File: file, Object: object, Removes: removes}
	switch {
	case u.Present() && file.Covers(object.ETag):
		u.Action = Confirm
	case u.Present():
		u.Action = Load
	case removes && u.HasRows():
		u.Action = Remove
	case file.ID != 0 && file.Status != manifest.Missing:
		u.Action = Vanish
	}
	return u
}

// Present reports whether the file was seen in the source.
func (u *Unit) Present() bool { return u.Object.Path != "" }

// HasRows reports whether some content of the file is stored.
func (u *Unit) HasRows() bool { return u.File.StoredETag != "" }

// Cleared reports whether the file's manifest entry was deleted since it loaded.
func (u *Unit) Cleared() bool { return u.HasRows() && u.File.Status == "" }

// StandsRejected reports whether the source holds content that was rejected before.
func (u *Unit) StandsRejected() bool {
	return u.Action == Confirm && u.File.Status == manifest.Rejected
}

// Bytes returns how much the units are to read.
func Bytes(units []Unit) (bytes int64) {
	for i := range units {
		if units[i].Action == Load {
			bytes += units[i].Object.Size
		}
	}
	return bytes
}

// Batches cuts units into batches, and returns how many are in each. One ends
// at so many files, or before it would pass so many bytes.
func Batches(units []Unit, maxFiles int, maxBytes int64) (sizes []int) {
	var bytes int64
	for i := range units {
		size := Bytes(units[i : i+1])
		if bytes += size; i == 0 || sizes[len(sizes)-1] == maxFiles || bytes > maxBytes {
			sizes, bytes = append(sizes, 0), size
		}
		sizes[len(sizes)-1]++
	}
	return sizes
}
