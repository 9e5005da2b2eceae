package ingest

import (
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/release"
	"github.com/orderly/orderly/internal/hold"
)

// channels has three sources that differ in all they can.
const channels = `columns:
  channel: {type: text, from_path: "^([^/]+)/"}
  id: bigint
  day: date
  version: integer
  amount: numeric(12,2)
day: day
key: [channel, id]
sources:
  shop: {source: $IN/web, exclude: "old/**"}
  market:
    source: $IN/feeds/market
    replaces: days
    file_order: "%d.%m.%Y"
    read: {delimiter: ";", decimal: ","}
    columns: {amount: {from: Item Price}, version: {sql: 7}}
  till:
    source: $IN/till
    delivery: {marker: _SUCCESS}
    replaces: table
    columns: {day: {from_path: "^(\\d+-\\d+-\\d+)/"}}
`

// twoSources has the folders a and b, with settings for each.
func twoSources(a, b string) string {
	return fmt.Sprintf("sources:\n  a: {source: $IN/a, %s}\n  b: {source: $IN/b, %s}\n", a, b)
}

const channelRows = `select channel, o.id, day, version, amount, path from orders o join orderly.files f on f.id = _file_id order by 1, 2`

func TestEachSourceIsReadByItsOwnSettingsAndReplacesOnlyItsOwnRows(t *testing.T) {
	s := newShop(t, channels)
	s.put("web/1.csv", csv("1,2026-03-01,1,10", "2,2026-03-02,1,20"))
	s.put("web/old/1.csv", csv("9,2026-03-01,1,90"))
	s.put("feeds/market/31.03.2026.csv", "id;day;Item Price\n1;2026-03-01;1,5\n2;2026-03-01;2,5\n")
	s.put("till/2026-03-01/part.csv", "id,version,amount\n1,1,5\n2,1,6\n")
	result := s.sync()
	equal(t, "waiting", result.Waiting[0].Name, "till/2026-03-01")
	equal(t, "listed and skipped", []int64{result.FilesListed, result.FilesSkipped}, []int64{3, 1})

	s.put("till/2026-03-01/_SUCCESS", "")
	s.sync("till/2026-03-01/_SUCCESS")
	s.put("feeds/market/01.04.2026.csv", "id;day;Item Price\n2;2026-03-01;3,5\n")
	s.sync(s.source + "/feeds/market/01.04.2026.csv")
	s.put("till/2026-03-02/part.csv", "id,version,amount\n2,1,7\n")
	s.put("till/2026-03-02/_SUCCESS", "")
	s.sync()
	want := []string{
		"market|2|2026-03-01|7|3.50|market/01.04.2026.csv",
		"shop|1|2026-03-01|1|10.00|shop/1.csv", "shop|2|2026-03-02|1|20.00|shop/1.csv",
		"till|2|2026-03-02|1|7.00|till/2026-03-02/part.csv",
	}
	s.want(channelRows, want...)
	s.verified()
	warns(t, s.sync("1.csv"), "does not start with the name of one of the table's sources")

	s.edit(`exclude: "old/**"`, `exclude: "old/**", read: {tidy: true}`)
	equal(t, "files read for one source's settings", s.sync().FilesLoaded, 1)
	s.expire("feeds/market/01.04.2026.csv")
	s.carries(Success)
	s.want(channelRows, want...)
}

func TestEventNamesAFileOfEverySourceThatHasIt(t *testing.T) {
	s := newShop(t, plain+unjudged+"sources:\n  a: {source: $IN, match: 'a-*'}\n  b: {source: $IN, match: 'b-*'}\n")
	s.put("a-1.csv", csv("1,2026-03-01,1,10"))
	s.put("b-1.csv", csv("2,2026-03-01,1,20"))
	payload := fmt.Sprintf(`{"Records": [{"s3": {"bucket": {"name": %q}, "object": {"key": "in/b-1.csv"}}}]}`, s.bucket.Name)
	s.ends(Success, s.try(func(w *Worker) ([]Result, error) { return w.HandleEvent(t.Context(), []byte(payload)) }))
	s.holds("2|2026-03-01|20.00|b/b-1.csv")
}

func TestKeysCompeteAcrossSourcesByVersionAndElseAreHeld(t *testing.T) {
	s := newShop(t, keyed+twoSources("", ""))
	s.put("a/1.csv", csv("1,2026-03-01,2,10", "2,2026-03-01,1,20", "3,2026-03-01,1,30"))
	s.put("b/1.csv", csv("1,2026-03-01,1,11", "2,2026-03-01,2,21", "3,2026-03-01,1,30"))
	s.sync()
	s.want(`select id, amount from orders order by 1`, "1|10.00", "2|21.00", "3|30.00")

	s.put("b/2.csv", csv("1,2026-03-01,2,12"))
	s.syncHolds(hold.Order, "b/2.csv", "a/1.csv", "they are of different sources")
	s.edit("$IN/a,", "$IN/a, accept: order")
	s.sync()
	s.want(`select id, amount from orders order by 1`, "1|12.00", "2|21.00", "3|30.00")
}

