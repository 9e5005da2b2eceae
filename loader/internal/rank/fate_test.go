package rank

import (
	"testing"

	"github.com/orderly/orderly/loader/internal/stored"
)

func TestFateOfARow(t *testing.T) {
	old, latest := at(a, 2), at(b, 9)
	shown := func(top stored.Place, notes stored.Notes) stored.Row {
		return stored.Row{Where: stored.Shown, Label: old, Top: top, Notes: notes}
	}
	stays := func(label stored.Place) fate { return fate{to: stored.Shown, label: label} }
	written := func(label stored.Place) fate { return fate{to: stored.Shown, label: label, written: true} }
	keep, goes := fate{to: stored.Kept, written: true}, fate{to: stored.Nowhere}
	replaced := circumstances{replaced: true}

	for name, c := range map[string]struct {
		row stored.Row
		circumstances
		want fate
	}{
		"untouched":                 {row: shown(old, stored.Notes{}), want: stays(old)},
		"repeated by a later file":  {row: shown(latest, stored.Notes{Offers: 1}), want: stays(old)},
		"repeated by an older file": {row: shown(old, stored.Notes{Offers: 1}), want: stays(old)},
		"moved within its file":     {shown(at(a, 5), stored.Notes{Offers: 1, Reheld: true}), replaced, stays(old)},
		"left to another file":      {shown(latest, stored.Notes{}), replaced, stays(latest)},
		"held by none":              {shown(stored.Place{}, stored.Notes{}), replaced, goes},
		"cleared": {
			shown(old, stored.Notes{Offers: 1, Reheld: true, Refresh: true}), circumstances{copy: old, replaced: true}, written(old),
		},
		"beaten": {row: shown(old, stored.Notes{Ranked: true}), want: keep},
		"new, in two files": {
			stored.Row{Where: stored.Staged, Top: latest, Notes: stored.Notes{Offers: 2}}, circumstances{copy: old}, written(old),
		},
		"new and dropped": {row: stored.Row{Where: stored.Staged, Top: old, Dropped: true}, want: keep},
		"still kept":      {row: stored.Row{Where: stored.Kept, Top: old}, want: fate{to: stored.Kept}},
		"returning": {
			row: stored.Row{Where: stored.Kept, Top: latest, Notes: stored.Notes{Ranked: true, Winner: old}}, want: written(old),
		},
	} {
		if got := fateOf(&c.row, c.circumstances, policy{}); got != c.want {
			t.Errorf("%s, under want: got %+v, want %+v", name, got, c.want)
		}
	}

	stale := shown(latest, stored.Notes{})
	if got := fateOf(&stale, circumstances{}, policy{winning: true}); got != stays(latest) {
		t.Errorf("when labels must name the winner: got %+v", got)
	}
}
