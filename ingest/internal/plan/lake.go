package plan

import (
	"github.com/orderly/orderly/internal/lake"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/objstore"
)

// DecideLoose is Decide for a file that no list vouches for. Such a file may be uncommitted, or lie in a lake
// table whose log may have removed it.
func DecideLoose(evidence *lake.Evidence, file manifest.File, object objstore.Object, removes bool) Unit {
	if evidence.Uncommitted(object.Path) {
		return Unit{File: file, Uncommitted: true}.decide(true) // rows that it has should never have loaded
	}
	u := Unit{File: file, Object: object}
	if table, inTable := evidence.TableOf(object.Path); inTable {
		u.Fault = table.Refusal()
		u.InLakeTable = true
	}
	return u.decide(removes)
}

// covered reports whether the manifest already has its verdict on the content in the source.
//
// The rejection of a file for where it lies is recorded under no settings. So it
// counts as Reshaped, and the file is read as soon as it no longer lies in a table.
func (u *Unit) covered() bool {
	if !u.InLakeTable {
		return u.File.Covers(u.Object.ETag)
	}
	recorded := u.File
	recorded.Reshaped = false
	return u.File.Status == manifest.Rejected && u.File.Reshaped && recorded.Covers(u.Object.ETag)
}

// decideOn chooses the action for an object of the listing.
func (s *Survey) decideOn(file manifest.File, object objstore.Object) Unit {
	if s.grouping != nil && s.grouping.rules.ListedIn != "" {
		return Decide(file, object, false)
	}
	return DecideLoose(&s.Lake, file, object, false)
}

// Uncommitted counts the parts that were listed, and are skipped for that.
func (s *Survey) Uncommitted() (parts int64) {
	for i := range s.invalid {
		if s.invalid[i].Uncommitted {
			parts++
		}
	}
	return parts
}

// invalidateUnlisted takes out the rows of a lake table's files that its lists do not name, where no
// rewritten list will. Those are the files that loaded before they had lists, and those of a Delta partition
// that was dropped together with its list. It returns their paths.
func (s *Survey) invalidateUnlisted() map[string]bool {
	paths := map[string]bool{}
	g := s.grouping
	listed := s.listedTables()
	for path, file := range s.unseen {
		table, inTable := s.Lake.TableOf(path)
		isUnlisted := inTable && listed[table] && g.listedBy[path] == ""
		if !isUnlisted || file.StoredETag == "" {
			continue
		}
		_, listRemains := g.Lists[file.Delivery]
		wasLoose := !g.cfg.IsMarkerOrList(file.Delivery)
		wasDropped := lake.IsSymlinkManifest(file.Delivery) && !listRemains
		if wasLoose || wasDropped {
			s.invalid = append(s.invalid, Decide(file, objstore.Object{}, true))
			delete(s.unseen, path)
			paths[path] = true
		}
	}
	return paths
}

// listedTables returns the lake tables of which a list names a file. It returns none while any list is
// unusable, since that list might name the files that seem unlisted.
func (s *Survey) listedTables() map[lake.Table]bool {
	for _, list := range s.grouping.Lists {
		if list.Unusable {
			return nil
		}
	}
	tables := map[lake.Table]bool{}
	for part := range s.grouping.listedBy {
		if table, inTable := s.Lake.TableOf(part); inTable {
			tables[table] = true
		}
	}
	return tables
}
