package record

import "fmt"

// Notes is what reading has come across besides records.
type Notes struct {
	Skipped       int64 // lines that `skip_matching` left out
	EscapedLetter bool  // `escape` stood before a letter with which it means nothing
	Warnings      []string
	CutLine       int64  // the last line of a CSV file, if only `short_rows` makes a row of it, and it seems to be cut short
	Ending        Ending // of a CSV file that is no member of an archive
}

// Ending is how a text ends.
type Ending struct {
	Bytes   int64 // its length in UTF-8
	LineEnd bool  // its last line is closed, or it has come to its footer
}

// maxWarnings bounds the warnings about an archive with thousands of members.
const maxWarnings = 20

func (n *Notes) warn(section, warning string) {
	if section != "" {
		warning = section + ": " + warning
	}
	if len(n.Warnings) < maxWarnings {
		n.Warnings = append(n.Warnings, warning)
	} else if len(n.Warnings) == maxWarnings {
		n.Warnings = append(n.Warnings, "later sheets or members have warnings too")
	}
}

// WarnOf notes a warning about some sheets or members of a section. format has one %s, for their names.
func (o Options) WarnOf(section, format string, names []string) {
	switch {
	case o.Notes == nil || len(names) == 0:
	case o.Private:
		o.Notes.warn(section, fmt.Sprintf(format, fmt.Sprintf("(%d of them)", len(names))))
	default:
		o.Notes.warn(section, fmt.Sprintf(format, Listed(names)))
	}
}

// SectionName names the sheet or member that is at position i of an outer section.
func (o Options) SectionName(outer, kind string, i int, name string) string {
	section := fmt.Sprintf("%s %.200q", kind, name)
	if o.Private {
		section = fmt.Sprintf("%s %d", kind, i+1)
	}
	if outer == "" {
		return section
	}
	return outer + ", " + section
}

// maxNamed is how many sheets or members a message names.
const maxNamed = 50

// Listed names sheets or members in a message.
func Listed(names []string) string {
	if len(names) > maxNamed {
		return fmt.Sprintf("%.200q and %d more", names[:maxNamed], len(names)-maxNamed)
	}
	return fmt.Sprintf("%.200q", names)
}
