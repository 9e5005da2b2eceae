package ingest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/dev/testrig"
)

const adding = customers + "on_new_column: add\n"

// asJSON spells each row with its columns by name, in whatever order the table has them.
const asJSON = `select to_jsonb(o) - '{_day, _file_id, _line}'::text[] from orders o order by id`

func TestAddedColumnsAreTheSameInAnyOrderOfArrival(t *testing.T) {
	files := [][2]string{
		{"1.csv", "id,name,GIFTNOTE\n1,Ann,a\n2,Bo,b\n"},
		{"2.json", `[{"id": 2, "name": "Bob", "giftNote": "c", "VAT No.": 7}]`},
		{"3.csv", "id,name,Gift Note,order\n3,Cy,d,e\n"},
	}
	for _, order := range [][]int{{0, 1, 2}, {2, 1, 0}, {1, 0, 2}, nil} {
		t.Run(fmt.Sprint(order), func(t *testing.T) {
			s := newShop(t, adding+unjudged)
			for _, i := range order {
				s.put(files[i][0], files[i][1])
				equal(t, "files loaded", s.sync().FilesLoaded, 1)
			}
			for _, file := range files {
				s.put(file[0], file[1])
			}
			s.sync()
			s.want(asJSON,
				`{"id": 1, "name": "Ann", "order": null, "vat_no": null, "gift_note": "a"}`,
				`{"id": 2, "name": "Bob", "order": null, "vat_no": "7", "gift_note": "c"}`,
				`{"id": 3, "name": "Cy", "order": "e", "vat_no": null, "gift_note": "d"}`)
			s.verified()
			s.delete("2.json")
			s.purge("2.json")
			s.want(`select gift_note from orders where id = 2`, "b")
		})
	}
}

func TestAddingAColumnReadsNoOtherFileAndKeepsViewsAndTheMirror(t *testing.T) {
	testrig.SkipIfShort(t)
	w := newWatched(t, keyed+"on_new_column: add")
	w.put("1.csv", csv("1,2026-03-01,1,10"))
	w.sync()
	w.query(`create view all_orders as select * from orders`)
	w.put("2.csv", "id,day,version,amount,Coupon\n2,2026-04-01,1,20,SPRING\n")
	equal(t, "alterations", w.ends(Success, w.trySync(SyncOptions{DryRun: true})).Alterations, []string{"add column coupon"})
	w.want(`select count(*) from pg_attribute where attname = 'coupon'`, "0")

	w.bucket.Downloads()
	warns(t, w.sync(), "added column coupon")
	equal(t, "other downloads", slices.DeleteFunc(w.bucket.Downloads(), func(key string) bool { return strings.HasSuffix(key, "2.csv") }), nil)
	w.want(`select id, coupon from orders order by 1`, "1|", "2|SPRING")
	w.want(`select id from all_orders order by 1`, "1", "2")
	mentions(t, fmt.Sprint(w.mirrored()), "SPRING")
	w.verified()
	equal(t, "edited", w.sync().Edited, nil)
}

func TestHeaderThatMakesNoColumnRejectsItsFile(t *testing.T) {
	var tooMany []string
	for i := range config.MaxColumns - 2 {
		tooMany = append(tooMany, fmt.Sprint("c", i))
	}
	for cause, headers := range map[string]string{
		"no name of letters and digits":      "#",
		"would have 64 bytes":                strings.Repeat("a", 64),
		"system column":                      "XMin,xmax",
		"a column nick that does not read":   "Nick",
		"would make the same one":            "a b,A-B",
		"more than the limit of 1000 column": strings.Join(tooMany, ","),
	} {
		t.Run(cause, func(t *testing.T) {
			s := newShop(t, strings.Replace(adding, "name: text", "name: text, nick: {type: text, from: alias}", 1))
			s.put("1.csv", "id,name,"+headers+"\n1,Ann"+strings.Repeat(",x", strings.Count(headers, ",")+1)+"\n")
			s.put("2.csv", "id,name,alias,fine\n2,Bo,B,y\n")
			s.syncRejects("1.csv", cause, "ignore_columns")
			s.want(asJSON, `{"id": 2, "fine": "y", "name": "Bo", "nick": "B"}`)
		})
	}
}

func TestHeldOrRejectedContentAddsNoColumn(t *testing.T) {
	s := newShop(t, adding)
	s.put("1.csv", customerCSV("1,Ann"))
	s.sync()
	s.put("2.csv", "id,Full Name\n1,Anna\n")
	s.put("3.csv", "id,name,junk\nx,Cy,1\n")
	s.isHolding(s.trySync(SyncOptions{}), "2.csv|columns")
	s.want(asJSON, `{"id": 1, "name": "Ann"}`)
}

