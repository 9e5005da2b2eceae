package plan

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/manifest/arrivals"
	"github.com/orderly/orderly/objstore"
)

// Parts load at minute 10, are written again at 20, and are listed at 30.
const (
	loadedAt  = 10
	writtenAt = 20
	listedAt  = 30
	partSize  = 100
)

func minute(n int) time.Time { return time.Date(2026, 3, 1, 0, n, 0, 0, time.UTC) }

// part is a path as the manifest and the source have it. Either may be zero.
type part struct {
	path   string
	file   manifest.File
	object objstore.Object
}

func added(at string) part {
	return part{path: at, object: objstore.Object{Path: at, ETag: "B", Size: partSize, Modified: minute(writtenAt)}}
}

func gone(at string) part {
	return part{path: at, file: loaded(func(f *manifest.File) {
		f.Path, f.LoadedETag, f.Delivery, f.Modified = at, "A", path.Dir(at), minute(loadedAt)
	})}
}

func unchanged(at string) part {
	p := gone(at)
	p.object = objstore.Object{Path: at, ETag: "A", Size: partSize, Modified: minute(loadedAt)}
	return p
}

func overwritten(at string) part { return part{at, gone(at).file, added(at).object} }

func uploadedAgain(at string) part {
	p := unchanged(at)
	p.object.Modified = minute(writtenAt)
	return p
}

// in says with which delivery the part loaded, if not with its folder.
func (p part) in(delivery string) part {
	p.file.Delivery = delivery
	return p
}

func listOf(at, etag string, written int, parts ...string) List {
	list := List{Object: objstore.Object{Path: at, ETag: etag, Modified: minute(written)}, Parts: map[string]int64{}}
	for _, p := range parts {
		list.Parts[p] = partSize
	}
	return list
}

var (
	byMarker = config.Table{Delivery: &config.Delivery{Marker: "_SUCCESS"}}
	byList   = config.Table{Delivery: &config.Delivery{ListedIn: "*.list"}}
)

func byQuiet(marker string, minutes time.Duration) config.Table {
	return config.Table{Delivery: &config.Delivery{Marker: marker, Quiet: minutes * time.Minute}}
}

// scene is a source and a manifest, with the plan that they call for.
type scene struct {
	cfg      config.Table
	parts    []part
	markers  map[string]int // the minute at which each folder's was written
	lists    []List
	recorded map[string]arrivals.Delivery

	work  map[string]Action // by path, but for Nothing
	waits map[string]string // by delivery, some words of the reason
}

func (c scene) survey(scope Scope) *Survey {
	found := MarkersAndLists{Began: minute(listedAt), Markers: map[string]time.Time{}, Lists: map[string]List{}}
	for folder, written := range c.markers {
		found.Markers[folder] = minute(written)
	}
	for _, list := range c.lists {
		found.Lists[list.Path] = list
	}
	g, files := NewGrouping(&c.cfg, found), map[string]manifest.File{}
	var objects []objstore.Object
	for _, p := range c.parts {
		if p.file.ID != 0 {
			files[p.path] = p.file
		}
		if u := (Unit{File: p.file, Object: p.object}); u.Present() && g.IsPart(u) {
			objects = append(objects, p.object)
		}
	}
	s := NewSurvey(files, scope)
	s.SeeDeliveries(g, objects, c.recorded)
	return s
}

