// Package lake tells from paths alone which files of a data lake cannot be
// taken at face value: those of a Delta, Iceberg or Hudi table, whose folder
// keeps superseded files, and the parts that Databricks has not committed.
package lake

import (
	"fmt"
	"iter"
	"path"
	"regexp"
	"strings"
)

// Format is a kind of table.
type Format string

// The formats.
const (
	Delta   Format = "Delta"
	Iceberg Format = "Iceberg"
	Hudi    Format = "Hudi"
)

// The folders, at a table's root, by which each is known.
const (
	deltaLog        = "_delta_log/"
	icebergMetadata = "metadata/"
	hudiTimeline    = ".hoodie/"
)

// symlinkManifests is where Delta lists its live files, one list to a partition.
const symlinkManifests = "_symlink_format_manifest/"

var icebergVersion = regexp.MustCompile(`^v?\d[^/]*\.metadata\.json(\.gz)?$`)

// Table is a folder in one of the formats.
type Table struct {
	Format Format
	Root   string // with its final slash; empty for the top of the source
}

// TableOfLog returns the table whose log a path belongs to. The path of a folder must end in a slash.
func TableOfLog(file string) (Table, bool) {
	if root, found := before(file, deltaLog); found {
		return Table{Delta, root}, true
	}
	if root, found := before(file, hudiTimeline); found {
		return Table{Hudi, root}, true
	}
	folder, name := path.Split(file)
	root, inMetadata := strings.CutSuffix(folder, icebergMetadata)
	if inMetadata && isFolder(root) && icebergVersion.MatchString(name) {
		return Table{Iceberg, root}, true
	}
	return Table{}, false
}

// before returns what leads to the first folder of that name in a path.
func before(file, folder string) (root string, found bool) {
	for above := range foldersOf(file) {
		if strings.HasPrefix(file[len(above):], folder) {
			return above, true
		}
	}
	return "", false
}

func isFolder(prefix string) bool { return prefix == "" || strings.HasSuffix(prefix, "/") }

// foldersOf yields the folders that a file lies in, from the top down, spelled like Table.Root.
func foldersOf(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := 0; yield(file[:end]); {
			next := strings.IndexByte(file[end:], '/')
			if next < 0 {
				return
			}
			end += next + 1
		}
	}
}

// isData reports whether a file is of a kind that tables keep their rows in.
func isData(file string) bool {
	extension := path.Ext(file)
	return strings.EqualFold(extension, ".parquet") || strings.EqualFold(extension, ".avro")
}

// IsSymlinkManifest reports whether a list is one that Delta generates. Such a
// list is blank if the table is empty, and is deleted with its partition.
func IsSymlinkManifest(list string) bool {
	_, found := before(list, symlinkManifests)
	return found
}

// Refusal says why a file of the table is not read, and what to do about it.
func (t Table) Refusal() string {
	way := "write a list of its live files, one to a line, and name that with `listed_in` under `delivery`"
	if t.Format == Delta {
		way = fmt.Sprintf("run `GENERATE symlink_format_manifest` for it, and set `delivery: {listed_in: \"**/%s**/manifest\"}`", symlinkManifests)
	}
	root := t.Root
	if root == "" {
		root = "the top of `source`"
	}
	return fmt.Sprintf("it is a file of the %s table at %s, where superseded files lie beside live ones; %s; or leave the table out with `exclude`",
		t.Format, root, way)
}
