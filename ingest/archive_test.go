package ingest

import (
	"archive/zip"
	"strings"
	"testing"
	"testing/fstest"
)

func TestLettersOfAnArchiveNameTheMemberAndAreRepairedByLine(t *testing.T) {
	s := newShop(t, keyed+"checks: {positive: amount > 0}\n")
	var content strings.Builder
	archive := zip.NewWriter(&content)
	s.check(archive.AddFS(fstest.MapFS{
		"a.csv": {Data: []byte(csv(order(1, 1, 10)))},
		"b.csv": {Data: []byte(csv(order(2, 1, 20), order(3, 1, -30)))},
	}))
	s.check(archive.Close())
	s.put("a.zip", content.String())
	s.syncRejects(`a.zip: member "b.csv": line 3: fails check`)
	s.want(`select line, details[1] from orderly.dead_letters`, `5|member "b.csv", line 3: fails check positive: amount > 0`)

	s.fixesLine(5, `{"amount": "30"}`)
	s.sync()
	s.want(`select id, amount, _line from orders order by 1`, "1|10.00|2", "2|20.00|4", "3|30.00|5")
	s.verified()
}