func TestRowOfOneSourceStaysWhenItsTwinInAnotherIsReplaced(t *testing.T) {
	for name, settings := range map[string]string{"no key": plain, "a key": keyed} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, settings+"sources:\n  a: {source: $IN/a}\n")
			s.put("a/1.csv", csv("1,2026-03-01,1,10"))
			s.sync()
			s.settings = settings + twoSources("", "replaces: table")
			s.put("b/1.csv", csv("1,2026-03-01,1,10", "2,2026-03-01,1,20"))
			s.ends(Success, s.trySync(SyncOptions{DryRun: true}))
			s.sync()
			s.put("b/2.csv", csv("2,2026-03-01,1,20"))
			s.sync()
			s.want(`select id from orders order by 1`, "1", "2")
			s.verified()
		})
	}
}

func TestSourceThatIsDownStopsNoOther(t *testing.T) {
	s := newShop(t, keyed+twoSources("on_delete: remove", ""))
	s.put("a/1.csv", csv("1,2026-03-01,1,10"))
	s.put("a/2.csv", csv("2,2026-03-01,1,20", "2,2026-03-01,1,21"))
	s.syncHolds(hold.Ties)
	s.put("b/1.csv", csv("3,2026-03-01,1,30"))
	s.bucket.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.Path+r.URL.Query().Get("prefix"), "in/a/") {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	s.ends(Failed, s.trySync(SyncOptions{Atomic: true}))
	s.hasOrders(1, 1)

	result := s.ends(Failed, s.trySync(SyncOptions{}))
	mentions(t, result.Error, "source a", s.source+"/a/")
	equal(t, "is temporary", errors.Is(result.Err, ErrTemporary), true)
	s.hasOrders(1, 1, 3, 3)
	s.want(`select path from orderly.unread`, "a/")
	s.want(`select name from orderly.holds where not gone`, "a/2.csv")

	s.put("b/2.csv", csv("4,2026-03-01,1,40"))
	s.ends(Failed, s.trySync(SyncOptions{Paths: []string{"a/1.csv", "b/2.csv"}}))
	s.hasOrders(1, 1, 3, 4)

	s.bucket.Intercept(nil)
	s.syncHolds(hold.Ties)
	s.want(`select path from orderly.unread`)
}

func TestMovingSourceIntoSourcesKeepsEveryRowAndReadsNoFile(t *testing.T) {
	const own = "delivery: {marker: _SUCCESS}\nreplaces: days\nmax_bad_rows: 0\n"
	s := newShop(t, keyed+own)
	for _, folder := range []string{"", "1/", "x/", "x/x/"} {
		s.put(folder+"p.csv", csv(fmt.Sprintf("%d,2026-03-0%d,1,10", len(folder), len(folder)+1), "9,2026-04-01,1,1"))
		s.put(folder+"_SUCCESS", "")
	}
	s.ends(Success, s.trySync(SyncOptions{}))
	s.expire("x/x/p.csv")
	const rows = `select id, day, amount, _file_id, _line from orders order by 1`
	before := s.query(rows)
	s.bucket.Downloads()
	for _, name := range []string{"x", "shop", ""} {
		s.settings = keyed + own
		if name != "" {
			s.settings += "sources: {" + name + ": {source: $IN}}"
		}
		s.ends(Success, s.trySync(SyncOptions{DryRun: true}))
		result := s.sync()
		equal(t, "changes", []int64{result.FilesLoaded, result.FilesMissing, result.RowsInserted, result.RowsDeleted}, []int64{0, 0, 0, 0})
		s.want(rows, before...)
		s.want(`select path from orderly.manifest where status = 'missing'`, path.Join(name, "x/x/p.csv"))
		s.want(`select path, delivery from orderly.holdings except select path, delivery from orderly.files`)
	}
	equal(t, "downloads", s.bucket.Downloads(), nil)
	s.verified()
}

func TestSourceCanBeSplitByItsFolders(t *testing.T) {
	const byFolder = "columns: {channel: {type: text, from_path: '^([^/]+)/'}, id: bigint, day: date, version: integer, amount: numeric}\nday: day\nkey: [channel, id]\n"
	s := newShop(t, byFolder)
	s.put("a/1.csv", csv("1,2026-03-01,1,10"))
	s.put("b/1.csv", csv("1,2026-03-01,1,20"))
	s.put("c/1.csv", csv("1,2026-03-01,1,30"))
	s.sync()
	s.expire("b/1.csv")

	s.settings = byFolder + twoSources("", "")
	s.refused(s.trySync(SyncOptions{}), "c/1.csv has rows in the table, and lies in none of its sources")
	s.settings += "  other: {source: $IN/c}"
	s.refused(s.trySync(SyncOptions{}), "other/1.csv would give column channel another value")
	s.edit("{source: $IN/c}", `{source: $IN/c, columns: {channel: {sql: "'c'"}}}`)
	s.sync()
	s.want(channelRows, "a|1|2026-03-01|1|10|a/1.csv", "b|1|2026-03-01|1|20|b/1.csv", "c|1|2026-03-01|1|30|other/1.csv")
	s.verified()
}

