package model

import "slices"

// Purge drops every content of a path that is gone. The other parts of its delivery are
// read again, as a bad or erased row of the purged part may have kept their orders out.
func (t *Table) Purge(s Source, path string) {
	purged, loaded := t.content(path)
	s = t.Seen(s)
	if s.has(path) {
		return
	}
	t.remove(func(c Content) bool { return c.Path == path })
	var siblings []string
	for _, c := range t.members(purged.Unit) {
		if loaded && t.unchanged(s, c.Path) {
			siblings = append(siblings, c.Path)
		}
	}
	read, badOrders := t.readParts(s, siblings)
	for i, c := range t.Contents {
		if slices.Contains(siblings, c.Path) {
			t.Contents[i].Rows = read[c.Path]
			t.Contents[i].badOrders = badOrders
			t.note(event{reread: []Content{t.Contents[i]}})
		}
	}
}

// PurgeContent drops a former content.
func (t *Table) PurgeContent(path, etag string) {
	t.remove(func(c Content) bool { return c.Path == path && c.Former != 0 && c.ETag() == etag })
}

// PurgeOriginFile drops just one content, by its Label. Of former ones that are alike, that is the oldest.
func (t *Table) PurgeOriginFile(label string) (purged Content, found bool) {
	alike := slices.DeleteFunc(slices.Clone(t.Contents), func(c Content) bool { return c.Label() != label })
	if len(alike) == 0 {
		return Content{}, false
	}
	purged = slices.MinFunc(alike, func(a, b Content) int { return a.Former - b.Former })
	if !t.Accumulates {
		t.remove(func(c Content) bool { return c.Path == purged.Path })
		return purged, true
	}
	t.remove(func(c Content) bool { return c.Path == purged.Path && c.arrival == purged.arrival })
	return purged, true
}

// Cancellations returns the dropped rows that win. They keep a lesser version out whenever it comes, so no purge of unused files may lose one.
func (u Union) Cancellations() []string {
	mode := u.Rules().Mode
	if mode == NoKey {
		return nil
	}
	var rows []placed
	for _, p := range mode.best(u.collect(Table.competing)) {
		if p.dropped() {
			rows = append(rows, p)
		}
	}
	return spellValues(rows)
}