func wantActions(t *testing.T, units []Unit, want map[string]Action) {
	t.Helper()
	got := map[string]Action{}
	for _, u := range units {
		if u.Action != Nothing {
			got[u.File.Path] = u.Action
		}
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func play(t *testing.T, scenes map[string]scene) {
	for name, c := range scenes {
		t.Run(name, func(t *testing.T) {
			s := c.survey(Changed)
			wantActions(t, s.Sweep(false, false).Units, c.work)
			waiting, _ := s.States()
			if len(waiting) != len(c.waits) || slices.ContainsFunc(waiting, func(d arrivals.Delivery) bool {
				return c.waits[d.Name] == "" || !strings.Contains(d.Reason, c.waits[d.Name])
			}) {
				t.Errorf("waiting are %+v, want %q", waiting, c.waits)
			}
		})
	}
}

func TestDeliveryWaitsForItsMarkerOrQuietTime(t *testing.T) {
	parts, loads := []part{added("t/d/0"), added("t/d/1")}, map[string]Action{"t/d/0": Load, "t/d/1": Load}
	waits := func(words string) map[string]string { return map[string]string{"t/d": words} }
	play(t, map[string]scene{
		"no marker":                 {cfg: byMarker, parts: parts, waits: waits("there is no _SUCCESS")},
		"a marker beside":           {cfg: byMarker, parts: parts, markers: map[string]int{"t/e": 25}, waits: waits("there is no _SUCCESS")},
		"a marker of the same time": {cfg: byMarker, parts: parts, markers: map[string]int{"t/d": writtenAt}, work: loads},
		"a marker at the top":       {cfg: byMarker, parts: parts, markers: map[string]int{".": 25}, work: loads},
		"the nearest is older":      {cfg: byMarker, parts: parts, markers: map[string]int{".": 25, "t": 15}, waits: waits("t/d/0 is newer than t/_SUCCESS")},
		"just quiet":                {cfg: byQuiet("", 10), parts: parts, work: loads},
		"not yet quiet":             {cfg: byQuiet("", 11), parts: parts, waits: waits("after 2026-03-01T00:31:00Z")},
		"the newest part counts":    {cfg: byQuiet("", 11), parts: []part{unchanged("t/d/0"), added("t/d/1")}, waits: waits("t/d/1 was written")},
		"quiet, with an old marker": {cfg: byQuiet("_SUCCESS", 10), parts: parts, markers: map[string]int{"t/d": 15}, work: loads},
		"quiet, with no marker":     {cfg: byQuiet("_SUCCESS", 10), parts: parts, waits: waits("there is no _SUCCESS")},
		"marked, though not quiet":  {cfg: byQuiet("_SUCCESS", 11), parts: parts, markers: map[string]int{"t/d": 25}, work: loads},
		"the marker has expired":    {cfg: byMarker, parts: []part{unchanged("t/d/0")}},
		"another waits":             {cfg: byMarker, parts: append([]part{added("t/e/0")}, parts...), markers: map[string]int{"t/d": 25}, work: loads, waits: map[string]string{"t/e": "no _SUCCESS"}},
	})
}

func TestOnlyARewriteRemovesThePartsThatAreGone(t *testing.T) {
	marked := func(work map[string]Action, parts ...part) scene {
		return scene{cfg: byMarker, markers: map[string]int{"d": 25}, parts: parts, work: work}
	}
	reshaped := unchanged("d/1")
	reshaped.file.Reshaped = true
	play(t, map[string]scene{
		"under new names": marked(map[string]Action{"d/0": Remove, "d/1": Load}, gone("d/0"), added("d/1")),
		"in fewer parts":  marked(map[string]Action{"d/0": Remove, "d/1": Load}, gone("d/0"), overwritten("d/1")),
		"uploaded again":  marked(map[string]Action{"d/0": Remove, "d/1": Confirm}, gone("d/0"), uploadedAgain("d/1")),
		"read again":      marked(map[string]Action{"d/0": Vanish, "d/1": Load}, gone("d/0"), reshaped),
		"expiring":        marked(map[string]Action{"d/0": Vanish}, gone("d/0"), unchanged("d/1")),
		"expired":         marked(map[string]Action{"d/0": Vanish, "d/1": Vanish}, gone("d/0"), gone("d/1")),
		"growing":         marked(map[string]Action{"d/0": Vanish, "d/2": Load}, gone("d/0"), unchanged("d/1"), added("d/2")),
		"half written":    {cfg: byMarker, parts: []part{gone("d/0"), added("d/1")}, waits: map[string]string{"d": "no _SUCCESS"}},
	})
}

func TestListSaysWhichFilesLoadAndWhen(t *testing.T) {
	lists := func(written int, parts ...string) []List { return []List{listOf("a.list", "L2", written, parts...)} }
	waits := func(words string) map[string]string { return map[string]string{"a.list": words} }
	before := map[string]arrivals.Delivery{"a.list": {Name: "a.list", List: "L1"}}
	old := []part{unchanged("0").in("a.list"), unchanged("1").in("a.list")}
	short := added("0")
	short.object.Size--
	play(t, map[string]scene{
		"only those named":   {cfg: byList, lists: lists(25, "0"), parts: []part{added("0"), added("1")}, work: map[string]Action{"0": Load}},
		"a part is absent":   {cfg: byList, lists: lists(25, "0", "1"), parts: []part{added("0")}, waits: waits("1 of the 2 files")},
		"a part is newer":    {cfg: byList, lists: lists(15, "0"), parts: []part{added("0")}, waits: waits("0 is newer than the list")},
		"a part is short":    {cfg: byList, lists: lists(25, "0"), parts: []part{short}, waits: waits("0 has 99 bytes, and the list states 100")},
		"no longer named":    {cfg: byList, lists: lists(25, "0"), parts: old, recorded: before, work: map[string]Action{"0": Confirm, "1": Remove}},
		"the list expired":   {cfg: byList, parts: old, recorded: before},
		"changed after that": {cfg: byList, parts: []part{old[0], overwritten("1").in("a.list")}, recorded: before, waits: waits("the list is gone")},
		"a part expired": {
			cfg: byList, lists: []List{listOf("a.list", "L1", 15, "0", "1")}, parts: []part{old[0], gone("1").in("a.list")}, recorded: before,
			work: map[string]Action{"1": Vanish},
		},
	})
}

func TestEachPartJoinsItsDelivery(t *testing.T) {
	snapshots := byMarker
	snapshots.Replaces = config.ReplacesTable
	grouped := config.Table{Delivery: &config.Delivery{Quiet: time.Minute, Group: regexp.MustCompile(`^(\w+)-`)}}
	parts, markers := []part{added("top"), added("s/x/0"), added("s/y/0")}, map[string]int{"s": 25}
	for name, c := range map[string]struct {
		scene
		want []string // for the parts, by path
	}{
		"its folder":            {scene{cfg: byMarker, parts: parts, markers: markers}, []string{"s/x", "s/y", "."}},
		"a snapshot's marker":   {scene{cfg: snapshots, parts: parts, markers: markers}, []string{"s", "s", "."}},
		"though it has expired": {scene{cfg: snapshots, parts: []part{unchanged("s/x/0").in("s")}}, []string{"s"}},
		"its group, if any":     {scene{cfg: grouped, parts: []part{added("a-0"), added("a-1"), added("b-0"), added("c")}}, []string{"a", "a", "b", ""}},
		"the greatest list": {
			scene{cfg: byList, parts: []part{added("0"), added("1")}, lists: []List{listOf("b.list", "L", 25, "1"), listOf("a.list", "L", 25, "0", "1")}},
			[]string{"a.list", "b.list"},
		},
	} {
		var got []string
		for _, u := range c.survey(All).Files() {
			if got = append(got, u.DeliveryName()); (u.Fault != "") != (u.Delivery == nil) {
				t.Errorf("%s: %s has the fault %q", name, u.File.Path, u.Fault)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestFilesThatLoadedAloneJoinWhetherThereOrNot(t *testing.T) {
	c := scene{cfg: byMarker, parts: []part{gone("d/0").in(""), unchanged("d/1").in("")}}
	wantActions(t, c.survey(Changed).Sweep(false, false).Units, map[string]Action{"d/0": Regroup, "d/1": Load})
}

func TestRejectedDeliveryStandsUntilAnyPartChanges(t *testing.T) {
	c := scene{cfg: byMarker, markers: map[string]int{"d": 25}, parts: []part{gone("d/0"), added("d/1"), added("d/2")}}
	digest := c.survey(All).deliveries["d"].Digest
	c.parts[1].file = manifest.File{ID: 2, Path: "d/1", ReadETag: "B", Status: manifest.Rejected, Parts: digest}
	wantActions(t, c.survey(Changed).Sweep(true, true).Units, nil)
	wantActions(t, c.survey(ChangedOrRejected).Sweep(true, true).Units, map[string]Action{"d/1": Confirm})

	c.parts[2].object.ETag = "C"
	wantActions(t, c.survey(Changed).Sweep(false, false).Units, map[string]Action{"d/0": Remove, "d/1": Load, "d/2": Load})
}

func TestOtherPartsAreReadAgainOnlyIfABadRowCanHoldBackTheirRows(t *testing.T) {
	appended := func(many bool, tolerance config.Tolerance, work map[string]Action) scene {
		cfg := byMarker
		cfg.ManyRowsPerKey, cfg.MaxBadRows = many, tolerance
		return scene{cfg: cfg, markers: map[string]int{"d": 25}, parts: []part{unchanged("d/0"), added("d/1")}, work: work}
	}
	play(t, map[string]scene{
		"many rows": appended(true, config.Tolerance{}, map[string]Action{"d/1": Load}),
		"bad rows":  appended(false, config.Tolerance{Count: 1}, map[string]Action{"d/1": Load}),
		"both":      appended(true, config.Tolerance{Count: 1}, map[string]Action{"d/0": Load, "d/1": Load}),
	})
}

func TestPathNarrowsASurveyToItsDeliveries(t *testing.T) {
	c := scene{cfg: byMarker, markers: map[string]int{".": 25, "a": 25}, parts: []part{added("a/0"), added("a/1"), added("b/0"), added("c/0")}}
	for named, want := range map[string][]string{"a/1": {"a"}, "a/never-seen": {"a"}, "a/_SUCCESS": {"a"}, "_SUCCESS": {"b", "c"}, "z/0": nil} {
		s := c.survey(All)
		above := s.Narrow(map[string]bool{named: true})
		if got := slices.Sorted(maps.Keys(s.deliveries)); !slices.Equal(got, want) || above != (named == "_SUCCESS") {
			t.Errorf("%s: got %q, and a marker above: %t", named, got, above)
		}
	}
}

func TestPurgeRemovesTheNamedPartsThatAreGoneAndLoadsNothing(t *testing.T) {
	c := scene{cfg: byMarker, markers: map[string]int{"d": 25}, parts: []part{gone("d/0"), gone("d/1"), overwritten("d/2"), added("d/3")}}
	wantActions(t, c.survey(All).Purge(func(path string) bool { return path != "d/1" }), map[string]Action{"d/0": Remove})
}

func TestBatchNeverEndsWithinADelivery(t *testing.T) {
	c := scene{cfg: byQuiet("", 1), parts: []part{added("a/0"), added("a/b/0"), added("a/c"), added("a/d"), added("e/0")}}
	units := c.survey(Changed).Sweep(false, false).Units
	slices.SortStableFunc(units, func(a, b Unit) int { return strings.Compare(a.DeliveryName(), b.DeliveryName()) })
	var paths, got []string
	for _, u := range units {
		paths = append(paths, u.File.Path)
	}
	for _, size := range Batches(units, 2, 2*partSize) {
		got, paths = append(got, strings.Join(paths[:size], " ")), paths[size:]
	}
	if want := []string{"a/0 a/c a/d", "a/b/0 e/0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
