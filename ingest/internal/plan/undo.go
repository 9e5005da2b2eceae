package plan

import (
	"slices"

	"github.com/orderly/orderly/manifest"
)

// Undo works out what the contents would be if some loads had never been. loads has all that can be undone, the oldest first.
func Undo(chosen map[int64]bool, loads []manifest.Load, contents []manifest.Content) (u manifest.Undo) {
	t := timeline{chosen: chosen, loads: map[int64]manifest.Load{}, rewrites: map[string][]int64{}, atPath: map[string][]manifest.Content{}}
	for _, load := range loads {
		t.loads[load.ID] = load
		if chosen[load.ID] {
			u.Loads = append(u.Loads, load.ID)
		} else if load.Rewrote {
			t.rewrites[load.Name] = append(t.rewrites[load.Name], load.ID)
		}
	}
	u.Unwritten = unwritten(chosen, loads)
	var replaced []manifest.Content
	for _, c := range contents {
		if heir := t.heirOf(c); heir != 0 {
			c.Load = heir
			u.Relinked = append(u.Relinked, c)
		}
		switch {
		case chosen[c.Load] && c.Remembered:
			u.Forgotten = append(u.Forgotten, c)
		case chosen[c.Load]:
			u.Withdrawn = append(u.Withdrawn, c)
		default:
			t.atPath[c.Path] = append(t.atPath[c.Path], c)
			if chosen[c.ReplacedBy] {
				replaced = append(replaced, c)
			}
		}
	}
	isPresent := func(c manifest.Content) bool { return c.IsPresent }
	for _, c := range replaced {
		switch c.ReplacedBy = t.nextToReplace(c); {
		case c.ReplacedBy != 0:
			u.Relinked = append(u.Relinked, c)
		case slices.ContainsFunc(t.atPath[c.Path], isPresent): // a load that cannot be undone has brought other content
			u.Forgotten = append(u.Forgotten, c)
		default:
			u.Restored = append(u.Restored, c)
		}
	}
	return u
}

// unwritten returns the deliveries that a chosen load has rewritten, and that no other has added to since.
func unwritten(chosen map[int64]bool, loads []manifest.Load) (names []string) {
	hasLater := map[string]bool{}
	for _, load := range slices.Backward(loads) {
		if chosen[load.ID] && load.Rewrote && !hasLater[load.Name] {
			names = append(names, load.Name)
		}
		hasLater[load.Name] = hasLater[load.Name] || !chosen[load.ID]
	}
	return names
}

// timeline has the loads and contents that an undo leaves.
type timeline struct {
	chosen   map[int64]bool
	loads    map[int64]manifest.Load
	rewrites map[string][]int64 // the loads that rewrote each delivery, in order
	atPath   map[string][]manifest.Content
}

// rewriteAfter returns the first rewrite of a delivery that came after a load, or zero.
func (t timeline) rewriteAfter(delivery string, load int64) int64 {
	if i := slices.IndexFunc(t.rewrites[delivery], func(id int64) bool { return id > load }); i >= 0 {
		return t.rewrites[delivery][i]
	}
	return 0
}

// heirOf returns the later rewrite that had an undone part just as it was, and so would have loaded it
// anyway. It is zero if there is none.
func (t timeline) heirOf(c manifest.Content) int64 {
	if !t.chosen[c.Load] {
		return 0
	}
	rewrite := t.rewriteAfter(t.loads[c.Load].Name, c.Load)
	if c.Remembered && c.ReplacedBy <= rewrite {
		return 0
	}
	return rewrite
}

// nextToReplace returns the load that would have replaced a content, if the one that did had not. It is zero if there is none.
func (t timeline) nextToReplace(c manifest.Content) int64 {
	next := t.rewriteAfter(c.Delivery, c.ReplacedBy)
	for _, other := range t.atPath[c.Path] {
		if other.Load > c.ReplacedBy && (next == 0 || other.Load < next) {
			next = other.Load
		}
	}
	return next
}
