// Package hidden says which names exporters give to what is no data: markers,
// checksums, logs and work in progress.
package hidden

import "strings"

// snowflakeNull is the folder of the rows whose partition is null.
const snowflakeNull = "_NULL_"

// File reports whether a file's own name is hidden.
func File(name string) bool {
	return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
}

// Folder reports whether a folder's own name is hidden. A partition is not:
// Spark writes _name=value for a column whose name starts with an underscore.
func Folder(name string) bool {
	isPartition := name == snowflakeNull || strings.HasPrefix(name, "_") && strings.Contains(name, "=")
	return File(name) && !isPartition
}

// InFolder reports whether any folder that leads to path is hidden.
func InFolder(path string) bool {
	for {
		folder, rest, found := strings.Cut(path, "/")
		if !found {
			return false
		}
		if Folder(folder) {
			return true
		}
		path = rest
	}
}

// Path reports whether a file is hidden, by its own name or by a folder's.
func Path(path string) bool {
	return File(path[strings.LastIndexByte(path, '/')+1:]) || InFolder(path)
}
