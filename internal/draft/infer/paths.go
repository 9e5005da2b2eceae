package infer

import (
	"path"
	"regexp"
	"strings"

	"github.com/orderly/orderly/internal/format"
	"github.com/orderly/orderly/internal/value"
)

var (
	letters      = regexp.MustCompile(`\pL+`)
	alphanumeric = regexp.MustCompile(`[0-9A-Za-z]{6,}`)
	uuidInName   = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	hexadecimal  = regexp.MustCompile(`^[0-9a-f]*(\d[a-f]|[a-f]\d)[0-9a-f]*$`)
	jumbled      = regexp.MustCompile(`[A-Za-z]\d+[A-Za-z]+\d|\d[A-Za-z]+\d+[A-Za-z].*\d`)
	wildcards    = regexp.MustCompile(`[-_. (]*\*[-_. ()*]*`)
	// throughDate is a path as far as the end of its last date.
	throughDate = regexp.MustCompile(`^(.*(?:20\d\d[-_./]?[01]\d[-_./]?[0-3]\d|[0-3]\d[-_.][0-3]\d[-_.]20\d\d))`)
)

func withoutEnding(file string) string {
	return suffix.ReplaceAllString(suffix.ReplaceAllString(format.Decrypted(file), ""), "")
}

// maskRandom puts a star for each part of a name that looks like a job's id.
func maskRandom(name string) string {
	return alphanumeric.ReplaceAllStringFunc(uuidInName.ReplaceAllString(name, "*"), func(word string) string {
		if hexadecimal.MatchString(word) || jumbled.MatchString(word) {
			return "*"
		}
		return word
	})
}

func maskMonths(name string) string {
	return letters.ReplaceAllStringFunc(name, func(word string) string {
		if value.MonthNamed(word) > 0 {
			return "*"
		}
		return word
	})
}

// familyOf is a glob for the paths that differ from this one only as the exports
// of one job do: in numbers, months, random ids and the extension.
func familyOf(file string) string {
	masked := digits.ReplaceAllString(maskMonths(maskRandom(globEscaper.Replace(withoutEnding(file)))), "*")
	return wildcards.ReplaceAllString(masked+"*", "*")
}

// lastFolder returns the name that a source ends in.
func lastFolder(source string) string { return path.Base(strings.TrimSuffix(source, "/")) }
