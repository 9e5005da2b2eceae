package infer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/draft/infer"
)

// drafted is what init makes of a source.
type drafted struct {
	table        *config.Table
	yaml, doubts string
}

// draftFor takes paths and contents in turn, in the order in which they were written.
func draftFor(t *testing.T, files ...string) drafted {
	t.Helper()
	source := infer.Source{Setting: "s3://b/in/", Location: "s3://b/in/", Modified: map[string]time.Time{}}
	for pair := range slices.Chunk(files, 2) {
		if infer.Wants(pair[0]) {
			source.Files, source.Modified[pair[0]] = append(source.Files, file(pair[0], pair[1])), time.Unix(int64(len(source.Files)), 0)
		}
	}
	draft := must(infer.Config(t.Context(), source, infer.Flags{}))
	return drafted{must(parse(t, decided(string(draft.YAML)))).Tables[0], string(draft.YAML), strings.Join(draft.Doubts, "\n")}
}

func lacks(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("%q in\n%s", phrase, text)
		}
	}
}

func orders(ids ...int) string {
	content := "order_id,day\n"
	for _, id := range ids {
		content += fmt.Sprintf("%d,2026-01-31\n", id)
	}
	return content
}

func TestMarkerGivesADelivery(t *testing.T) {
	d := draftFor(t, "a/dt=1/part-0.csv", orders(1), "a/dt=2/part-0.csv", orders(2), "a/dt=2/part-1.csv", "", "a/_SUCCESS", "",
		"b/part-0.csv", "order_id,day\nhalf", "b/_temporary/_SUCCESS", "")
	contains(t, d.yaml, "\n    delivery: {marker: \"_SUCCESS\"}", "from 2 of 4 files", "order_id: bigint")
	contains(t, d.doubts, "1 of the files have no _SUCCESS")
	lacks(t, d.doubts, "left out", "reject", "quiet", "overlap")

	d = draftFor(t, "DONE", "ok\n", "000000_0", orders(1))
	contains(t, d.yaml, "\n    delivery: {marker: \"DONE\"}", `- "**"`, "from 1 of 1 files")
	contains(t, d.doubts, "000000_0 is newer", "`quiet")
}

func TestDoubtfulMarkerIsLeftToDecide(t *testing.T) {
	for _, d := range []drafted{
		draftFor(t, "orders_20260130", orders(1), "orders_20260131", orders(2), "READY", ""),
		draftFor(t, "a/x", orders(1), "a/READY", "", "b/x", orders(2), "c/x", orders(3)),
	} {
		contains(t, d.yaml, `decide delivery: {marker: "READY"}`)
		if decode.Admits(d.table, "a/READY") || !decode.Admits(d.table, "a/x") {
			t.Errorf("the wrong files would load:\n%s", d.yaml)
		}
	}
}

func TestListGivesADelivery(t *testing.T) {
	for list, content := range map[string]string{
		"run/orders_manifest":        `{"entries": [{"url": "s3://b/in/run/0000_part_00"}, {"url": "s3://b/in/run/0001_part_00"}]}`,
		"metadata/cur-Manifest.json": `{"dataFiles": ["s3://b/in/run/0000_part_00"]}`,
		"5f3a-manifest.csv":          "s3://b/in/run/0000_part_00\n",
		"run/_manifest":              "0000_part_00\r\n",
		"run/manifest_20260131.txt":  "0000_part_00\r\n",
	} {
		d := draftFor(t, "run/0000_part_00", "1|2026-01-31|9.50\n2|2026-01-31|1.25\n", "run/0001_part_00", "", "stale.csv", "a,b\nx,y\n", list, content)
		contains(t, d.yaml, "from 1 of 3 files", "column_3: numeric", "day: column_2", "header: false", `delimiter: "|"`)
		contains(t, d.doubts, "in no list")
		lacks(t, d.doubts, "left out", "reject", "extension")
		if !d.table.IsMarkerOrList(list) || !d.table.IsMarkerOrList(strings.NewReplacer("0131", "0201", "5f3a", "77c0").Replace(list)) || d.table.IsMarkerOrList("run/0000_part_00") || d.table.Match != nil {
			t.Errorf("%s gives\n%s", list, d.yaml)
		}
	}
}

func TestFaultyListsAreTold(t *testing.T) {
	for content, cause := range map[string]string{
		`{"entries": [{"url": "s3://other/a.csv"}]}`: "outside `source`",
		"s3://other/a.csv\n":                         "outside `source`",
		`{"entries": [{"url": "s3://b/in/a`:          "cut short",
	} {
		d := draftFor(t, "a.csv", orders(1), "manifest.json", content)
		contains(t, d.yaml, `decide delivery: {listed_in: "**/*manifest.json"}`, "from 1 of 1 files")
		contains(t, d.doubts, cause)
		if decode.Admits(d.table, "manifest.json") {
			t.Errorf("the list would load:\n%s", d.yaml)
		}
		d = draftFor(t, "a.csv", orders(1), "a.manifest", "a.csv\nb.csv", "b.manifest", content)
		contains(t, d.doubts, "sync will reject b.manifest", cause, "1 of the listed files are not there")
	}
}

func TestEmptyDeliveryIsNothingToLearnFrom(t *testing.T) {
	_, err := draftOf(t, []decode.File{file("manifest", "s3://b/in/absent"), file("stale.csv", orders(1))})
	contains(t, fmt.Sprint(err), "empty or absent")
}

func TestDataMayBeNamedLikeASign(t *testing.T) {
	d := draftFor(t, "shipping_manifest.csv", orders(1), "done.csv", orders(2), "manifest.json", `{"order_id": 3, "day": "2026-01-31", "entries": [{"sku": "a"}]}`)
	contains(t, d.yaml, "from 3 of 3 files")
	lacks(t, d.yaml, "delivery", "exclude")
}

func TestThePartsOfADeliveryMayShareAnOrder(t *testing.T) {
	const header = "order_id,day,sku"
	wantSettings(t, `delivery: {marker: "_SUCCESS"}; key: [order_id]; rows_per_key: many`,
		"part-0.csv", csv(header, "1,2026-01-31,a"), "part-1.csv", csv(header, "1,2026-01-31,b"), "_SUCCESS", "")
}

func TestDeliveriesTooLargeToCompareAreLeftToDecide(t *testing.T) {
	var files []string
	for i := range 60 {
		files = append(files, fmt.Sprintf("%d/part-%02d.csv", i/30, i%30), orders(i%30))
	}
	wantSettings(t, `delivery: {marker: "_SUCCESS"}; key: [order_id]; decide replaces: days`, append(files, "0/_SUCCESS", "", "1/_SUCCESS", "")...)
}
