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

// ToFormat2 has the only table of a database await the upgrade from format 2, whose kept
// rows had their numbers in place of an origin. The table must not have `each`.
func ToFormat2(t testing.TB, database, kept string) {
	t.Helper()
	numbers := []string{"(0, 0, 0)"}
	for _, line := range testrig.Query(t, database, `select page, encode(substr(packed, 13), 'hex') from orderly.places`) {
		page, spelled, _ := strings.Cut(line, "|")
		first, _ := strconv.Atoi(page)
		packed, _ := hex.DecodeString(spelled)
		for i, origin := range originsOn(packed) {
			numbers = append(numbers, fmt.Sprintf("(%d, %d, %d)", origin[0], origin[1], first*2048+i))
		}
	}
	testrig.Query(t, database, fmt.Sprintf(`
		alter table %[1]s add _number integer;
		update %[1]s set _number = n from (values %[2]s) v (file, line, n) where (file, line) = (_file_id, _line);
		alter table %[1]s drop _file_id, drop _line, drop _out, alter _number set not null;
		update orderly.files set named_by = 0;
		delete from orderly.edits;
		update orderly.tables set format = 2;
		update orderly.settings set fingerprint = ''`, kept, strings.Join(numbers, ", ")))
}

// originsOn unpacks the file and line of each row on a page.
func originsOn(packed []byte) (origins [][2]int64) {
	var fields [8]int64
	for differing := uint64(0); ; differing = 1 {
		expected, size := binary.Uvarint(packed)
		for range differing + expected {
			origins = append(origins, [2]int64{fields[1], fields[2]})
			fields[2] += min(fields[2], 1)
		}
		if size == len(packed) {
			return origins
		}
		mask := packed[size]
		packed = packed[size+1:]
		for i := range fields {
			if mask>>i&1 != 0 {
				difference, size := binary.Varint(packed)
				fields[i] += difference
				packed = packed[size:]
			}
		}
	}
}