func TestMoveThatWouldChangeAPathValueIsRefusedUntilThePatternAllowsForIt(t *testing.T) {
	const byFolder = "columns: {shop: {type: text, from_path: '^([^/]+)/'}, id: bigint, day: date}\nday: day\n"
	for name, remedy := range map[string][2]string{
		"the table's":  {"'^([^/]+)/'", "'^web/([^/]+)/'"},
		"the source's": {"source: $IN", "source: $IN, columns: {shop: {from_path: '^([^/]+)/'}}"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, byFolder)
			s.put("eu/1.csv", "id,day\n1,2026-03-01\n")
			s.sync()
			s.expire("eu/1.csv")
			s.settings += "sources: {web: {source: $IN}}"
			s.refused(s.trySync(SyncOptions{}), "web/eu/1.csv", "column shop")
			s.entries("eu/1.csv|missing")
			s.edit(remedy[0], remedy[1])
			s.put("eu/2.csv", "id,day\n2,2026-03-01\n")
			s.sync()
			s.want(`select shop, id from orders order by 2`, "eu|1", "eu|2")
		})
	}
}

func TestSourceWhoseFilesReplaceEachOtherIsSplitOnlyByARebuild(t *testing.T) {
	s := newShop(t, plain+"replaces: days\n"+unjudged)
	s.put("a/1.csv", csv("1,2026-03-01,1,10"))
	s.put("b/1.csv", csv("2,2026-03-01,1,20"))
	s.sync()
	s.expire("a/1.csv")
	s.hasOrders(2, 2)
	s.settings += twoSources("", "")
	s.refused(s.trySync(SyncOptions{}), "--rebuild")
	s.carries(Success)
	s.hasOrders(1, 2)
	s.verified()
}

func TestCopyOfASourceCanBeAcceptedUnderAName(t *testing.T) {
	s := newShop(t, keyed)
	s.put("1.csv", csv("1,2026-03-01,1,10"))
	s.sync()
	s.settings += "sources: {a: {source: " + s.bucket.URL("copy") + "}}"
	s.bucket.Put("copy/1.csv", []byte(csv("1,2026-03-01,1,10")))
	s.refused(s.trySync(SyncOptions{}), "--accept-source")
	equal(t, "files loaded", s.ends(Success, s.trySync(SyncOptions{AcceptSource: true})).FilesLoaded, 0)
	s.holds("1|2026-03-01|10.00|a/1.csv")
}

func TestWhatAReleaseStoredCanMoveIntoSourcesAsItIsUpgraded(t *testing.T) {
	testrig.SkipIfShort(t)
	t.Parallel()
	for _, dump := range release.Dumps(t, releases) {
		t.Run(dump.Name, func(t *testing.T) {
			moved := newEmptyShop(t, dump.Settings+"\nsources: {web: {source: $IN}}")
			unmoved := newShopOn(t, testrig.EmptyDatabase(t), dump.Settings)
			for _, s := range []*shop{moved, unmoved} {
				dump.Restore(t, s.database, s.bucket)
				s.check(s.trySync(SyncOptions{}).Err)
			}
			for _, query := range []string{
				`select %s || path, _line, o.id, day, version, amount from orders o join orderly.files f on f.id = _file_id order by 1, 2`,
				`select %s || path, status, rows_loaded from orderly.manifest order by 1, 2`,
				`select %s || path, line, fix from orderly.dead_letters order by 1, 2`,
			} {
				moved.want(fmt.Sprintf(query, "''"), unmoved.query(fmt.Sprintf(query, "'web/'"))...)
			}
			moved.verified()
		})
	}
}

func TestErasureReachesEverySourceAndSurvivesANewOne(t *testing.T) {
	const people = "columns: {id: bigint, email: text}\nkey: id\nmax_bad_rows: 1\nsources:\n  a: {source: $IN/a}\n"
	w := newWatched(t, people)
	w.put("a/1.csv", "id,email\n1,x@example.com\n2,y@example.com\n")
	w.sync()
	w.erase("email", "x@example.com")
	w.edit("$IN/a}", "$IN/a}\n  b: {source: $IN/b, columns: {email: {from: Buyer}}}")
	w.put("b/1.csv", "id,Buyer\n3,x@example.com\n4,z@example.com\nbad,y@example.com\n")
	w.sync()
	w.erase("email", "y@example.com")
	w.want(`select id, email from orders`, "4|z@example.com")
	w.hasNoTraceOf("x@example.com", "y@example.com")
	w.edit("from: Buyer", "from: Seller")
	w.refused(w.trySync(SyncOptions{}), "column email has erasures")
}

func TestSourcesComputeUnderTheirOwnOrderOfDates(t *testing.T) {
	const computed = "columns: {id: bigint, written: text, placed: {type: date, sql: 'written::date'}}\nkey: id\n"
	s := newShop(t, computed+twoSources("read: {date_order: dmy}", ""))
	s.put("a/1.csv", "id,written\n1,03/04/2026\n")
	s.put("b/1.csv", "id,written\n2,03/04/2026\n")
	s.sync()
	s.want(`select id, placed from orders order by 1`, "1|2026-04-03", "2|2026-03-04")
}
