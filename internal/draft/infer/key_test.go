package infer_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/draft/infer"
)

func keyed(t *testing.T, files []decode.File, key ...string) (infer.Draft, error) {
	return infer.Config(t.Context(), infer.Source{Setting: "in", Location: "s3://b/in/", Files: files}, infer.Flags{Key: key})
}

func TestOnlyAFullColumnIsTheKey(t *testing.T) {
	wantSettings(t, "key: [transaction_id]", "a.csv", "Order ID,Transaction ID,day\n,T1,2026-01-31\n,T2,2026-01-31\n")
	wantSettings(t, "", "a.csv", "Order ID,day\n--,2026-01-31\nA2,2026-01-31\n")
}

func TestAKeyMayBeWishedForLineItems(t *testing.T) {
	for _, later := range []string{"A,2026-01-31,tea", "A,,tea"} {
		draft := must(keyed(t, one("a.csv", csv("Ref,day,sku", "A,2026-01-31,mug", later)), "ref"))
		if table := must(parse(t, string(draft.YAML))).Tables[0]; !table.ManyRowsPerKey || shown(draft) != "A|2026-01-31|mug\nA|2026-01-31|tea" {
			t.Errorf("got\n%s", draft.YAML)
		}
	}
}

func TestTheKeyIsWritten(t *testing.T) {
	const lines = "Order ID,Line,day\n1,1,2026-01-31\n1,2,2026-01-31\n"
	draft := must(keyed(t, []decode.File{file("a.csv", lines), file("b.csv", lines)}, "Order ID", "line"))
	if table := must(parse(t, string(draft.YAML))).Tables[0]; !slices.Equal(table.Key, []string{"order_id", "line"}) || table.ManyRowsPerKey {
		t.Errorf("got\n%s", draft.YAML)
	}
	draft = must(keyed(t, one("a.csv", "Name,Created at,Lineitem name\n#1,2026-01-31,a\n#1,,b\n"), "name"))
	if table := must(parse(t, string(draft.YAML))).Tables[0]; !table.ManyRowsPerKey || shown(draft) != "#1|2026-01-31|a\n#1|2026-01-31|b" {
		t.Errorf("got\n%s", draft.YAML)
	}
}

func TestAKeyThatTheSampleContradictsIsAnError(t *testing.T) {
	for content, says := range map[string]string{
		"id,day\nA,2026-01-31\nB,2026-01-31\nA ,2026-02-01\n": `lines 2 and 4 of a.csv have the same id`,
		"id,day\n1,2026-01-31\n,2026-01-31\n2,2026-01-31\n":   "id has no value in line 3",
		"id,day\n1,2026-01-31\n--,2026-01-31\n":               "id has no value in line 3",
		"id,n\n1,1\n,2\n":                                     "id has no value in line 3",
		"ref,day\n1,2026-01-31\n":                             `no column "id"; they have ref, day`,
		`{"id": [1], "day": "2026-01-31"}`:                    "cannot identify an order",
	} {
		_, err := keyed(t, one("a.csv", content), "id")
		if contains(t, fmt.Sprint(err), says); !errors.As(err, new(*config.Error)) {
			t.Errorf("%v is no fault of usage", err)
		}
	}
}
