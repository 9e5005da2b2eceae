package json

import (
	"bytes"
	"regexp"
	"strings"
)

// Starts tells JSON from a CSV file that starts with, say, [Order ID].
func Starts(head []byte, extension string) bool {
	head = bytes.TrimLeft(head, space)
	if !startsWithBracket(head) {
		return isCommentedJSON(head, extension)
	}
	rest := bytes.TrimLeft(head[1:], space)
	return strings.Contains(extension, "json") || len(rest) == 0 || strings.IndexByte(`"{}[]`, rest[0]) >= 0
}

// jsonPreamble matches the comments and code fences at the top of a file.
var jsonPreamble = regexp.MustCompile("^(?:\\s*(?:(?:#|//|```|~~~)[^\r\n]*|(?s:/\\*.*?(?:\\*/|$))))+\\s*")

// isCommentedJSON reports whether a file that is named as JSON would be JSON but for
// such a preamble. A CSV file may have one too, under any name, and loads.
func isCommentedJSON(text []byte, extension string) bool {
	if !strings.Contains(extension, "json") {
		return false
	}
	end := len(jsonPreamble.Find(text))
	return end > 0 && (end == len(text) || startsWithBracket(text[end:]))
}

func startsWithBracket(text []byte) bool {
	return len(text) > 0 && (text[0] == '{' || text[0] == '[')
}
