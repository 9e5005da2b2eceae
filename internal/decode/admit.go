package decode

import (
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format"
	"github.com/orderly/orderly/internal/hidden"
	"github.com/orderly/orderly/internal/lake"
)

// Hidden reports whether path is a folder marker, or is hidden as the
// temporary files of exporters are.
func Hidden(path string) bool {
	return path == "" || strings.HasSuffix(path, "/") || hidden.Path(path)
}

// Admits reports whether the table loads the file at path. With `listed_in`, a list must name it too.
func Admits(table *config.Table, path string) bool {
	source := table.SourceOf(path)
	_, isLog := lake.TableOfLog(path)
	switch {
	case source.Sources != nil || source.Within(path) == ".": // the file lies in none of the table's sources
		return false
	case Hidden(path) || isLog || source.Excludes(path) || source.IsMarkerOrList(path):
		return false
	case len(source.Match) > 0:
		return source.Matches(path)
	}
	isToDecrypt := source.Read.PGP != nil && format.IsEncrypted(path)
	return Known(path) || isToDecrypt || source.ReadsLists()
}
