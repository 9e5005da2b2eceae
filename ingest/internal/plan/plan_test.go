package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/objstore"
)

func loaded(change func(*manifest.File)) manifest.File {
	file := manifest.File{ID: 1, StoredETag: "A", ReadETag: "A", Status: manifest.Loaded}
	if change != nil {
		change(&file)
	}
	return file
}

func TestEachStateOfAFileGetsItsAction(t *testing.T) {
	cleared := loaded(func(f *manifest.File) { f.Status = "" })
	missing := loaded(func(f *manifest.File) { f.Status = manifest.Missing })
	rejected := loaded(func(f *manifest.File) { f.ReadETag, f.Status = "B", manifest.Rejected })
	neverLoaded := manifest.File{ID: 1, ReadETag: "B", Status: manifest.Rejected}
	for name, c := range map[string]struct {
		file    manifest.File
		etag    string // empty if it is gone
		removes bool
		want    Action
	}{
		"new":                          {etag: "A", want: Load},
		"unchanged":                    {file: loaded(nil), etag: "A", want: Confirm},
		"overwritten":                  {file: loaded(nil), etag: "B", want: Load},
		"cleared":                      {file: cleared, etag: "A", want: Load},
		"reshaped":                     {file: loaded(func(f *manifest.File) { f.Reshaped = true }), etag: "A", want: Load},
		"repaired":                     {file: loaded(func(f *manifest.File) { f.Repaired = true }), etag: "A", want: Load},
		"still rejected":               {file: rejected, etag: "B", want: Confirm},
		"put back after a rejection":   {file: rejected, etag: "A", want: Load},
		"back unchanged":               {file: missing, etag: "A", want: Confirm},
		"gone":                         {file: loaded(nil), want: Vanish},
		"gone, to be removed":          {file: loaded(nil), removes: true, want: Remove},
		"long gone":                    {file: missing, want: Nothing},
		"long gone, to be removed":     {file: missing, removes: true, want: Remove},
		"gone, with no rows to remove": {file: neverLoaded, removes: true, want: Vanish},
		"never seen":                   {removes: true, want: Nothing},
	} {
		var object objstore.Object
		if c.etag != "" {
			object = objstore.Object{Path: "a.csv", ETag: c.etag}
		}
		u := Decide(c.file, object, c.removes)
		if u.Action != c.want || u.Cleared() != (name == "cleared") || u.StandsRejected() != (name == "still rejected") {
			t.Errorf("%s: got %+v, want action %d", name, u, c.want)
		}
	}
}

func surveyOf(files map[string]manifest.File, scope Scope, listed ...string) *Survey {
	files = maps.Clone(files)
	for path, file := range files {
		file.Path = path
		files[path] = file
	}
	s := NewSurvey(files, scope)
	for _, path := range listed {
		s.See(objstore.Object{Path: path, ETag: "A"})
	}
	return s
}

func TestSweepPlansWhatDiffersWithFilesThatAreGoneFirst(t *testing.T) {
	files := map[string]manifest.File{
		"same": loaded(nil), "vanished": loaded(nil),
		"back":     loaded(func(f *manifest.File) { f.Status = manifest.Missing }),
		"rejected": loaded(func(f *manifest.File) { f.Status = manifest.Rejected }),
	}
	for scope, want := range map[Scope][]string{
		Changed:           {"vanished", "New", "back"},
		ChangedOrRejected: {"vanished", "New", "back", "rejected"},
		All:               {"vanished", "New", "back", "rejected", "same"},
	} {
		var got []string
		units := surveyOf(files, scope, "same", "rejected", "back", "New").Sweep(false, false).Units
		slices.SortFunc(units, func(a, b Unit) int {
			return cmp.Or(cmp.Compare(a.Turn(false), b.Turn(false)), cmp.Compare(a.File.Path, b.File.Path))
		})
		for _, u := range units {
			got = append(got, u.File.Path)
		}
		if !slices.Equal(got, want) {
			t.Errorf("scope %d: got %q, want %q", scope, got, want)
		}
	}
}

func TestMassDeleteIsHeldBack(t *testing.T) {
	for _, c := range []struct {
		present, gone       int
		heldBefore, allowed bool
		want                Action
	}{
		{present: 1, gone: 10, want: Remove},
		{present: 11, gone: 11, want: Remove},
		{present: 10, gone: 11, want: Vanish},
		{present: 0, gone: 1, want: Vanish},
		{present: 99, gone: 11, heldBefore: true, want: Vanish},
		{present: 1, gone: 10, heldBefore: true, want: Remove},
		{present: 0, gone: 11, allowed: true, want: Remove},
	} {
		files := map[string]manifest.File{}
		var listed []string
		for i := range c.present + c.gone {
			files[fmt.Sprint(i)] = loaded(func(f *manifest.File) { f.HeldBack = c.heldBefore && i >= c.present })
			listed = append(listed, fmt.Sprint(i))
		}
		sweep := surveyOf(files, Changed, listed[:c.present]...).Sweep(true, c.allowed)
		held := 0
		if c.want == Vanish {
			held = c.gone
		}
		if len(sweep.Units) != c.gone || len(sweep.HeldBack) != held || slices.ContainsFunc(sweep.Units, func(u Unit) bool { return u.Action != c.want }) {
			t.Errorf("%+v: got %+v", c, sweep)
		}
	}
}

func TestBatchEndsAtItsFilesOrBeforeItsBytes(t *testing.T) {
	var units []Unit
	for _, size := range []int64{1, 1, 1, 60, 40, 1, 500, 1} {
		units = append(units, Unit{Action: Load, Object: objstore.Object{Size: size}})
	}
	units = append(units, Unit{Action: Confirm, Object: objstore.Object{Size: 500}}) // is not read
	if got, want := Batches(units, 3, 100), []int{3, 2, 1, 1, 2}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
