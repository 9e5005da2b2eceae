package model

import (
	"maps"
	"path"
	"slices"
)

// Run says what a sync looks at.
type Run struct {
	Only             string // the name of one file or delivery, or "" for a sweep
	AllowsMassDelete bool
	Accepts          bool // whatever is held
}

// Outcome names the files and deliveries that a sync left as they were.
type Outcome struct {
	Waiting, Rejected []string
	Held              []string // each as "name|doubt"
}

// change is what one file or delivery needs.
type change struct {
	name  string
	parts []Content
	going []string
	moved []string // paths whose former contents stay
	list  string

	complete, novel, rewritten, relisted bool
}

// Sync brings the table up to date with the source.
func (t *Table) Sync(s Source, run Run) (o Outcome) {
	var changes []change
	s = t.Seen(s)
	for name, parts := range t.units(s) {
		if run.Only != "" && name != run.Only {
			continue
		}
		switch c := t.plan(s, name, parts, t.Removes && run.Only == ""); {
		case s[name].Broken && (path.Base(name) == List || t.UnitOf(s, name) == name) || t.ungrouped(name) && s.has(name):
			o.Rejected = append(o.Rejected, name)
		case (c.novel || c.relisted || c.rewritten && len(c.going) > 0) && !c.complete:
			o.Waiting = append(o.Waiting, name)
		case !t.accepts(c):
			o.Rejected = append(o.Rejected, name)
		default:
			changes = append(changes, c)
		}
	}
	slices.Sort(o.Waiting)
	slices.Sort(o.Rejected)
	slices.SortFunc(changes, func(a, b change) int { return compareNames(a.name, b.name) })
	var standing []string
	if t.delivers() {
		standing = slices.Concat(o.Waiting, o.Rejected)
	}
	o.Held = t.apply(s, changes, standing, run)
	return o
}

// units returns every file or delivery, with its parts that are there.
func (t Table) units(s Source) map[string][]string {
	units := map[string][]string{}
	for _, c := range t.Contents {
		units[c.Unit] = nil
	}
	for list, f := range s {
		if t.Delivery.Listed && (f.Names != nil || f.Broken && !slices.Contains(s.Parts("."), list)) {
			units[list] = nil
		}
	}
	for _, part := range s.Parts(".") {
		if name := t.UnitOf(s, part); name != "" {
			units[name] = append(units[name], part)
		}
	}
	return units
}

func (t Table) plan(s Source, name string, parts []string, removes bool) change {
	c := change{name: name, complete: t.complete(s, name, parts), rewritten: t.delivers() && !t.Delivery.Listed && len(parts) > 0}
	if s[name].Names != nil {
		c.list, c.relisted = s[name].Text, s[name].Text != t.lists[name]
	}
	for _, part := range parts {
		c.novel = c.novel || !t.unchanged(s, part)
		c.rewritten = c.rewritten && t.written(s, part)
	}
	members := t.members(name)
	c.rewritten = c.rewritten || slices.ContainsFunc(members, func(m Content) bool { return s.forsakes(name, m.Path) })
	for _, m := range members {
		if t.Delivery.Listed && !slices.Contains([]string{"", name}, t.listOf(s, m.Path)) {
			continue // another list has taken it over, and decides
		}
		if s.forsakes(name, m.Path) || !s.has(m.Path) && (c.rewritten || removes) {
			c.going = append(c.going, m.Path)
		}
	}
	for _, m := range t.Contents {
		// A missing part, too, belongs to the greatest list that names it.
		if t.Delivery.Listed && m.Unit != name && !s.has(m.Path) && t.listOf(s, m.Path) == name {
			if m.Unit = name; removes {
				c.going = append(c.going, m.Path)
			} else {
				c.parts = append(c.parts, m)
			}
		}
	}

	read, held := t.readParts(s, parts)
	for _, part := range parts {
		content, _ := t.content(part)
		if c.novel || len(c.going) > 0 || content.Unit != name || len(t.Erasures) > 0 {
			content.Path, content.Unit, content.held = part, name, held
		}
		if !t.unchanged(s, part) {
			content.arrival = len(t.events)
		}
		if c.complete {
			content.File = s[part]
		}
		content.Rows = read[part]
		c.parts = append(c.parts, content)
	}
	return c
}

