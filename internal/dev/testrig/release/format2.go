package release

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// rowsPerPage is how many stored rows one row of orderly.places describes.
const rowsPerPage = 2048

// ToFormat2 takes the only table of a database back to format 2, so that it awaits an upgrade. There, superseded
// rows had their numbers in place of an origin. The table must not have `each`.
func ToFormat2(t testing.TB, database, superseded string) {
	t.Helper()
	numbers := []string{"(0, 0, 0)"}
	for _, line := range testrig.Query(t, database, `select page, encode(substr(packed, 13), 'hex') from orderly.places`) {
		pageText, packedText, _ := strings.Cut(line, "|")
		page, _ := strconv.Atoi(pageText)
		packed, _ := hex.DecodeString(packedText)
		for i, origin := range originsOn(packed) {
			numbers = append(numbers, fmt.Sprintf("(%d, %d, %d)", origin.file, origin.line, page*rowsPerPage+i))
		}
	}
	testrig.Query(t, database, fmt.Sprintf(`
		alter table %[1]s add _number integer;
		update %[1]s set _number = n from (values %[2]s) v (file, line, n) where (file, line) = (_file_id, _line);
		alter table %[1]s drop _file_id, drop _line, drop _out, alter _number set not null;
		update orderly.files set named_by = 0;
		delete from orderly.edits;
		update orderly.tables set format = 2;
		update orderly.settings set fingerprint = ''`, superseded, strings.Join(numbers, ", ")))
}

type origin struct{ file, line int64 }

// originsOn unpacks the origin of each row on a page. A row has up to eight fields, and is expected to be like the one
// before it, but on the next line. The page alternates between a count of such rows, and one row that differs: a mask of
// its fields that do, and their differences.
func originsOn(packed []byte) (origins []origin) {
	const fileField, lineField = 1, 2
	var fields [8]int64
	addRow := func() {
		origins = append(origins, origin{fields[fileField], fields[lineField]})
		if fields[lineField] > 0 {
			fields[lineField]++
		}
	}
	for {
		asExpected, size := binary.Uvarint(packed)
		for range asExpected {
			addRow()
		}
		if size == len(packed) {
			return origins
		}
		mask := packed[size]
		packed = packed[size+1:]
		for i := range fields {
			if mask&(1<<i) != 0 {
				difference, size := binary.Varint(packed)
				fields[i] += difference
				packed = packed[size:]
			}
		}
		addRow()
	}
}
