package ingest

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/release"
)

// superuserIn connects to the database at one URL as the superuser at another.
func superuserIn(t *testing.T, admin, database string) string {
	to, as := parsedURL(t, database), parsedURL(t, admin)
	to.User = as.User
	return to.String()
}

func parsedURL(t *testing.T, text string) *url.URL {
	u, err := url.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func (s *shop) asSuperuser(sql string) []string {
	s.t.Helper()
	return testrig.Query(s.t, superuserIn(s.t, testrig.AdminURL(s.t), s.database), sql)
}

func (s *shop) ownRole() string { return parsedURL(s.t, s.database).User.Username() }

// otherRole returns a new role, and the shop as that role sees it.
func (s *shop) otherRole(suffix, clauses string) (string, *shop) {
	u := parsedURL(s.t, s.database)
	name, other := s.ownRole()+"_"+suffix, *s
	password, _ := u.User.Password()
	s.asSuperuser(fmt.Sprintf("create role %s login password '%s' %s", name, password, clauses))
	u.User = url.UserPassword(name, password)
	other.database = u.String()
	return name, &other
}

// readableBy expects the role to be able to read exactly these relations.
func (s *shop) readableBy(role string, relations ...string) {
	s.t.Helper()
	s.want(`select oid::regclass::text collate "C" from pg_class where relnamespace::regnamespace::text in ('public', 'orderly')
		and relkind in ('r', 'p', 'v', 'm') and has_any_column_privilege('`+role+`', oid, 'select') order by 1`, relations...)
}

func TestDefaultPrivilegesOpenNothingThatIsCreatedLater(t *testing.T) {
	s := newEmptyShop(t, keyed+totals)
	s.put("a.csv", csv("1,2026-03-01,1,10", "1,2026-03-02,2,20"))
	s.sync()
	reader, _ := s.otherRole("reader", "")
	s.query(`create view v as select * from orders; create materialized view m as select * from totals;
		alter default privileges grant select on tables to ` + reader)

	s.load("b.csv", "2,2026-04-01,1,5")
	s.readableBy(reader)
	s.settings = strings.NewReplacer("(12,2)", "(14,3)", "{totals:", `{counts: "select day, count(*) from orders group by 1", totals:`).Replace(s.settings)
	s.sync()
	s.readableBy(reader)
	s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true}))
	s.readableBy(reader)

	s.query(`grant select (id) on orders to ` + reader + `; grant select on v, ` + s.kept() + ` to ` + reader)
	s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true}))
	s.readableBy(reader, s.kept(), "orders", "v")
	s.want(`select has_column_privilege('`+reader+`', 'orders', 'amount', 'select')`, "f")
}

func TestDefaultPrivilegesReachNeitherTheFirstMonthsNorPrivateTables(t *testing.T) {
	s := newEmptyShop(t, keyed+totals)
	reader, _ := s.otherRole("reader", "")
	s.query(`alter default privileges grant select on tables to ` + reader)
	s.load("a.csv", "1,2026-03-01,1,10")
	s.readableBy(reader, "orderly.days", "orderly.files", "orders", "totals")

	s.query(`grant select on orderly.dead_letters to ` + reader)
	s.name, s.settings = "returns", plain
	s.sync()
	s.readableBy(reader, "orderly.days", "orderly.dead_letters", "orderly.files", "orders", "returns", "totals")
}

func TestDefaultPrivilegesDoNotReachWhatAnUpgradeCreates(t *testing.T) {
	restored(t, func(_ *testing.T, s *shop, _ release.Dump) {
		reader, _ := s.otherRole("reader", "")
		s.query(`alter default privileges grant select on tables to ` + reader + `; grant select on orderly.dead_letters to ` + reader)
		s.syncRejects("rejected.csv")
		s.readableBy(reader, "orderly.dead_letters")
	})
}

func TestNoMonthIsAWayRoundRowSecurity(t *testing.T) {
	s := newEmptyShop(t, keyed)
	s.load("a.csv", "1,2026-03-01,1,10", "2,2026-03-01,1,500")
	_, reader := s.otherRole("reader", "in role pg_read_all_data")
	s.query(`alter table orders enable row level security; create policy small on orders using (amount < 100)`)
	s.load("b.csv", "3,2026-04-01,1,30", "4,2026-04-01,1,500")
	for range 2 {
		reader.want(`select id from orders order by 1`, "1", "3")
		reader.want(`table orders_2026_03; table orders_2026_04`)
		s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true}))
	}
}

