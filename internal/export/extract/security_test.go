package extract_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/orderly/orderly/ingest"
)

func TestRowsHiddenByAPolicyFailTheExtract(t *testing.T) {
	for name, setup := range map[string]string{
		"table": `alter table orders enable row level security, force row level security;
			create policy one on orders using (id = 1)`,
		"view": `alter table orders enable row level security, force row level security;
			create policy one on orders using (id = 1);
			alter table orders rename to base;
			create view orders as select * from base`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.inShop(`insert into orders (id, note) values (1, 'a'), (2, 'b')`)
			s.inShop(setup)
			_, err := s.worker().Extract(t.Context(), ingest.ExtractOptions{})
			if err == nil || errors.Is(err, ingest.ErrTemporary) || !strings.Contains(err.Error(), "row-level security") || !strings.Contains(err.Error(), "bypassrls") {
				t.Fatalf("got %v", err)
			}
			s.equal(s.query(watermark))

			// Unless they are forced on it, policies hide nothing from the owner.
			s.inShop(`alter table ` + s.inShop(`select polrelid::regclass from pg_policy`)[0] + ` no force row level security`)
			s.extract(2)
			s.loads("1|a", "2|b")
		})
	}
}

func TestAMissingRightIsNotBlamedOnAPolicy(t *testing.T) {
	s := newSite(t)
	s.inShop(`revoke select on orders from current_user`)
	_, err := s.worker().Extract(t.Context(), ingest.ExtractOptions{})
	if err == nil || !strings.Contains(err.Error(), "permission denied") || strings.Contains(err.Error(), "bypassrls") {
		t.Fatalf("got %v", err)
	}
}