func TestIgnoredHeadersAreNeitherAddedNorRejectedNorWarnedOf(t *testing.T) {
	for _, policy := range []string{"add", "reject", "warn"} {
		t.Run(policy, func(t *testing.T) {
			s := newShop(t, customers+"on_new_column: "+policy+"\nignore_columns: [e-mail, 'utm_*', 'Card [*]', '#']\n")
			s.put("1.csv", "id,name,Email,UTM Source,card [no/exp],#\n1,Ann,a,b,c,d\n")
			equal(t, "warnings", s.sync().Warnings, nil)
			s.want(asJSON, `{"id": 1, "name": "Ann"}`)
		})
	}
}

func TestHeaderIsNewOnlyAfterTheFirstLoadOfItsSource(t *testing.T) {
	s := newShop(t, customers+twoSources("", ""))
	s.batchFiles = 1
	s.put("a/1.csv", customerCSV("1,Ann"))
	s.put("a/2.csv", "id,name,Old One\n2,Bo,x\n")
	s.sync()
	s.put("a/3.csv", "id,name,old_one,Fresh\n3,Cy,x,y\n")
	s.put("b/1.csv", "id,name,Theirs\n4,Di,x\n")
	warns(t, s.sync(), "a/3.csv", `new column not loaded: "Fresh"`)
	s.want(`select new_headers from orderly.settings`, `{"a/": ["Fresh"]}`)
}

func TestDeclaringAnAddedColumnConvertsItInPlace(t *testing.T) {
	s := newShop(t, adding+unjudged)
	s.put("1.csv", "id,name,Fee,Since\n1,Ann,\"1,5\",25/03/2026\n2,Bo,n/a,01/04/2026\n")
	s.put("2.csv", "id,name,Fee,Since\n1,Ann,2.25,2026-05-01\n3,Cy,,\n")
	s.sync()
	s.query(`create view fees as select id, fee from orders`)
	s.expire("1.csv")

	s.edit("name: text", "name: text, fee: numeric, since: date")
	for _, dryRun := range []bool{true, false} {
		s.refused(s.trySync(SyncOptions{DryRun: dryRun}), "column fee cannot become numeric", "1.csv", `"n/a"`)
	}
	s.edit("fee: numeric", "fee: {type: numeric, nulls: n/a}")
	mentions(t, fmt.Sprint(s.ends(Success, s.trySync(SyncOptions{DryRun: true})).Alterations), "convert column fee to numeric")
	s.sync()
	const rows = `select id, fee, since, pg_typeof(fee) from fees join orders using (id, fee) order by 1`
	s.want(rows, "1|2.25|2026-05-01|numeric")
	s.want(`select id, fee, since from orders where id > 1 order by 1`, "2||2026-04-01", "3||")
	s.verified()
	s.delete("2.csv")
	s.purge("2.csv")
	s.want(rows, "1|1.5|2026-03-25|numeric")
}

func TestAddedColumnGoesOnlyByARebuildAndElseOutlastsOne(t *testing.T) {
	s := newShop(t, adding)
	s.put("1.csv", "id,name,a,b\n1,Ann,x,y\n")
	s.sync()
	s.expire("1.csv")
	s.put("2.csv", "id,name,c\n2,Bo,z\n")
	s.settings += "ignore_columns: b\n"
	s.refused(s.trySync(SyncOptions{}), "column b was added from the files", "--rebuild")
	s.carries(Success)
	want := []string{`{"a": "x", "c": null, "id": 1, "name": "Ann"}`, `{"a": null, "c": "z", "id": 2, "name": "Bo"}`}
	s.want(asJSON, want...)
	s.verified()

	s.edit("on_new_column: add", "on_new_column: warn", "name: text", "name: text, a: text, d: {type: text, renamed_from: c}")
	s.sync()
	s.want(`select a, d from orders order by id`, "x|", "|z")
}

func TestErasureReachesAddedColumns(t *testing.T) {
	w := newWatched(t, adding)
	w.put("1.csv", "id,name,phone\n1,Ann,555-0100\n2,Bo,555-0199\n")
	w.sync()
	w.erase("name", "Ann")
	w.want(asJSON, `{"id": 2, "name": "Bo", "phone": "555-0199"}`)
	w.hasNoTraceOf("555-0100")
	equal(t, "versions", len(w.explain("2")), 1)
	w.verified()
}

func TestBatchThatWasStagedBeforeAColumnCameKeepsItsValues(t *testing.T) {
	s := newShop(t, adding+unjudged+"on_delete: remove\n")
	s.put("1.csv", customerCSV("9,Zed"))
	s.sync()
	s.put("2.csv", "id,name,note\n1,Ann,kept\n")
	s.put("3.csv", customerCSV("1,Anna"))
	var once sync.Once
	s.bucket.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "3.csv") {
			once.Do(func() { s.sync("2.csv") })
		}
		next.ServeHTTP(w, r)
	})
	s.sync("3.csv")
	s.delete("3.csv")
	s.sync()
	s.want(`select id, note from orders order by 1`, "1|kept", "9|")
}
