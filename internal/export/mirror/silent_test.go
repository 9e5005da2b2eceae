package mirror_test

import (
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/orderly/orderly/ingest"
)

func TestADayStaysDueAfterACopyThatOnlyAnswered200(t *testing.T) {
	s, bucket := newLake(t)
	s.write("in/a.csv", header+"1,2026-03-01,old\n")
	s.sync()
	bucket.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !isPromotion(r) {
			next.ServeHTTP(w, r)
		}
	})
	s.write("in/a.csv", header+"1,2026-03-01,new\n")
	if err := s.start()(); !errors.Is(err, ingest.ErrTemporary) {
		t.Errorf("got %v", err)
	}
	bucket.Intercept(nil)
	s.sync()
	s.equal(s.inBucket(bucket), first+" new")
}

func TestRowsHiddenByAPolicyAreNotDroppedFromTheMirror(t *testing.T) {
	s := newSite(t)
	s.write("in/a.csv", header+"1,2026-03-01,one\n2,2026-03-01,two\n")
	s.sync()
	month := s.query(`select distinct tableoid::regclass from orders`)[0]
	s.query(`alter table ` + month + ` enable row level security, force row level security`)
	s.query(`create policy one on ` + month + ` using (id = 1)`)
	s.query(`delete from orderly.published_days`)
	if err := s.start()(); err == nil || !strings.Contains(err.Error(), "bypassrls") {
		t.Errorf("got %v", err)
	}
	s.equal(s.inFolder("lake"), first+" one two")
	s.equal(s.query(`select day from orderly.published_days`))
}

func TestAMonthThatLostRowsKeepsItsObjectsUntilItIsWhole(t *testing.T) {
	const april = "day=2026-04-01/data.parquet"
	for _, harm := range []string{"truncate", "drop table"} {
		t.Run(harm, func(t *testing.T) {
			s := newSite(t)
			s.write("in/a.csv", header+"1,2026-03-01,one\n")
			s.write("in/b.csv", header+"2,2026-03-02,two\n")
			s.sync()
			s.must(os.Remove(s.path("in/a.csv")))
			s.query(`create table backup as select * from orders where id = 1; ` + harm + ` orders_2026_03`)
			s.write("in/b.csv", header+"2,2026-03-02,changed\n3,2026-04-01,three\n")
			for range 2 {
				s.sync()
				s.equal(s.inFolder("lake"), first+" one", second+" two", april+" three")
			}
			s.query(`insert into orders select * from backup`)
			s.sync()
			s.equal(s.inFolder("lake"), first+" one", second+" changed", april+" three")
		})
	}
}

func TestAMonthTruncatedWhileItIsPublishedKeepsItsObjects(t *testing.T) {
	s, bucket := newLake(t)
	s.write("in/a.csv", header+"1,2026-03-01,one\n2,2026-03-02,two\n")
	s.sync()
	s.query(`delete from orderly.published_days`)
	reached, release := stall(t, bucket, isUpload)
	wait := s.start()
	<-reached
	s.query(`truncate orders_2026_03`)
	release()
	s.must(wait())
	s.equal(s.inBucket(bucket), first+" one", second+" two")
}
