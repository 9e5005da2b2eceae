package events

import (
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/lake"
	"github.com/orderly/orderly/internal/pg"
)

// maxKeyBytes is S3's limit.
const maxKeyBytes = 1024

// Paths returns, in order and once each, the paths of those objects that are
// files of the table, its markers or lists, or what a data lake says of its files.
func Paths(table *config.Table, objects []Object) []string {
	var paths []string
	for _, object := range objects {
		for _, path := range table.Locate("s3://" + object.Bucket + "/" + object.Key) {
			if object.isStorable() && matters(table.SourceOf(path), path) {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// matters reports whether a change to the file at path can change the table.
func matters(source *config.Table, path string) bool {
	if lake.ChangesOthers(path) && !source.ReadsLists() {
		return true
	}
	return decode.Admits(source, path) || source.IsMarkerOrList(path)
}

// isStorable reports whether a file of this name could be stored and recorded.
func (o Object) isStorable() bool {
	return !strings.Contains(o.Bucket, "/") && len(o.Key) <= maxKeyBytes && pg.Storable(o.Key) == o.Key
}
