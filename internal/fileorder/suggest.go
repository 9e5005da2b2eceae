package fileorder

import (
	"slices"

	"github.com/orderly/orderly/internal/decode/value"
)

// Suggest returns the only common spelling of a date that tells all the names apart, or "".
func Suggest(names []string) string {
	for _, spellings := range [][]string{
		{"%d.%m.%Y", "%m.%d.%Y", "%d-%m-%Y", "%m-%d-%Y", "%d_%m_%Y", "%m_%d_%Y", "%d/%m/%Y", "%m/%d/%Y", "%d%m%Y", "%m%d%Y"},
		{"%d-%b-%Y", "%d_%b_%Y", "%d %b %Y", "%d%b%Y", "%b-%d-%Y", "%b_%d_%Y", "%Y/%b/%d", "%Y-%b-%d"},
		{"%b-%Y", "%b_%Y", "%b %Y", "%Y/%b", "%Y-%b", "%m.%Y", "%m-%Y", "%m_%Y"},
	} {
		fitting := slices.DeleteFunc(spellings, func(spelling string) bool { return !tellsApart(spelling, names) })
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
