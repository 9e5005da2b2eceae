package ingest

import "testing"

func TestSweepNamesAFewOfTheFilesThatItSkips(t *testing.T) {
	s := newShop(t, keyed+"exclude: '*.md'\n")
	s.put("a.csv", csv(order(1, 1, 10)))
	for _, path := range []string{"README.md", "_tmp/a.dat", "b.dat", "c.txt", "d.dat", "e.dat"} {
		s.put(path, "?")
	}
	result := s.sync()
	warns(t, result, "skipped b.dat, c.txt, d.dat and 1 more", "`match`", `"**/*.dat"`)
	equal(t, "files skipped", result.FilesSkipped, 5)

	s.settings = keyed + "exclude: ['*.md', '*.dat', '*.txt']\n"
	equal(t, "warnings", s.sync().Warnings, []string{})
}

func TestLinesThatAreLeftOutAreCountedAndReturnWithoutTheSetting(t *testing.T) {
	s := newShop(t, keyed+"read: {skip_matching: '^2,'}\n")
	s.put("a.csv", csv(order(1, 1, 10), order(2, 1, 20))+csv(order(3, 1, 30)))
	result := s.sync()
	equal(t, "lines skipped and rows read", []int64{result.LinesSkipped, result.RowsRead}, []int64{1, 2})
	s.want(`select id, _line from orders order by 1`, "1|2", "3|5")

	s.settings = keyed
	s.sync()
	s.amounts("1|10.00", "2|20.00", "3|30.00")
	s.verified()
}
