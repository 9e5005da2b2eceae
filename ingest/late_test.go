package ingest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// countCalls creates counted(text), which gives its argument back and counts its calls, and returns a reader of that count.
func (s *shop) countCalls() func() string {
	s.query(`create sequence calls;
		create function bump() returns bigint language sql volatile as $$ select nextval('public.calls') $$;
		create function counted(value text) returns text language plpgsql immutable as $$ begin perform public.bump(); return value; end $$`)
	return func() string {
		calls := s.query(`select nextval('calls') - 1`)[0]
		s.query(`select setval('calls', 1, false)`)
		return calls
	}
}

func notes(rows ...string) string { return "id,day,note\n" + strings.Join(rows, "\n") + "\n" }

func TestColumnIsComputedOnlyForNewRows(t *testing.T) {
	for name, rule := range map[string]string{"no key": "", "one row per key": "key: id", "many rows per key": "key: id\nrows_per_key: many"} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, "columns: {id: bigint, day: date, note: text, loud: {type: text, sql: \"upper(counted(note))\"}}\nday: day\n"+rule)
			calls := s.countCalls()
			s.put("a.csv", notes("1,2026-03-01,a", "2,2026-03-01,b", "3,2026-03-02,c"))
			s.sync()
			calls()

			s.put("a.csv", notes("4,2026-03-01,d", "1,2026-03-01,a", "2,2026-03-01,changed", "3,2026-03-02,c"))
			s.wrote(s.sync(), 2, 1, 2)
			equal(t, "rows computed", calls(), "2")
			s.want(`select id, loud from orders order by id`, "1|A", "2|CHANGED", "3|C", "4|D")
			s.verified()
		})
	}
}

func TestReingestComputesEveryRowWithTheRedefinedFunction(t *testing.T) {
	s := newShop(t, "columns: {id: bigint, day: date, note: text, loud: {type: text, sql: shout(note)}}\nday: day\nkey: id")
	const define = `create or replace function shout(note text) returns text language sql immutable as $$ select note || '%s' $$`
	s.query(fmt.Sprintf(define, "!"))
	s.put("a.csv", notes("1,2026-03-01,a"))
	s.sync()

	s.query(fmt.Sprintf(define, "?"))
	s.ends(Success, s.tryReingest(ReingestOptions{All: true}))
	s.put("b.csv", notes("1,2026-03-01,a", "2,2026-03-01,b"))
	s.sync()
	s.want(`select loud from orders order by id`, "a?", "b?")
	s.verified()
}

// If the index differed, it would confirm a guess at the value.
func TestIndexIsTheSameWhateverAnUnstoredInputWas(t *testing.T) {
	t.Parallel()
	const settings = `columns:
  id: bigint
  day: date
  note: {type: text, store: false}
  size: {type: integer, sql: length(note)}
  double: {type: bigint, sql: id * 2}
day: day
key: id`
	var indexes [][]string
	for _, secret := range []string{"ann", "bob"} {
		s := newShopOn(t, testrig.Database(t), settings)
		s.put("a.csv", notes("1,2026-03-01,"+secret))
		s.sync()
		s.want(`select size, double, (select inputs is not null from orderly.digests) from orders`, "3|2|t")
		indexes = append(indexes, s.query(`select packed, inputs from orderly.digests; select rows_digest from orderly.files`))
	}
	equal(t, "digests", indexes[0], indexes[1])
}
