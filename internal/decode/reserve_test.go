package decode_test

import (
	"compress/gzip"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/orderly/orderly/internal/decode"
)

func TestSmallFileReservesMemoryBeforeItTakesMuch(t *testing.T) {
	const plain = "id,day,note\n1,2026-01-31,"
	type listed struct {
		ID   int64    `parquet:"id"`
		Day  int32    `parquet:"day,date"`
		Note []string `parquet:"note,dict"`
	}
	long, packed := strings.Repeat("n", 3<<20), parquet.Compression(&parquet.Zstd)
	workbook := func(place, xml string) string { return handmade(map[string]string{place: xml}, 0) }
	errNoRoom := errors.New("no room")
	for name, c := range map[string]struct {
		content string
		want    error
	}{
		"ordinary CSV":     {plain + "a", nil},
		"ordinary Parquet": {writeParquet([]bulkyOrder{{ID: 1, Day: 20484}}), nil},
		"ordinary gzip":    {pack(gzip.NewWriter, plain+"a"), nil},
		"ordinary Avro":    {oneNote(`"string"`, sized("tea")), nil},

		"Avro record": {avroHeader(avroSchema(`"string"`), "deflate") + avroBlock(1, deflated(jan31+sized(long))), errNoRoom},
		"Avro nulls":  {oneNote(avroNulls, varint(2<<20)+"\x00"), errNoRoom},
		"Avro schema": {oneNote(nullFields(10_000), ""), errNoRoom},
		"Avro snappy": {avroHeader(avroSchema(`"null"`), "snappy") + avroBlock(1<<20, snappied(strings.Repeat(jan31, 1<<20))), errNoRoom},
		"Avro zstd":   {avroHeader(avroSchema(`"string"`), "zstandard") + avroBlock(1, zstdOf(8<<20, jan31+sized(long))), errNoRoom},

		"CSV record":     {pack(gzip.NewWriter, plain+long), errNoRoom},
		"JSON record":    {zipOf("a.json", `{"id": 1, "day": "2026-01-31", "note": "`+long+`"}`), errNoRoom},
		"zstd window":    {zstdOf(8<<20, plain+strings.Repeat("a\n1,2026-01-31,", 100_000)), errNoRoom},
		"Parquet page":   {writeParquet(slices.Repeat([]bulkyOrder{{Day: 20484, Note: long[:1000]}}, 5000), packed, parquet.PageBufferSize(8<<20)), errNoRoom},
		"Parquet list":   {writeParquet([]listed{{Day: 20484, Note: slices.Repeat([]string{long[:1000]}, 3000)}}, packed), errNoRoom},
		"Parquet footer": {withFooter("", thriftOf(format.FileMetaData{Schema: make([]format.SchemaElement, 60_000)})), errNoRoom},
		"shared strings": {workbook("strings", strings.Repeat("<si><t>"+long[:1000]+"</t></si>", 3000)), errNoRoom},
		"zip members":    {handmade(nil, 20_000), errNoRoom},
		"sheet's row": {handmade(map[string]string{
			"text": "<t>" + long[:10_000] + "</t>", "rows": "<row>" + strings.Repeat(`<c t="s"><v>0</v></c>`, 500) + "</row>",
		}, 0), errNoRoom},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, rows := decode.WithReserve(t.Context(), func(int64) error { return errNoRoom }), 0
			_, err := decode.Read(ctx, table(t, orders), file("a", c.content), func(*decode.Row) error { rows++; return nil })
			if !errors.Is(err, c.want) || (rows > 0) != (c.want == nil) {
				t.Errorf("%d rows and %v, want %v", rows, err, c.want)
			}
		})
	}
}
