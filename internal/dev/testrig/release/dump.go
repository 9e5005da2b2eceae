package release

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// Dump is the database that one format left in one mode.
type Dump struct {
	Name     string // such as "1/many"
	Settings string
	Record
	sql string
}

// Record is what the release answered.
type Record struct {
	Dumped    Answers `json:"dumped"`
	Withdrawn Answers `json:"withdrawn"` // after Withdraw and a sync
}

// Answers are what a user sees of a table.
type Answers struct {
	Tables   map[string][]string `json:"tables"`
	Versions []string            `json:"versions"`
}

// Dumps reads every FORMAT/MODE.sql in the folder, and the FORMAT/MODE.json beside it.
func Dumps(t testing.TB, folder string) (dumps []Dump) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(folder, "*", "*.sql"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no dumps in %s: %v", folder, err)
	}
	for _, path := range paths {
		stem := strings.TrimSuffix(path, ".sql")
		mode := filepath.Base(stem)
		format := filepath.Base(filepath.Dir(stem))
		dump := Dump{Name: format + "/" + mode, Settings: Modes[mode], sql: string(read(t, path))}
		testrig.Must(t, json.Unmarshal(read(t, stem+".json"), &dump.Record))
		dumps = append(dumps, dump)
	}
	return dumps
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	testrig.Must(t, err)
	return content
}

// Keyed reports whether the table has a key.
func (d Dump) Keyed() bool { return d.Settings != common }

// Restore fills an empty database and bucket. It records that bucket as the
// source, as the release would have, so that no setting is seen to have changed.
func (d Dump) Restore(t testing.TB, database string, bucket *testrig.Bucket) {
	t.Helper()
	putPresent(bucket)
	testrig.Query(t, database, d.sql)
	column := "agreed" // the digest of the settings
	if strings.HasPrefix(d.Name, "1/") {
		column = "digest"
	}
	stored := strings.Split(testrig.Query(t, database, `select shape, source, `+column+` from orderly.settings`)[0], "|")
	shape, source, storedDigest := stored[0], stored[1], stored[2]
	if digest(shape, source) != storedDigest {
		t.Fatalf("%s digests its settings in an unknown way", d.Name)
	}
	source = bucket.URL(source[strings.LastIndex(source, Folder):])
	testrig.Query(t, database, fmt.Sprintf(
		`update orderly.settings set source = '%s', %s = '%s', changed_at = now() - interval '1 day'`, source, column, digest(shape, source)))
}

// digest works out the digest of the settings as the releases did.
func digest(shape, source string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "\"shape\" [%q]\n\"source\" [%q]\n\"summary totals\" [%q]", shape, source, summary))
	return fmt.Sprintf("%x", sum[:12])
}

var queries = map[string]string{
	"orders":       `select path, _line, o.id, day, version, amount, extra, _day from orders o join orderly.files f on f.id = _file_id order by 1, 2`,
	"days":         `select day, rows from orderly.days order by 1`,
	"totals":       `select day, total from totals order by 1`,
	"manifest":     `select path, etag, size, status, rows_loaded, error from orderly.manifest order by 1, 4`,
	"dead_letters": `select path, etag, line, record, reasons, details, fix, discard from orderly.dead_letters order by 1, 3`,
}

// WithoutOrigins leaves out where each row was read, which depends on what was stored before.
func (a Answers) WithoutOrigins() Answers {
	var orders []string
	for _, row := range a.Tables["orders"] {
		_, withoutPath, _ := strings.Cut(row, "|")
		_, values, _ := strings.Cut(withoutPath, "|")
		orders = append(orders, values)
	}
	a.Tables = maps.Clone(a.Tables)
	a.Tables["orders"] = slices.Sorted(slices.Values(orders))
	return a
}

// Ask reads the documented tables. explained is what `explain --json` prints
// for the Keys, or nothing.
func Ask(t testing.TB, database string, explained []byte) Answers {
	t.Helper()
	answers := Answers{Tables: map[string][]string{}}
	for name, query := range queries {
		answers.Tables[name] = testrig.Query(t, database, query)
	}
	for input := json.NewDecoder(bytes.NewReader(explained)); input.More(); {
		var explanation struct {
			Versions []struct {
				Path, Version, Reason string
				Line                  int64
				InTable               bool `json:"in_table"`
				Missing               bool
				Row                   json.RawMessage
			}
		}
		testrig.Must(t, input.Decode(&explanation))
		for _, v := range explanation.Versions {
			answers.Versions = append(answers.Versions, fmt.Sprintf("%s|%s|%d|%s|%t|%t|%s", v.Row, v.Path, v.Line, v.Version, v.InTable, v.Missing, v.Reason))
		}
	}
	return answers
}

// Distinct counts the distinct rows that explain lists. With twins, each counts as often as any one file has it.
func (a Answers) Distinct(twins bool) (rows int) {
	type rowInFile struct{ row, path string }
	copies := map[rowInFile]int{}
	most := map[string]int{}
	for _, version := range a.Versions {
		row, rest, _ := strings.Cut(version, "|")
		path, _, _ := strings.Cut(rest, "|")
		copies[rowInFile{row, path}]++
		most[row] = max(most[row], copies[rowInFile{row, path}])
	}
	if !twins {
		return len(most)
	}
	for _, n := range most {
		rows += n
	}
	return rows
}

// DistinctQuery is the query for what Distinct predicts, given the table of superseded rows.
func DistinctQuery(superseded string) string {
	return fmt.Sprintf(`select count(*) from (select id from orders union all select id from %s) stored where id in (%s)`, superseded, strings.Join(Keys, ", "))
}
