package model

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

var (
	number    = regexp.MustCompile(`[0-9]+`)
	extension = regexp.MustCompile(`\.(csv|jsonl|parquet)$`)
)

// compareNames orders files and deliveries as `file_order: name` does.
func compareNames(a, b string) int {
	if a == b {
		return 0
	}
	return cmp.Or(strings.Compare(sortable(a), sortable(b)), strings.Compare(a, b))
}

// sortable drops a name's extension and pads its numbers, so that 9 comes before 10.
func sortable(name string) string {
	stem := extension.ReplaceAllString(name, "")
	return number.ReplaceAllStringFunc(stem, func(digits string) string { return fmt.Sprintf("%08s", digits) })
}
