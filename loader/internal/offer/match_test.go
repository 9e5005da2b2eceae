package offer

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/orderly/orderly/loader/internal/stored"
)

// holds matches a file that has a row for each letter, and spells its entries as number@line.
func holds(m *matcher, rows string) string {
	var marks []stored.Mark
	for i, row := range []byte(rows) {
		sum := sha256.Sum256([]byte{row})
		marks = append(marks, stored.Mark{Digest: stored.Digest(sum[:]), Line: int64(i + 1)})
	}
	var entries []string
	for _, e := range m.match(marks) {
		entries = append(entries, fmt.Sprint(e.Number, "@", e.Line))
	}
	return strings.Join(entries, " ")
}

func want(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFilesShareRowsAndIdenticalRowsEachCount(t *testing.T) {
	m := newMatcher(&stored.Day{}, nil, 0, false)
	want(t, holds(m, "aba"), "0@1 1@2 2@3")
	want(t, holds(m, "ca"), "3@1 0@2")
	m = newMatcher(m.day, m.digests, 0, false)
	want(t, holds(m, "aaab"), "0@1 2@2 4@3 1@4")
}

func TestLowestOfIdenticalRowsGetsTheLastLine(t *testing.T) {
	m := newMatcher(&stored.Day{}, nil, 0, true)
	want(t, holds(m, "abaa"), "0@4 1@2 2@3 3@1")
	want(t, holds(m, "a"), "0@1")
}

func TestFreeNumbersAreTakenOnceTheyAreHalf(t *testing.T) {
	m := newMatcher(&stored.Day{}, nil, 0, false)
	holds(m, "abcd")
	m.day.Rows[0] = stored.Row{}
	m = newMatcher(m.day, m.digests, 0, false)
	want(t, holds(m, "e"), "4@1")

	m.day.Rows[1], m.day.Rows[2] = stored.Row{}, stored.Row{}
	m = newMatcher(m.day, m.digests, 0, false)
	want(t, holds(m, "ddfa"), "3@1 5@2 0@3 1@4") // the second d may not go below the first
}
