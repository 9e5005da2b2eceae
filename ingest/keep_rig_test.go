package ingest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

var keepMissing = ReingestOptions{Rebuild: true, KeepMissing: true}

// archive is a shop that remembers the contents whose rows count, whatever becomes of them in the source.
type archive struct {
	*shop
	contents [][2]string // path and content, in the order of their upload
}

func newArchive(t *testing.T, settings string) *archive {
	t.Helper()
	return &archive{shop: newShop(t, settings)}
}

func (a *archive) add(path, content string) {
	a.put(path, content)
	a.contents = append(a.contents, [2]string{path, content})
}

// lose syncs, and then has the files expire.
func (a *archive) lose(paths ...string) {
	a.t.Helper()
	a.sync()
	for _, path := range paths {
		a.delete(path)
	}
	a.sync()
}

func (s *shop) carries(status Status) Result {
	s.t.Helper()
	return s.ends(status, s.tryReingest(keepMissing))
}

// cannotCarry expects a refusal with these words, which changes nothing.
func (s *shop) cannotCarry(words ...string) {
	s.t.Helper()
	const allButRuns = `
		select relname, query_to_xml(format('select xmin, t::text from %s t order by 2', oid::regclass), false, true, '')::text from pg_class
		where relkind = 'r' and relnamespace::regnamespace::text in ('public', 'orderly') and relname <> 'runs' order by relname`
	before := s.query(allButRuns)
	s.refused(s.tryReingest(keepMissing), words...)
	s.want(allButRuns, before...)
}

// stored spells all that is stored of the rows, without the ids that the road decides.
func (s *shop) stored() []string {
	s.t.Helper()
	all := s.query(`select (to_jsonb(o) - '_file_id' - '_line')::text from orders o join orderly.files f on f.id = _file_id order by 1`)
	all = append(all, s.query(`select day, rows from orderly.days where rows > 0 order by 1`)...)
	all = append(all, s.query(`select path, former <> 0, rows, days, delivery from orderly.files where etag is not null order by path, former = 0, former`)...)
	if s.has("key:") || s.has("replaces:") {
		all = append(all, s.query(`select (to_jsonb(k) - '_file_id' - '_line')::text from `+s.kept()+` k order by 1`)...)
	}
	all = append(all, s.originFaults()...)
	if s.has("totals:") {
		all = append(all, s.query(`select * from totals order by 1`)...)
	}
	return append(all, s.explainAll()...)
}

func (s *shop) explainAll() (lines []string) {
	s.t.Helper()
	worker := s.borrow()
	defer s.giveBack(worker)
	key := worker.cfg.Tables[0].Key
	if len(key) == 0 {
		return nil
	}
	columns := strings.Join(key, ", ")
	keys := s.query(fmt.Sprintf(`select * from (select %s from orders union select %[1]s from %s) k order by k::text collate "C" limit 200`, columns, s.kept()))
	if len(keys) == 0 {
		return nil
	}
	explanations, err := worker.Explain(s.t.Context(), "", strings.Split(strings.Join(keys, "|"), "|"))
	s.check(err)
	for _, explanation := range explanations {
		for _, v := range explanation.Versions {
			lines = append(lines, fmt.Sprintf("%s:%d %s %s", v.Path, v.Line, v.Row, v.Reason))
		}
	}
	slices.Sort(lines) // the rows of one record have no order
	return lines
}

// equalsFirstLoad loads the contents into another database with the present settings,
// after prepare, and expects the same to be stored there.
func (a *archive) equalsFirstLoad(prepare ...func(*shop)) {
	a.t.Helper()
	bucket := testrig.NewBucket(a.t)
	twin := &shop{t: a.t, database: testrig.Database(a.t), bucket: bucket, name: a.name, source: bucket.URL("in"), settings: a.settings}
	if !a.has(unjudged) { // a first load is judged, and what is carried is not
		twin.settings = unjudged + a.settings
	}
	for _, do := range prepare {
		do(twin)
	}
	for i, file := range a.contents {
		if a.has("accumulate") && slices.ContainsFunc(a.contents[:i], func(earlier [2]string) bool { return earlier[0] == file[0] }) {
			twin.sync()
		}
		twin.put(file[0], file[1])
	}
	twin.sync()
	equal(a.t, "what is stored, beside a first load", a.stored(), twin.stored())
	a.verified()
}

// matchesItsFiles puts the contents back, and has verify read them beside what was carried.
func (a *archive) matchesItsFiles() {
	a.t.Helper()
	for _, file := range a.contents {
		a.put(file[0], file[1])
	}
	equal(a.t, "unverifiable", a.verified().Unverifiable, nil)
}
