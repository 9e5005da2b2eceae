package fileorder

import (
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/value"
)

// dateShapes are the ways to spell a date in a name, with a space for the separator.
// A later list is tried only if nothing in an earlier one fits.
var dateShapes = [][]string{
	{"%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%b %d %Y", "%b %d, %Y", "%Y %b %d"},
	{"%Y %m", "%m %Y", "%b %Y", "%Y %b"},
	{"%y %m %d", "%d %m %y", "%m %d %y", "%d %b %y"},
}

// Spellings returns the common spellings of a date in a name, as values of `file_order`.
// They come in lists, and a later list is to be tried only if nothing in an earlier one fits.
func Spellings() (lists [][]string) {
	for _, shapes := range dateShapes {
		lists = append(lists, withSeparators(shapes))
	}
	return lists
}

func withSeparators(shapes []string) (patterns []string) {
	for _, shape := range shapes {
		hasMonthName := strings.Contains(shape, "%b")
		hasFewDigits := len(shape) < len("%Y %m %d") || strings.Contains(shape, "%y")
		for _, separator := range []string{"-", ".", "_", "/", "", " "} {
			// Six digits without a separator may be any number.
			isMereNumber := separator == "" && hasFewDigits && !hasMonthName
			if !isMereNumber {
				patterns = append(patterns, strings.ReplaceAll(shape, " ", separator))
			}
		}
	}
	return patterns
}

// SortsByName reports whether dates in that spelling need no `file_order`.
func SortsByName(pattern string) bool {
	return strings.HasPrefix(strings.ToUpper(pattern), "%Y") && !strings.Contains(pattern, "%b")
}

// Suggest returns the only one of Spellings that tells all the names apart, or "".
// It suggests none with a year of two digits, which too many other numbers resemble.
func Suggest(names []string) string {
	for _, spellings := range Spellings() {
		fitting := slices.DeleteFunc(spellings, func(spelling string) bool {
			return SortsByName(spelling) || strings.Contains(spelling, "%y") || !tellsApart(spelling, names)
		})
		if len(fitting) == 1 {
			return fitting[0]
		}
		if len(fitting) > 1 {
			return ""
		}
	}
	return ""
}

func tellsApart(spelling string, names []string) bool {
	seen := map[int64]bool{}
	for _, name := range names {
		instant, dated := value.FindTime(name, spelling)
		if !dated || seen[instant.Unix()] {
			return false
		}
		seen[instant.Unix()] = true
	}
	return true
}
