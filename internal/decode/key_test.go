package decode_test

import (
	"crypto/sha256"
	"encoding/json"
	"testing"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
)

const keyedByNote = orders + ", key: [note]"

func withJSONNote(note string) decode.File {
	return file("a.jsonl", "\n"+`{"id": 1, "day": "2026-01-31", "amount": 2, "note": `+string(must(json.Marshal(note)))+"}")
}

func withFixedNote(note string) decode.File {
	f := withNote("other")
	f.Repairs = map[int64]decode.Repair{2: {Fix: must(json.Marshal(map[string]string{"note": note}))}}
	return f
}

func TestTextKeyHasOneSpellingWhereverItComesFrom(t *testing.T) {
	settings := table(t, keyedByNote)
	for written, want := range map[string]string{
		"A1 ": "A1", "\tA1": "A1", "A1\u00a0": "A1", "\u3000注文": "注文", `="007"`: "007", ` ="007" `: "007", `=" 7 "`: "7", ` "tea" `: "tea",
		` "5"" pot"`: `5" pot`, ` "=""7"""`: "7", "a  b": "a  b", "=1+2": "=1+2", `="a"&"b"`: `="a"&"b"`, ` "5 inch`: `"5 inch`,
	} {
		for _, f := range []decode.File{withNote(written), withJSONNote(written), withFixedNote(written)} {
			wantWarnings(t, wantRows(t, keyedByNote, f, rowOne+want))
		}
		equal(t, decode.SpellKey(settings, []string{written}), []string{want})
		equal(t, string(must(decode.Value(settings, settings.Columns[3], written))), want)
	}
}

func TestKeyOfNothingButSpacesAndWrappingIsBlank(t *testing.T) {
	for _, written := range []string{" ", `=""`, `=" "`, ` ""`} {
		for _, f := range []decode.File{withNote(written), withJSONNote(written), withFixedNote(written)} {
			equal(t, faultsOf(t, keyedByNote, f), "is empty, but required")
		}
	}
}

// erasing gives a file a rule that has the digest of a text, as it was stored then.
func erasing(f decode.File, column, stored string) decode.File {
	digest := f.Erasures.Digest(config.Text, []byte(stored))
	f.Erasures.Digests = map[string]map[[sha256.Size]byte]bool{column: {digest: true}}
	return f
}

func TestErasureMatchesTheCellAsWritten(t *testing.T) {
	const erased = "2:∅|∅|∅|∅"
	for _, written := range []string{"ann ", `="ann"`, ` "ann"`} {
		for _, f := range []decode.File{withNote(written), withJSONNote(written), withFixedNote(written)} {
			wantRows(t, keyedByNote, erasing(f, "note", written), erased)
			wantRows(t, keyedByNote, erasing(f, "note", "ann"), erased)
			wantRows(t, keyedByNote, erasing(f, "note", "bob "), rowOne+"ann")
		}
		wantRows(t, orders+", read: {tidy: true}", erasing(withNote(written), "note", written), erased)
	}

	filled := file("a.csv", "day,id\n2026-01-31,ann \n2026-02-01,\n2026-02-02,bob\n2026-02-03,\n")
	wantRows(t, "day: day, key: [id], columns: {day: date, id: {type: text, fill_down: true}}", erasing(filled, "id", "ann "),
		"2:∅|∅", "3:∅|∅", "4:2026-02-02|bob", "5:2026-02-03|bob")

	inFolder := file("id=a%40b/a.csv", "day\n2026-01-31\n")
	wantRows(t, `day: day, key: [id], columns: {day: date, id: {type: text, from_path: "=([^/]+)"}}`, erasing(inFolder, "id", "a%40b"), "2:∅|∅")

	thai := file("a.xlsx", handmade(map[string]string{"styles": `<xf numFmtId="71"/>`, "rows": `<row><c s="2"><v>46053</v></c><c s="2"><v>46053</v></c></row>`}, 0))
	wantRows(t, "day: day, key: [id], columns: {id: text, day: date}", erasing(thai, "id", "46053"), "2:∅|∅")
}

// copying computes each column as a copy of its first input.
func copying(f decode.File) decode.File {
	f.Compute = func(_ config.Column, _ int, inputs [][]byte) ([]byte, map[int]error, error) {
		return inputs[0], nil, nil
	}
	return f
}

func TestComputedKeyIsStripped(t *testing.T) {
	const settings = "day: day, key: [id], columns: {day: date, note: text, id: {type: text, sql: note}, copy: {type: text, sql: id}}"
	f := copying(withNote("ann "))
	wantRows(t, settings, f, "2:2026-01-31|ann |ann|ann")
	wantRows(t, settings, erasing(f, "id", "ann "), "2:∅|∅|∅|∅")
	wantRows(t, settings, erasing(f, "copy", "ann "), "2:2026-01-31|∅|ann|∅")
	equal(t, faultsOf(t, settings, copying(withJSONNote(`=""`))), "is empty, but required")
}

func TestErasureMatchesWhatWasComputedFromTheKeyAsWritten(t *testing.T) {
	const settings = "day: day, key: [note], columns: {day: date, note: text, copy: {type: text, sql: note}}"
	f := copying(withNote("ann "))
	wantRows(t, settings, erasing(f, "copy", "bob "), "2:2026-01-31|ann|ann")
	wantRows(t, settings, erasing(f, "copy", "ann "), "2:2026-01-31|ann|∅")
}

// The upgrade looks for stored keys by these.
func TestKeySpacesAreThoseThatAreStripped(t *testing.T) {
	settings := table(t, keyedByNote)
	var stripped []rune
	for r := range rune(0x10000) {
		if decode.SpellKey(settings, []string{"a" + string(r)})[0] == "a" {
			stripped = append(stripped, r)
		}
	}
	equal(t, string(stripped), decode.KeySpaces)
}
