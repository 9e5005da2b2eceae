package model

import "slices"

// Content is what one path had when it last loaded.
type Content struct {
	Path   string
	File          // with its rows as the erasures left them
	Unit   string // the name of its delivery, or else its path
	Former int    // counts down from -1 as newer contents of the path arrive

	badOrders map[int64]bool // those that a bad row keeps out whole
	arrival   int            // tells apart the contents of a path that are alike
}

// Label names the content as an origin does: by its path, with the ETag if the content is a former one.
func (c Content) Label() string {
	if c.Former != 0 {
		return c.Path + "@" + c.ETag()
	}
	return c.Path
}

// Table is the contents of one source that count, and the rules that they count by.
type Table struct {
	Rules
	Contents []Content

	lists  map[string]string // the text of each list when it was last complete
	unread []string          // the undeclared headers of all that has ever loaded
	events []event           // all that has happened, for an undo to play again
	undone []string          // the files and deliveries that are held because they were undone
}

// Files has the last good rows of single files, by path.
type Files map[string][]Row

// Table returns the table that the files make.
func (f Files) Table(mode Mode) Table { return f.Under(Rules{Mode: mode}) }

// Under is Table, given more rules than the mode.
func (f Files) Under(rules Rules) Table {
	t := Table{Rules: rules}
	for path, rows := range f {
		t.Contents = append(t.Contents, Content{Path: path, File: File{Rows: rows}, Unit: path, badOrders: rules.Mode.badOrders(rows)})
	}
	return t
}

// Rows predicts RowsQuery.
func (f Files) Rows(mode Mode) []string { return f.Table(mode).Rows() }

// Days predicts DaysQuery.
func (f Files) Days(mode Mode) []string { return f.Table(mode).Days() }

// Totals predicts TotalsQuery.
func (f Files) Totals(mode Mode) []string { return f.Table(mode).Totals() }

// alone is the table that has no other source.
func (t Table) alone() Union { return Union{t} }

func (t Table) visible() []placed { return t.alone().visible() }

// Rows predicts RowsQuery.
func (t Table) Rows() []string { return t.alone().Rows() }

// RowsLike is for a table of one source.
func (t Table) RowsLike(table []string) []string { return t.alone().RowsLike(table) }

// Offered returns every row that is stored, spelled as by Rows.
func (t Table) Offered() []string { return spell(t.offered()) }

// Days predicts DaysQuery.
func (t Table) Days() []string { return t.alone().Days() }

// Totals predicts TotalsQuery.
func (t Table) Totals() []string { return t.alone().Totals() }

// Files returns the rows of each path.
func (t Table) Files() Files {
	files := Files{}
	for _, c := range t.Contents {
		files[c.Path] = c.Rows
	}
	return files
}

// store makes a content the present one of its path. The one before becomes a former one if the table accumulates, and else goes.
func (t *Table) store(part Content) {
	if old, loaded := t.content(part.Path); t.Accumulates && loaded && old.Text != part.Text {
		t.age(part.Path)
	}
	t.drop(func(old Content) bool { return old.Path == part.Path && old.Former == 0 })
	t.Contents = append(t.Contents, part)
	t.unread = slices.Concat(t.unread, part.Unread)
}

// age makes every content of a path one older.
func (t *Table) age(path string) {
	for i := range t.Contents {
		if t.Contents[i].Path == path {
			t.Contents[i].Former--
		}
	}
}

// drop removes contents. It leaves copies of the table as they are.
func (t *Table) drop(goes func(Content) bool) {
	t.Contents = slices.DeleteFunc(slices.Clone(t.Contents), goes)
}

// content returns what a path last loaded.
func (t Table) content(path string) (Content, bool) {
	for _, c := range t.Contents {
		if c.Path == path && c.Former == 0 {
			return c, true
		}
	}
	return Content{}, false
}

// members returns the present contents of a file or delivery.
func (t Table) members(name string) []Content {
	return slices.DeleteFunc(slices.Clone(t.Contents), func(c Content) bool { return c.Unit != name || c.Former != 0 })
}

func (t Table) unchanged(s Source, part string) bool {
	c, loaded := t.content(part)
	return loaded && s.has(part) && c.Text == s[part].Text
}

func (t Table) anyChanged(s Source, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return !t.unchanged(s, part) })
}

// written reports whether a part is new, or was written again since it loaded.
func (t Table) written(s Source, part string) bool {
	c, _ := t.content(part)
	return !t.unchanged(s, part) || c.Time != s[part].Time
}

// hasLoaded reports whether a part is what its path last loaded.
func (t Table) hasLoaded(part Content) bool {
	old, loaded := t.content(part.Path)
	return loaded && old.Text == part.Text
}