func TestMaterializedViewIsFilledAgainAsItsOwner(t *testing.T) {
	s := newEmptyShop(t, keyed)
	s.load("a.csv", "1,2026-03-01,1,10", "2,2026-03-01,1,500")
	name, reader := s.otherRole("reader", "role "+s.ownRole())
	s.query(`alter table orders enable row level security; create policy small on orders using (amount < 100);
		grant select on orders to ` + name + `; grant create on schema public to ` + name)
	reader.query(`create materialized view m as select id from orders`)
	s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true}))
	reader.want(`table m`, "1")
}

func TestRoleThatRowSecurityRestrictsIsRefused(t *testing.T) {
	for _, relation := range []string{"orders", "totals"} {
		t.Run(relation, func(t *testing.T) {
			s := newEmptyShop(t, keyed+totals)
			s.load("a.csv", "1,2026-03-01,1,10", "2,2026-03-02,1,500")
			s.query(fmt.Sprintf(`alter table %[1]s enable row level security, force row level security;
				create policy early on %[1]s using (day < '2026-03-02') with check (true)`, relation))
			s.put("a.csv", csv("1,2026-03-01,1,11"))
			s.refused(s.trySync(SyncOptions{}), "row-level security", relation, s.ownRole())
			s.refused(s.tryReingest(ReingestOptions{Rebuild: true}), "row-level security")
			equal(t, "rows", s.asSuperuser(`select amount from orders order by id`), []string{"10.00", "500.00"})

			s.query(fmt.Sprintf(`create policy orderly on %s to %s using (true)`, relation, s.ownRole()))
			s.sync()
			s.holds("1|2026-03-01|11.00|a.csv")
			s.verified()
		})
	}
}

func TestMembersOfTheOwningRoleCorrectEachOthersMonths(t *testing.T) {
	s := newEmptyShop(t, keyed+totals)
	s.sync()
	_, ann := s.otherRole("ann", "in role "+s.ownRole())
	_, bob := s.otherRole("bob", "in role "+s.ownRole())
	ann.load("a.csv", "1,2026-03-01,1,10")
	ann.load("b.csv", "2,2026-04-01,1,20")
	bob.load("a.csv", "1,2026-03-01,1,11", "2,2026-05-01,2,21")
	s.holds("1|2026-03-01|11.00|a.csv", "2|2026-05-01|21.00|a.csv")
	bob.ends(Success, bob.tryReingest(ReingestOptions{Rebuild: true}))
	ann.settings = strings.Replace(s.settings, "(12,2)", "(14,3)", 1)
	ann.load("a.csv", "1,2026-03-01,1,12")
	s.holds("1|2026-03-01|12.000|a.csv", "2|2026-04-01|20.000|b.csv")
	s.want(`select distinct relowner::regrole from pg_class where relnamespace::regnamespace::text in ('public', 'orderly')`, s.ownRole())
}

func TestMonthsFollowTheTableToANewOwner(t *testing.T) {
	s := newEmptyShop(t, keyed)
	s.load("a.csv", "1,2026-03-01,1,10")
	owner, _ := s.otherRole("owner", "role "+s.ownRole())
	s.query(`grant create on schema public to ` + owner + `; alter table orders owner to ` + owner)
	s.sync()
	s.want(`select relowner::regrole from pg_class where relname = 'orders_2026_03'`, owner)
}

func TestRoleThatMayOnlyWriteTheTableMakesCorrections(t *testing.T) {
	for name, settings := range map[string]string{"rewriting": keyed + rewriting + totals, "skipping": many + totals} {
		t.Run(name, func(t *testing.T) {
			s := newEmptyShop(t, settings)
			s.load("a.csv", "1,2026-03-01,1,10", "2,2026-04-01,1,20")
			role, writer := s.otherRole("writer", "")
			s.query(`grant usage on schema orderly to ` + role + `; grant select, insert, update, delete on orders, totals to ` + role +
				`; grant select, insert, update, delete on all tables in schema orderly to ` + role + `; grant usage on all sequences in schema orderly to ` + role)
			s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true}))

			writer.load("b.csv", "2,2026-03-02,2,21", "1,2026-03-01,1,10")
			writer.load("b.csv", "3,2026-03-02,1,30")
			s.amounts("1|10.00", "2|20.00", "3|30.00")
			writer.verified()

			s.put("c.csv", csv("4,2026-05-01,1,40"))
			writer.refused(writer.trySync(SyncOptions{}), "2026-05", "owner")
			s.sync()
			s.want(`select amount from orders where id = 4`, "40.00")
		})
	}
}