// accepts judges a file or delivery as a whole, with the parts that are missing.
func (t Table) accepts(c change) bool {
	var rows []Row
	for _, part := range t.with(c).members(c.name) {
		if rows = append(rows, part.Rows...); !t.readable(part.File) {
			return false
		}
	}
	return t.Accepts(rows)
}

// with returns the table as it is after the changes.
func (t Table) with(changes ...change) Table {
	lists := map[string]string{}
	maps.Copy(lists, t.lists)
	t.Contents, t.lists = slices.Clone(t.Contents), lists
	for _, c := range changes {
		if c.complete {
			t.lists[c.name] = c.list
		}
		t.drop(func(old Content) bool {
			return slices.Contains(c.going, old.Path) || old.Former == 0 && slices.Contains(c.moved, old.Path)
		})
		for _, part := range c.parts {
			t.store(part)
		}
	}
	return t
}

func (t *Table) store(part Content) {
	if old, loaded := t.content(part.Path); t.Accumulates && loaded && old.Text != part.Text {
		t.age(part.Path)
	}
	t.drop(func(old Content) bool { return old.Path == part.Path && old.Former == 0 })
	t.Contents = append(t.Contents, part)
	t.unread = slices.Concat(t.unread, part.Unread)
}

// age makes every content of a path one older.
func (t *Table) age(path string) {
	for i := range t.Contents {
		if t.Contents[i].Path == path {
			t.Contents[i].Former--
		}
	}
}

// apply makes the changes in turn, but for those that are held. It judges those again once another has been made.
func (t *Table) apply(s Source, changes []change, standing []string, run Run) (held []string) {
	var waiting []change
	for _, c := range changes {
		moved, isMove := t.movedFrom(s, c, standing)
		if doubt := t.doubt(c, run); doubt == Undone || doubt != "" && !isMove {
			waiting, held = append(waiting, c), append(held, c.name+"|"+string(doubt))
			continue
		}
		c.moved = moved
		t.make(c)
	}
	if len(waiting) < len(changes) {
		return t.apply(s, waiting, standing, run)
	}
	return held
}

// Purge drops every content of a path that is gone.
func (t *Table) Purge(s Source, path string) {
	purged, loaded := t.content(path)
	if s = t.Seen(s); s.has(path) {
		return
	}
	t.remove(func(c Content) bool { return c.Path == path })
	var siblings []string
	for _, c := range t.members(purged.Unit) {
		if loaded && t.unchanged(s, c.Path) {
			siblings = append(siblings, c.Path)
		}
	}
	read, held := t.readParts(s, siblings)
	for i, c := range t.Contents {
		if slices.Contains(siblings, c.Path) {
			t.Contents[i].Rows, t.Contents[i].held = read[c.Path], held
			t.note(event{reread: []Content{t.Contents[i]}})
		}
	}
}

// PurgeContent drops a former content.
func (t *Table) PurgeContent(path, etag string) {
	t.remove(func(c Content) bool { return c.Path == path && c.Former != 0 && c.ETag() == etag })
}

// Adopt adds `delivery` to the rules. Missing files join theirs at once, and the others when they are read.
func (t *Table) Adopt(s Source, d Delivery) {
	t.Delivery, t.Contents = d, slices.Clone(t.Contents)
	for i, c := range t.Contents {
		if name := t.UnitOf(s, c.Path); name != "" && !s.has(c.Path) {
			t.Contents[i].Unit = name
		}
	}
}

func (t *Table) drop(goes func(Content) bool) {
	t.Contents = slices.DeleteFunc(slices.Clone(t.Contents), goes)
}

// content returns what a path last loaded.
func (t Table) content(path string) (Content, bool) {
	for _, c := range t.Contents {
		if c.Path == path && c.Former == 0 {
			return c, true
		}
	}
	return Content{}, false
}

func (t Table) members(name string) []Content {
	return slices.DeleteFunc(slices.Clone(t.Contents), func(c Content) bool { return c.Unit != name || c.Former != 0 })
}

func (t Table) unchanged(s Source, part string) bool {
	c, loaded := t.content(part)
	return loaded && s.has(part) && c.Text == s[part].Text
}

// written reports whether a part is new, or was written again since it loaded.
func (t Table) written(s Source, part string) bool {
	c, _ := t.content(part)
	return !t.unchanged(s, part) || c.Time != s[part].Time
}
