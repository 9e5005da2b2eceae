package draft

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// yamlLine is a line with its ending, as the YAML parser counts them.
var yamlLine = regexp.MustCompile(`[^\r\n\x{85}\x{2028}\x{2029}]*(\r\n|[\r\n\x{85}\x{2028}\x{2029}]|$)`)

// draftIndent is the number of spaces to a level in a draft.
const draftIndent = 2

// withEntry returns the file with a draft's entry after its last table, and the line on which that starts.
// It fails unless the result means what the file did, with that table more.
func (s *settings) withEntry(entry []string) (text string, line int, fits bool) {
	newline := "\n"
	if strings.Contains(s.text, "\r\n") {
		newline = "\r\n"
	}
	before := s.text
	if !strings.HasSuffix(before, "\n") {
		before += newline
	}
	lines := yamlLine.FindAllString(before, -1)
	margin, step := s.indentation()
	var added []string
	if s.tables == nil {
		added = append(added, strings.Repeat(" ", margin)+"tables:"+newline)
	}
	for _, line := range entry {
		depth := indentOf(line) / draftIndent
		added = append(added, strings.Repeat(" ", margin+depth*step)+strings.TrimLeft(line, " ")+newline)
	}
	// The blank lines and comments above the next setting belong to it, so the entry goes above them.
	// But they may also be the end of a text of several lines, and then it has to go below.
	end := s.endOfTables(lines)
	for _, at := range []int{aboveComments(lines, end, margin), end} {
		text = strings.Join(slices.Concat(lines[:at], added, lines[at:]), "")
		if gainsOneTable(before, text) {
			return text, at + len(added) - len(entry) + 1, true
		}
	}
	return "", 0, false
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// indentation returns the spaces before a top-level setting, and those that each level adds.
func (s *settings) indentation() (margin, step int) {
	margin = s.root.Content[0].Column - 1
	if s.tables == nil || len(s.tables.Content) == 0 {
		return margin, draftIndent
	}
	return margin, max(1, s.tables.Content[0].Column-1-margin)
}

// endOfTables counts the lines before the next top-level setting, or the end of the document.
func (s *settings) endOfTables(lines []string) int {
	if at := slices.Index(s.root.Content, s.tables); at >= 0 && at+1 < len(s.root.Content) {
		return s.root.Content[at+1].Line - 1
	}
	if at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "...") }); at >= 0 {
		return at
	}
	return len(lines)
}

// aboveComments moves end up, past the blank lines and top-level comments before it.
func aboveComments(lines []string, end, margin int) int {
	for ; end > 0; end-- {
		text := strings.TrimSpace(lines[end-1])
		isTopComment := strings.HasPrefix(text, "#") && indentOf(lines[end-1]) <= margin
		if text != "" && !isTopComment {
			break
		}
	}
	return end
}

// gainsOneTable reports whether after means what before does, but for one more table at the end.
func gainsOneTable(before, after string) bool {
	was, wasRead := readSettings(before)
	is, isRead := readSettings(after)
	if !wasRead || !isRead {
		return false
	}
	if is.tables == nil || len(is.tables.Content) < 2 {
		return false
	}
	dropLastEntry(is.tables)
	if was.tables == nil {
		dropLastEntry(is.root)
	}
	return sameValue(was.root, is.root)
}

// dropLastEntry takes the last key and its value off a mapping.
func dropLastEntry(mapping *yaml.Node) { mapping.Content = mapping.Content[:len(mapping.Content)-2] }

func sameValue(a, b *yaml.Node) bool {
	return a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, sameValue)
}
