package stored

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/table"
)

// The packed forms and the digest are stored. A release that changed one of
// them could not read what an earlier one knew of files that have expired.
func TestStoredFormsNeverChange(t *testing.T) {
	rows := []Row{
		{Where: Shown, Label: Place{7, 2}, Top: Place{9, 5}, Passed: true, Siblings: 2},
		{Where: Shown, Label: Place{7, 3}, Top: Place{9, 6}, Passed: true, Siblings: 2},
		{Where: Kept, Top: Place{7, 300}, Dropped: true},
		{},
	}
	row := table.Fields{int8Field(1001), []byte("paid"), []byte("\x01{\"a\": [1.50, null]}")}
	keyed := keyedBy("id", column("id", config.Bigint), column("status", config.Text), column("extra", config.JSONB))
	digest := NewDigester(keyed).Of(row)
	var sum Sum
	sum.Add(&digest)
	sum.Add(&digest)
	for _, c := range [][2]string{
		{fmt.Sprintf("%x", packRows(nil, rows)), "003f120e04120a04013f050d0703ca040300190b0dd90400"},
		{fmt.Sprintf("%x", Pack([]Entry{{1, 2}, {2, 3}, {3, 4}, {900, 5}, {4, 6}})), "000302040201800e0001810e00"},
		{fmt.Sprintf("%x", digest), "0c24d56f5093485a8532ee0078493b29"},
		{fmt.Sprintf("%x", digest.Dropped()), "ac99b42f52cde8226c7cb150a539786c"},
		{fmt.Sprintf("%x", NewDigester(keyed).InFormat2(row, 7)), "419718f3ed8257e21db5b44184339e69"},
		{sum.String(), "1849aadea12690b40a65dc00f0927652"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestRowsAndNotesUnpackAsTheyWerePacked(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	place := func() Place { return Place{dice.Int64N(5) - 2, dice.Int64N(1 << dice.IntN(40))} }
	for range 200 {
		rows := make([]Row, dice.IntN(50))
		for i := range rows {
			if i > 0 && dice.IntN(3) > 0 {
				rows[i] = rows[i-1]
				rows[i].Label.Line++
				rows[i].Top.Line++
				continue
			}
			rows[i] = Row{
				Label: place(), Top: place(), Siblings: uint16(dice.Uint32()), Where: Where(dice.IntN(4)), Dropped: dice.IntN(2) == 0, Passed: dice.IntN(2) == 0,
				Notes: Notes{
					Refresh: dice.IntN(2) == 0, Reheld: dice.IntN(2) == 0, Offers: dice.Int32N(3), Offerer: dice.Int32N(3),
					Ranked: dice.IntN(2) == 0, KeyShows: dice.IntN(2) == 0, WinsAmong: uint16(dice.Uint32()), Winner: place(), TID: table.TID(dice.Int64N(1 << 48)),
				},
			}
		}
		got := unpackRows(nil, packRows(nil, rows), pageRows)
		if unpackNotes(got, packNotes(rows)); !slices.Equal(got, rows) {
			t.Fatalf("got %+v, want %+v", got, rows)
		}
	}
}

func TestRepeatedExportTakesAFewBytesAndDamageNoMoreThanItsDay(t *testing.T) {
	const count = 20_000
	entries := make([]Entry, count)
	for i := range entries {
		entries[i] = Entry{int32(i), int64(i + 2)}
	}
	if packed := Pack(entries); len(packed) > 16 {
		t.Errorf("%d rows in a run take %d bytes", count, len(packed))
	}
	dice := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		damaged := make([]byte, dice.IntN(30))
		for i := range damaged {
			damaged[i] = byte(dice.Uint32())
		}
		rows := 0
		for number := range (Holding{Packed: damaged}).Rows(10) {
			if rows++; rows > 10 || number < 0 || number >= 10 {
				t.Fatalf("%x holds row %d as its %dth", damaged, number, rows)
			}
		}
	}
}

func int8Field(n int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }

func column(name string, kind config.Kind) config.Column {
	return config.Column{Name: name, Type: config.Type{Kind: kind}}
}

func keyedBy(key string, columns ...config.Column) *config.Table {
	return &config.Table{Key: []string{key}, Columns: columns}
}

func TestDigestOutlastsAddingReorderingAndWideningColumns(t *testing.T) {
	before := NewDigester(keyedBy("id", column("id", config.Integer), column("a", config.Text), column("b", config.Text)))
	after := NewDigester(keyedBy("id", column("a", config.Text), column("new", config.Text), column("id", config.Bigint)))
	id := int8Field(-5)
	digest := before.Of(table.Fields{id[4:], []byte("x"), nil})
	if after.Of(table.Fields{[]byte("x"), nil, id}) != digest {
		t.Error("the digest changed")
	}
	for _, other := range []table.Fields{{id[4:], nil, []byte("x")}, {id[4:], []byte("x"), {}}, {id[4:], {}, []byte("x")}} {
		if before.Of(other) == digest {
			t.Errorf("%q has the same digest", other)
		}
	}
}

func TestJSONIsTheSameIfJSONBPrintsItTheSame(t *testing.T) {
	groups := [][]string{
		{`{"a": 1, "b": [true]}`, ` {"b":[ true ],"a":1} `, `{"a":0,"\u0062":[true],"a":1}`},
		{`100`, `1e2`, `1.00E+2`, ` 100 `}, {`100.0`, `1000e-1`}, {`-100`}, {`0`, `-0`, `0e3`}, {`0.0`, `-0.0`}, {`0.05`, `5e-2`},
		{`"100"`}, {`"é"`, `"\u00e9"`}, {`[1, 2]`}, {`[2, 1]`}, {`[[1], 2]`}, {`[12]`}, {`[]`}, {`{}`}, {`null`}, {`[null]`}, {`false`}, {`true`},
	}
	groupOf := map[string]int{}
	for i, group := range groups {
		for j, text := range group {
			form := string(appendJSON(nil, []byte(text)))
			if was, seen := groupOf[form]; seen != (j > 0) || seen && was != i {
				t.Errorf("%s is not in its own group", text)
			}
			groupOf[form] = i
		}
	}
}
