package model

import (
	"maps"
	"slices"
)

// change is what a sync would do for one file or delivery.
type change struct {
	name  string
	parts []Content // what it would store
	going []string  // the paths that it would remove
	moved []string  // the paths whose place its parts take; their former contents stay
	list  string    // the text of its list

	complete  bool // it may load new content
	novel     bool // some part is new or has changed
	rewritten bool // its producer has written it anew, so parts that it no longer has must go
	relisted  bool // its list has changed
}

// waits reports whether the change has to wait until its delivery is complete.
func (c change) waits() bool {
	altersDelivery := c.novel || c.relisted || c.leavesPartsBehind()
	return altersDelivery && !c.complete
}

func (c change) leavesPartsBehind() bool { return c.rewritten && len(c.going) > 0 }

// plan works out the change for a file or delivery, given its parts that are there. With removes, missing files go.
func (t Table) plan(s Source, name string, parts []string, removes bool) change {
	c := change{
		name:      name,
		complete:  t.complete(s, name, parts),
		novel:     t.anyChanged(s, parts),
		rewritten: t.isRewritten(s, name, parts),
	}
	if list := s[name]; list.Names != nil {
		c.list = list.Text
		c.relisted = list.Text != t.lists[name]
	}
	c.going = t.leaving(s, name, c.rewritten || removes)
	for _, part := range t.missingPartsJoining(s, name) {
		if removes {
			c.going = append(c.going, part.Path)
		} else {
			c.parts = append(c.parts, part)
		}
	}
	c.parts = append(c.parts, t.readContents(s, c, parts)...)
	return c
}

// isRewritten reports whether a delivery's list omits a part that has loaded or, without lists, whether all its parts were written again.
func (t Table) isRewritten(s Source, name string, parts []string) bool {
	omitsOwnPart := func(m Content) bool { return s.omits(name, m.Path) && !t.isTakenOver(s, m) }
	if slices.ContainsFunc(t.members(name), omitsOwnPart) {
		return true
	}
	if !t.delivers() || t.Delivery.Listed || len(parts) == 0 {
		return false
	}
	return !slices.ContainsFunc(parts, func(part string) bool { return !t.written(s, part) })
}

// leaving returns the loaded paths of a file or delivery that its list omits, and with dropsMissing those that are not in the source.
func (t Table) leaving(s Source, name string, dropsMissing bool) (paths []string) {
	for _, m := range t.members(name) {
		if t.isTakenOver(s, m) {
			continue
		}
		if s.omits(name, m.Path) || dropsMissing && !s.has(m.Path) {
			paths = append(paths, m.Path)
		}
	}
	return paths
}

// isTakenOver reports whether a part now belongs to another list than it loaded with. That list decides, even while it waits or is rejected.
func (t Table) isTakenOver(s Source, part Content) bool {
	if !t.Delivery.Listed {
		return false
	}
	list := t.listOf(s, part.Path)
	return list != "" && list != part.Unit
}

// missingPartsJoining returns the missing parts that a list takes over, as they too belong to the greatest list that names them.
func (t Table) missingPartsJoining(s Source, list string) (parts []Content) {
	if !t.Delivery.Listed {
		return nil
	}
	for _, c := range t.Contents {
		if c.Unit != list && !s.has(c.Path) && t.listOf(s, c.Path) == list {
			c.Unit = list
			parts = append(parts, c)
		}
	}
	return parts
}

// readContents returns what a change would store for the parts that are there.
func (t Table) readContents(s Source, c change, parts []string) (contents []Content) {
	read, badOrders := t.readParts(s, parts)
	missingPartJoins := len(c.parts) > 0
	rereadsAll := c.novel || len(c.going) > 0 || missingPartJoins || len(t.Erasures) > 0
	for _, part := range parts {
		content, _ := t.content(part)
		if rereadsAll || content.Unit != c.name {
			content.Path = part
			content.Unit = c.name
			content.badOrders = badOrders
		}
		if !t.unchanged(s, part) {
			content.arrival = len(t.events)
		}
		if c.complete {
			content.File = s[part]
		}
		content.Rows = read[part]
		contents = append(contents, content)
	}
	return contents
}

// with returns the table as it is after a change.
func (t Table) with(c change) Table {
	lists := map[string]string{}
	maps.Copy(lists, t.lists)
	if c.complete {
		lists[c.name] = c.list
	}
	t.lists = lists
	t.drop(func(old Content) bool {
		return slices.Contains(c.going, old.Path) || old.Former == 0 && slices.Contains(c.moved, old.Path)
	})
	for _, part := range c.parts {
		t.store(part)
	}
	return t
}
