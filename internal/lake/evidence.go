package lake

// Evidence is what the logs and markers in a source have shown. The zero value has none.
type Evidence struct {
	tables    map[string]Format // by root
	started   map[Transaction]bool
	committed map[Transaction]bool
}

// Note takes in any path, and reports whether it is of a log or a marker.
func (e *Evidence) Note(path string) bool {
	if e.tables == nil {
		e.tables = map[string]Format{}
		e.started = map[Transaction]bool{}
		e.committed = map[Transaction]bool{}
	}
	if table, shows := TableOfLog(path); shows {
		// One folder may be kept in two formats. The first by name wins, which favours Delta, whose remedy is the easiest.
		if known := e.tables[table.Root]; known == "" || table.Format < known {
			e.tables[table.Root] = table.Format
		}
		return true
	}
	if transaction, starts := markedBy(path, startedMarker); starts {
		e.started[transaction] = true
		return true
	}
	if transaction, commits := CommittedBy(path); commits {
		e.committed[transaction] = true
		return true
	}
	return false
}

// TableOf returns the table of which a file is a data file.
func (e *Evidence) TableOf(file string) (Table, bool) {
	if len(e.tables) == 0 || !isData(file) {
		return Table{}, false
	}
	for root := range foldersOf(file) {
		if format := e.tables[root]; format != "" {
			return Table{format, root}, true
		}
	}
	return Table{}, false
}

// Uncommitted reports whether a file is a part of a transaction that has started and is not committed.
func (e *Evidence) Uncommitted(file string) bool {
	transaction, isPart := TransactionOf(file)
	return isPart && e.started[transaction] && !e.committed[transaction]
}

// Concerns reports whether any evidence could bear on a file.
func Concerns(file string) bool {
	_, isPart := TransactionOf(file)
	return isPart || isData(file)
}

// Prefixes returns the prefixes under which to list all the evidence that could bear
// on a file. Under each, the first path that Note accepts is enough.
func Prefixes(file string) (prefixes []string) {
	if t, isPart := TransactionOf(file); isPart {
		prefixes = append(prefixes, t.folder+startedMarker+t.id, t.folder+committedMarker+t.id)
	}
	if !isData(file) {
		return prefixes
	}
	for root := range foldersOf(file) {
		prefixes = append(prefixes, LogPrefixes(root)...)
	}
	return prefixes
}

// LogPrefixes returns the folders that would show a table at that root.
func LogPrefixes(root string) []string {
	return []string{root + deltaLog, root + hudiTimeline, root + icebergMetadata}
}

// ChangesOthers reports whether the coming of a file changes what becomes of others.
func ChangesOthers(file string) bool {
	_, showsTable := TableOfLog(file)
	_, commits := CommittedBy(file)
	return showsTable || commits
}
