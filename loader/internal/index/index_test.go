package index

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
	day := dayOf(
		placed{Row{Size: 1, Visible: 1, Passed: true, Siblings: 2}, Place{7, 2}, Place{9, 5}},
		placed{Row{Size: 1, Visible: 1, Passed: true, Siblings: 2}, Place{7, 3}, Place{9, 6}},
		placed{Row{Size: 1, Dropped: true}, Place{}, Place{7, 300}},
		placed{},
	)
	record := dayOf(placed{Row{Size: 5, Visible: 3}, Place{7, 2}, Place{7, 2}})
	members := NewMembers()
	for i, number := range []int32{1, 2, 3, 900, 4} {
		members.Add(number, int64(i+2))
	}
	row := table.Fields{int8Field(1001), []byte("paid"), []byte("\x01{\"a\": [1.50, null]}")}
	keyed := keyedBy("id", column("id", config.Bigint), column("status", config.Text), column("extra", config.JSONB))
	digest := NewDigester(keyed).Of(row)
	var sum Sum
	sum.Add(&digest)
	sum.Add(&digest)
	for _, c := range [][2]string{
		{fmt.Sprintf("%x", day.packPage(nil, 0)), "003f120e04120a04013f050d0703ca040300190b0dd90400"},
		{fmt.Sprintf("%x", record.packPage(nil, 0)), "00df020e040e04080400"},
		{fmt.Sprintf("%x", members.Of(nil).Packed), "000302040201800e0001810e00"},
		{fmt.Sprintf("%x", digest), "0c24d56f5093485a8532ee0078493b29"},
		{fmt.Sprintf("%x", digest.Dropped()), "ac99b42f52cde8226c7cb150a539786c"},
		{fmt.Sprintf("%x", NewDigester(keyed).After(binary.AppendVarint(nil, 7), row)), "419718f3ed8257e21db5b44184339e69"},
		{sum.String(), "1849aadea12690b40a65dc00f0927652"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

type placed struct {
	Row
	origin, best Place
}

func dayOf(rows ...placed) *Day {
	day := NewDay(0)
	for _, p := range rows {
		day.SetOrigin(&p.Row, p.origin)
		day.SetBest(&p.Row, p.best)
		day.Rows = append(day.Rows, p.Row)
	}
	return day
}

func placedOf(day *Day) (rows []placed) {
	for _, row := range day.Rows {
		p := placed{row, day.Origin(&row), day.Best(&row)}
		p.Row.origin, p.Row.best = spot{}, spot{}
		rows = append(rows, p)
	}
	return rows
}

func TestRowsUnpackAsTheyWerePackedAndAreFoundByOrigin(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		rows := make([]placed, dice.IntN(50))
		for i := range rows {
			switch size := dice.Int32N(4); {
			case i > 0 && rows[i-1].Size > 0 && dice.IntN(3) > 0:
				rows[i] = rows[i-1]
				rows[i].origin.Line++
				rows[i].best.Line++
			case size > 0:
				row := Row{Size: size, Visible: dice.Int32N(size + 1), Siblings: uint16(dice.Uint32()), Dropped: dice.IntN(2) == 0, Passed: dice.IntN(2) == 0}
				rows[i] = placed{row, Place{dice.Int64N(1<<40) - 5, 1 + dice.Int64N(1<<31)}, Place{dice.Int64N(5) - 2, 1 + dice.Int64N(1<<31)}}
			}
		}
		got := NewDay(0)
		got.Rows = make([]Row, len(rows))
		if got.unpackPage(got.Rows, dayOf(rows...).packPage(nil, 0), true); !slices.Equal(placedOf(got), rows) {
			t.Fatalf("got %+v, want %+v", placedOf(got), rows)
		}
		var finder Finder
		finder.Reset(got)
		for number, p := range rows {
			if p.Size > 0 && (finder.Number(p.origin, p.Dropped) != int32(number) || finder.Number(p.origin, !p.Dropped) != NoNumber) {
				t.Fatalf("%+v is not found as row %d alone", p, number)
			}
		}
	}
}

func TestIdenticalRowsOfAnExportTakeTheLowestDuplicatesThatTheyCan(t *testing.T) {
	a, b := Digest{1}, Digest{2}
	m := NewMatcher(&Digests{changed: map[int]bool{}}, func(func(int32, *Row) bool) {}, nil, 10)
	for _, export := range []struct {
		digests []Digest
		takes   bool
		want    []int32
	}{
		{[]Digest{a, b, a}, true, []int32{0, 1, 2}},
		{[]Digest{b, a}, true, []int32{1, 0}},
		{[]Digest{a, a, b, a, b}, true, []int32{0, 2, 1, 3, 4}},
		{[]Digest{a, a, b, b}, false, []int32{0, 0, 1, 1}},
	} {
		m.ReleaseAll()
		var got []int32
		for _, digest := range export.digests {
			number, _ := m.Match(&digest, &Digest{}, export.takes)
			got = append(got, number)
		}
		if !slices.Equal(got, export.want) {
			t.Errorf("got rows %d, want %d", got, export.want)
		}
	}
	if got := fmt.Sprint(m.Duplicates()); got != "[[0 2 3] [1 4]]" {
		t.Errorf("got the duplicates %s", got)
	}
}

func TestRepeatedExportTakesAFewBytesAndDamageNoMoreThanItsDay(t *testing.T) {
	const count = 20_000
	members := NewMembers()
	for i := range count {
		members.Add(int32(i), int64(i+2))
	}
	if packed := members.Of(nil).Packed; len(packed) > 16 {
		t.Errorf("%d rows in a run take %d bytes", count, len(packed))
	}
	dice := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		damaged := make([]byte, dice.IntN(30))
		for i := range damaged {
			damaged[i] = byte(dice.Uint32())
		}
		for number := range (Membership{&File{}, damaged}).Rows(10) {
			if number < 0 || number >= 10 {
				t.Fatalf("%x contains row %d", damaged, number)
			}
		}
		day := NewDay(0)
		day.unpackPage(make([]Row, 10), damaged, true) // must not panic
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
