package plan

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/manifest/arrivals"
	"github.com/orderly/orderly/objstore"
)

// MarkersAndLists is what a listing found besides the parts.
type MarkersAndLists struct {
	Began   time.Time            // when the listing did
	Markers map[string]time.Time // when each was written, by folder; "." is the source's own
	Lists   map[string]List      // by path
}

// List is a file that names the parts of a delivery.
type List struct {
	objstore.Object
	Parts    map[string]int64 // with the size that it states, or -1; nil if it is Unusable
	Unusable bool
	Fault    string // why, if its content is to blame
}

// Grouping says which delivery a file is in, and whether that is complete.
type Grouping struct {
	MarkersAndLists
	Erases bool // the table has erasures

	cfg          *config.Table
	rules        *config.Delivery
	listedBy     map[string]string // the greatest list that names each part
	elsewhere    map[string]bool   // the parts that stay with a still greater list, which is gone
	unrecordable map[string]string // by delivery, a part whose path the manifest cannot store
}

// NewGrouping returns the grouping of a source that has `delivery`, given what its listing found.
func NewGrouping(cfg *config.Table, found MarkersAndLists) *Grouping {
	g := &Grouping{
		MarkersAndLists: found, cfg: cfg, rules: cfg.Delivery,
		listedBy: map[string]string{}, elsewhere: map[string]bool{}, unrecordable: map[string]string{},
	}
	for _, list := range slices.Sorted(maps.Keys(found.Lists)) {
		for part := range found.Lists[list].Parts {
			g.listedBy[part] = list
		}
	}
	return g
}

// CannotRecord keeps the delivery of a file that has to be skipped from loading without it.
func (g *Grouping) CannotRecord(path string) {
	g.unrecordable[g.nameOf(&Unit{Object: objstore.Object{Path: path}}, path)] = path
}

// nameOf returns the name of a file's delivery, or "" if it is in none.
func (g *Grouping) nameOf(u *Unit, file string) string {
	was := u.File.Delivery
	switch {
	case g.rules.ListedIn != "":
		// A list that has expired, or cannot be read, goes on naming the parts that it loaded.
		by := g.listedBy[file]
		wasListed := u.HasLoaded() && g.cfg.IsMarkerOrList(was)
		greaterListIsGone := by < was && g.Lists[was].Parts == nil
		staysWithIt := by == "" || greaterListIsGone && !u.IsNew()
		if wasListed && staysWithIt {
			return was
		}
		return by
	case g.rules.Group != nil:
		if groups := g.rules.Group.FindStringSubmatch(g.cfg.Within(file)); groups != nil && groups[1] != "" {
			return g.cfg.Mount + groups[1]
		}
		return ""
	case g.rules.Marker != "" && g.cfg.Replaces == config.ReplacesTable:
		if folder := g.markerOver(file); folder != "" {
			return folder
		}
		return cmp.Or(was, path.Dir(file))
	}
	return path.Dir(file)
}

// IsPart reports whether a file that is in the source, and that the table admits, is to be read.
func (g *Grouping) IsPart(u Unit) bool {
	if g.rules.ListedIn == "" {
		return true
	}
	name := g.nameOf(&u, u.Object.Path)
	_, named := g.Lists[name].Parts[u.Object.Path]
	listIsGone := name != "" && g.Lists[name].Parts == nil
	return named || listIsGone
}

// markerOver returns the folder of the nearest marker, or "".
func (g *Grouping) markerOver(file string) string {
	return config.MarkerOver(file, func(folder string) bool { return !g.Markers[folder].IsZero() })
}

// lacks says why a delivery is incomplete, if it is.
func (g *Grouping) lacks(d *Delivery, anyNew bool) arrivals.Wait {
	if part := g.unrecordable[d.Name]; part != "" {
		return arrivals.Wait{Reason: "the database cannot hold the path of one of its parts: rename that part"}
	}
	if slices.ContainsFunc(d.Parts, func(p Unit) bool { return p.InLakeTable }) {
		return arrivals.Wait{} // it is rejected, and no marker would change that
	}
	if g.rules.ListedIn != "" {
		return arrivals.Wait{Reason: g.listLacks(d, anyNew)}
	}
	return g.markerOrQuietLacks(d)
}

// markerOrQuietLacks says why a delivery without a list is incomplete, if it is. Every part needs a
// marker that is no older than itself. `quiet` stands in for an older marker, and decides alone if `marker` is not set.
func (g *Grouping) markerOrQuietLacks(d *Delivery) arrivals.Wait {
	var newest, afterMarker *Unit
	for i := range d.Parts {
		p := &d.Parts[i]
		if !p.Present() {
			continue
		}
		if newest == nil || p.Object.Modified.After(newest.Object.Modified) {
			newest = p
		}
		if g.rules.Marker == "" {
			continue
		}
		folder := g.markerOver(p.File.Path)
		switch {
		case folder == "":
			return arrivals.Wait{Reason: fmt.Sprintf("there is no %s in its folder or above: let the export finish, or write that file", g.rules.Marker)}
		case afterMarker == nil && g.Markers[folder].Before(p.Object.Modified):
			afterMarker = p
		}
	}
	markersCoverAll := g.rules.Marker != "" && afterMarker == nil
	switch {
	case newest == nil || markersCoverAll:
		return arrivals.Wait{}
	case g.rules.Quiet == 0:
		return arrivals.Wait{Reason: fmt.Sprintf("%s is newer than %s: let the export finish, or write the marker again; for a copied folder, set `quiet` too",
			afterMarker.File.Path, path.Join(g.markerOver(afterMarker.File.Path), g.rules.Marker))}
	}
	until := newest.Object.Modified.Add(g.rules.Quiet).Truncate(time.Microsecond)
	if !g.Began.Before(until) {
		return arrivals.Wait{}
	}
	return waitUntil(until, newest.File.Path, "quiet")
}

// listLacks says why a delivery does not match its list, or returns "".
func (g *Grouping) listLacks(d *Delivery, anyNew bool) string {
	list := g.Lists[d.Name]
	if list.Parts == nil {
		return "a part has changed, and the list is gone: write the list again"
	}
	accounted := map[string]bool{}
	for i := range d.Parts {
		p := &d.Parts[i]
		size, named := list.Parts[p.File.Path]
		expiredBeforeItsList := p.HasRows() && !anyNew && d.List == ""
		accounted[p.File.Path] = p.Present() || expiredBeforeItsList
		switch {
		case !named || !p.Present():
		case p.Object.Modified.After(list.Modified):
			return fmt.Sprintf("%s is newer than the list: let the export finish, or write the list again", p.File.Path)
		case size >= 0 && size != p.Object.Size:
			return fmt.Sprintf("%s has %d bytes, and the list states %d: export it again", p.File.Path, p.Object.Size, size)
		}
	}
	var absent []string
	for part := range list.Parts {
		if !accounted[part] && g.listedBy[part] == d.Name && !g.elsewhere[part] {
			absent = append(absent, part)
		}
	}
	if len(absent) == 0 {
		return ""
	}
	return fmt.Sprintf("%d of the %d files that it names are not there, such as %s: let the export finish, or put them there", len(absent), len(list.Parts), slices.Min(absent))
}
