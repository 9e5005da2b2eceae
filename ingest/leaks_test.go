package ingest

import (
	"fmt"
	"strings"
	"testing"
)

func TestRowSecurityThatIsTurnedOnLaterReachesAllThatHasTheRows(t *testing.T) {
	s := newShop(t, keyed+"max_bad_rows: 5\n"+dailyTotals)
	s.put("a.csv", csv("1,2025-03-01,1,10", "1,2025-03-01,2,11", "2,2025-03-01,1,x"))
	s.sync()
	readerRole, reader := s.otherRole("reader", "")
	writerRole, writer := s.otherRole("writer", "")
	s.query(fmt.Sprintf(`grant usage on schema orderly to %[1]s, %[2]s; grant select on all tables in schema public, orderly to %[1]s;
		grant all on all tables in schema public, orderly to %[2]s; grant usage on all sequences in schema orderly to %[2]s`, readerRole, writerRole))
	counts := `select (select count(*) from daily), (select count(*) from ` + s.kept() + `), (select count(*) from orderly.dead_letters), (select count(*) from orderly.bad_rows)`
	reader.want(counts, "1|1|1|1")

	s.query(fmt.Sprintf(`alter table orders enable row level security;
		create policy one on orders to %s using (id = 7); create policy whole on orders to %s using (true)`, readerRole, writerRole))
	reader.want(`select count(*) from orderly.dead_letters`, "0")
	s.sync()
	reader.want(counts, "0|0|0|0")
	s.want(counts, "1|1|1|1")
	s.put("b.csv", csv("1,2025-03-02,3,12", "3,2025-03-01,1,y"))
	writer.sync()
	writer.want(counts, "1|2|2|2")

	s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true}))
	reader.want(counts, "0|0|0|0")
	s.query(`alter table orders disable row level security`)
	reader.want(counts, "1|2|2|2")
}

func TestDeadLettersHaveNoFieldThatNoColumnReads(t *testing.T) {
	w := newWatched(t, "columns: {id: bigint, day: date, note: text, amount: numeric}\nday: day\nmax_bad_rows: 9\n")
	w.put("a.csv", strings.Join([]string{
		"id,day,note,card,amount", "1,2025-03-01,a,4111-0001,x", "2,2025-03-01,b,c,4111-0002,5", "3,2025-03-01,4111-0003,5", "4,2025-03-01,d,4111-0004,5,4111-0005", "",
	}, "\n"))
	w.put("b.json", `{"id": 5, "day": "2025-03-01", "amount": "x", "payment": {"card": "4111-0006"}}`)
	w.hear(w.sync())
	w.want(`select record::text from orderly.dead_letters order by path, line`,
		`{"id": "1", "day": "2025-03-01", "note": "a", "amount": "x"}`, `{"id": "2", "day": "2025-03-01", "note": "b"}`, `{"id": "3", "day": "2025-03-01"}`,
		`{"id": "4", "day": "2025-03-01", "note": "d"}`, `{"id": 5, "day": "2025-03-01", "amount": "x"}`)
	w.hasNoTraceOf("4111-")
}

func TestValueOfAVariableInSQLIsNeitherPrintedNorStored(t *testing.T) {
	const secret = "hunter2-pepper"
	const columns = "columns: {id: bigint, day: date, note: text%s}\nday: day\n"
	for name, settings := range map[string]string{
		"a check that fails":  fmt.Sprintf(columns, "") + `checks: {signed: "note = '${ORDERLY_TEST_SECRET}'"}`,
		"a check that raises": fmt.Sprintf(columns, "") + `checks: {signed: "(note || '${ORDERLY_TEST_SECRET}')::integer > 0"}`,
		"a computed column":   fmt.Sprintf(columns, `, n: {type: integer, sql: "(note || '${ORDERLY_TEST_SECRET}')::integer"}`),
		"a mistake":           fmt.Sprintf(columns, "") + `checks: {signed: "id = '${ORDERLY_TEST_SECRET}'"}`,
		"a summary":           fmt.Sprintf(columns, "") + `summaries: {daily: "select day, max(md5(note || '${ORDERLY_TEST_SECRET}')) from orders group by 1"}`,
		"a failing summary":   fmt.Sprintf(columns, "") + `summaries: {daily: "select day, max((note || '${ORDERLY_TEST_SECRET}')::integer) from orders group by 1"}`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatched(t, settings+"\n")
			w.put("a.csv", "id,day,note\n1,2025-03-01,a\n")
			result := w.hear(w.trySync(SyncOptions{}))
			if name != "a summary" {
				mentions(t, fmt.Sprint(result.Error, result.Rejections), "${ORDERLY_TEST_SECRET}")
			}
			w.hasNoTraceOf(secret)
		})
	}
}

func TestErasureMatchesTextWithoutTheSpacesAroundIt(t *testing.T) {
	const people = "columns: {id: bigint, day: date, email: text, buyer: {type: text, sql: md5(email)}}\nday: day\nkey: id\n"
	s := newShop(t, people)
	s.put("a.csv", "id,day,email\n1,2025-03-01,ann@x \n2,2025-03-01,\u00a0ann@x\n3,2025-03-01,ann@x\n4,2025-03-01,bob@x \n5,2025-03-01,cy@x\n")
	s.sync()
	equal(t, "rows deleted", s.erase("email", " ann@x").RowsDeleted, 3)
	s.erase("buyer", s.query(`select buyer from orders where id = 4`)[0])
	s.put("b.csv", "id,day,email\n6,2025-03-01,ann@x\t\n")
	for _, more := range []string{"", "read: {tidy: true}"} {
		s.settings = people + more
		s.sync()
		s.want(`select id from orders`, "5")
		s.verified()
	}
}

func TestErasureStopsAtValuesThatDifferOnlyInCase(t *testing.T) {
	for want, options := range map[string]EraseOptions{"3": {IgnoreCase: true}, "2,3,4": {Exact: true}} {
		t.Run(want, func(t *testing.T) {
			s := newShop(t, "columns: {id: bigint, day: date, email: text}\nday: day\n")
			s.put("a.csv", "id,day,email\n1,2025-03-01,änn@x\n2,2025-03-01,Änn@X \n3,2025-03-01,bob@x\n")
			s.sync()
			s.refused(s.tryErase(EraseOptions{Column: "email", Values: []string{"änn@x"}}), "1 value", "--ignore-case", "--exact")
			s.want(`select (select count(*) from orders), (select count(*) from orderly.erasures)`, "3|0")

			options.Column, options.Values = "email", []string{"änn@x"}
			s.ends(Success, s.tryErase(options))
			s.put("b.csv", "id,day,email\n4,2025-03-01,ÄNN@X\n")
			s.sync()
			s.want(`select string_agg(id::text, ',' order by id) from orders`, want)
			s.verified()
		})
	}
}
