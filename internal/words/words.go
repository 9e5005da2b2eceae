// Package words spells counts and lists for messages.
package words

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// Count spells n things whose plural ends in s.
func Count[N int | int64](n N, noun string) string { return CountAs(n, noun, noun+"s") }

// CountAs spells n with the words that follow one, or many.
func CountAs[N int | int64](n N, one, many string) string {
	return fmt.Sprint(n, " ", english.PluralWord(int(n), one, many))
}

// First lists the first names, up to most of them, and then says how many more
// there are. all is the full count, which may exceed len(names). Without any name it is empty.
func First[N int | int64](most int, names []string, all N) string {
	names = names[:min(len(names), most)]
	if more := all - N(len(names)); more > 0 && len(names) > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}
