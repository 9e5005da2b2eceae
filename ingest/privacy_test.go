package ingest

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// watched is a shop with a mirror, which remembers what its runs have said.
type watched struct {
	*shop
	mirror string
	said   bytes.Buffer
}

func newWatched(t *testing.T, settings string) *watched {
	t.Helper()
	w := &watched{shop: newShop(t, ""), mirror: t.TempDir()}
	w.settings = settings + "\npublish: " + w.mirror + "\n"
	return w
}

func (w *watched) hear(result Result) Result {
	w.t.Helper()
	w.check(json.NewEncoder(&w.said).Encode(result))
	return result
}

// traces names the places that have one of the values: the database, the mirror, and what was said.
func (w *watched) traces(values ...string) (places []string) {
	w.t.Helper()
	dump, mirrored := string(w.dump()), w.mirrored()
	for _, value := range values {
		if at := max(strings.Index(dump, value), strings.Index(dump, hex.EncodeToString([]byte(value)))); at >= 0 {
			places = append(places, "the dump: "+dump[strings.LastIndexByte(dump[:at], '\n')+1:at+len(value)])
		}
		for path, rows := range mirrored {
			if strings.Contains(rows, value) {
				places = append(places, path)
			}
		}
		if strings.Contains(w.said.String(), value) {
			places = append(places, "the output: "+w.said.String())
		}
	}
	return places
}

// mirrored has the rows of each Parquet file in the mirror, as DuckDB reads them.
func (w *watched) mirrored() map[string]string {
	w.t.Helper()
	const heading = "==file=="
	var commands []string
	w.check(filepath.WalkDir(w.mirror, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".parquet") {
			commands = append(commands, "-c", fmt.Sprintf(".print '%s%s'", heading, path), "-c", fmt.Sprintf("from '%s'", path))
		}
		return err
	}))
	if len(commands) == 0 {
		return nil
	}
	duckdb := exec.CommandContext(w.t.Context(), testrig.RequireProgram(w.t, "duckdb"), "-csv", "-bail")
	duckdb.Args = append(duckdb.Args, commands...)
	output, err := duckdb.Output()
	w.check(err)
	files := map[string]string{}
	for _, section := range strings.Split(string(output), heading)[1:] {
		path, rows, _ := strings.Cut(section, "\n")
		files[path] = rows
	}
	return files
}

func (w *watched) hasNoTraceOf(values ...string) {
	w.t.Helper()
	equal(w.t, "traces of "+strings.Join(values, ", "), w.traces(values...), nil)
}

func TestColumnThatIsNotStoredLeavesNoTrace(t *testing.T) {
	w := newWatched(t, `columns:
  id: bigint
  day: date
  email: {type: text, store: false, from: [Email, customer.email]}
  born: {type: date, store: false}
  buyer: {type: text, sql: "left(md5(lower(email)), 4)"}
  number: {type: integer, sql: "case when id = 5 then email::integer end"}
day: day
key: id
max_bad_rows: 10
drop_rows: {staff: email like '%@staff.example'}
checks: {has_at: email like '%@%', castable: id <> 20 or email::integer > 0}`)
	const header = "id,day,Email,born\n"
	w.put("a.csv", header+"1,2026-03-01,Secret1@a.example,1990-01-01\n2,2026-03-01,secret2@staff.example,\n3,2026-03-01,secret3,\n"+
		"4,2026-03-01,secret4@a.example,secret-day\n5,2026-03-01,secret5@a.example,\nsecret6@a.example,2026-03-01\n")
	w.put("b.json", `{"id": 7, "day": "never", "customer": {"email": "secret7@a.example", "city": "Bern"}}`)
	w.put("headless.csv", "8,2026-03-01,secret8@a.example,1990-01-01\n")
	w.put("raises.csv", header+"20,2026-03-01,secret9@a.example,\n")
	result := w.hear(w.ends(Attention, w.trySync(SyncOptions{})))
	equal(t, "dropped", result.Dropped, map[string]int64{"staff": 1})
	mentions(t, result.Rejections[0].Error, "headless.csv", `"id"`)
	mentions(t, result.Rejections[1].Error, "raises.csv", "castable", "22P02")
	w.want(`select id, buyer = left(md5('secret1@a.example'), 4) from orders`, "1|t")
	w.want(`select line, regexp_replace(details[1], ' (in a known|\(if).*', ''), record from orderly.dead_letters order by path, line`,
		`4|fails check has_at: email like '%@%'|{"id": "3", "day": "2026-03-01"}`,
		`5|column born: the value is not a date|{"id": "4", "day": "2026-03-01"}`,
		"6|column number: its `sql` failed: SQLSTATE 22P02"+`|{"id": "5", "day": "2026-03-01"}`,
		`7|the row has 2 fields where 4 are expected|`,
		`1|column day: "never" is not a date|{"id": 7, "day": "never"}`)
	w.hasNoTraceOf("ecret")

	// A rule that reads such a column sees every row again, although what is stored has not changed.
	w.delete("headless.csv")
	w.delete("raises.csv")
	w.put("c.csv", header+"1,2026-03-01,secret1@a.example,1990-01-01\n")
	equal(t, "unchanged", w.hear(w.sync()).RowsUnchanged, 1)
	w.hear(w.ends(Success, w.tryReingest(ReingestOptions{All: true})))
	w.hear(w.ends(Success, w.tryReingest(ReingestOptions{Rebuild: true})))
	w.verified()
	w.hasNoTraceOf("ecret")
}

func TestLettersOfMissingFilesLoseAFieldThatIsNoLongerToBeStored(t *testing.T) {
	w := newWatched(t, "columns: {id: bigint, day: date, email: text}\nday: day\nmax_bad_rows: 5")
	w.put("a.csv", "id,day,email\n1,never,secret1@a.example\n2,2026-03-01,secret2@a.example,surplus\n3,2026-03-01,x\n")
	w.sync()
	w.delete("a.csv")
	w.sync()
	equal(t, "places with the value", len(w.traces("secret")), 1)
	w.settings = strings.Replace(w.settings, "email: text", "email: {type: text, store: false}", 1)
	w.carries(Success)
	w.want(`select line, record from orderly.dead_letters order by 1`, `2|{"id": "1", "day": "never"}`, "3|")
	w.hasNoTraceOf("secret")
}

func TestDatabasesRefusalOfAPrivateTablesRowGivesOnlyItsCode(t *testing.T) {
	w := newWatched(t, "columns: {id: bigint, day: date, email: {type: text, store: false}, note: text}\nday: day")
	w.sync()
	w.query(`alter table orders add check (id > 0)`)
	w.put("a.csv", "id,day,email,note\n-1,2026-03-01,a,secret\n")
	w.hear(w.syncRejects("a.csv", "23514"))
	w.hasNoTraceOf("secret")
}
