package config

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

var (
	yamlErrorLine = regexp.MustCompile(`^line (\d+): (.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	// The two slips that make an innocent value a syntax error.
	bareGlob         = regexp.MustCompile(`[:\-\[,]\s*\*[*./]`)
	bareFlowVariable = regexp.MustCompile(`[:-]\s+[\[{][^"']*\$\{`)
)

// parseYAML returns the root of the file's only document.
func parseYAML(file string, content []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	var first, second yaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return nil, Position{file, 1}.Errorf("the file is empty; it needs `database` and `tables`")
	} else if err != nil {
		return nil, syntaxError(file, content, err)
	}
	if err := decoder.Decode(&second); err == nil {
		return nil, Position{file, second.Line}.Errorf("the file must hold one YAML document, and a second starts here")
	} else if !errors.Is(err, io.EOF) {
		return nil, syntaxError(file, content, err)
	}
	return first.Content[0], nil
}

// syntaxError restates the YAML library's error, finding the line where the
// library gives none.
func syntaxError(file string, content []byte, err error) error {
	lines := strings.Split(string(content), "\n")
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	line := 1
	if m := yamlErrorLine.FindStringSubmatch(problem); m != nil {
		line, _ = strconv.Atoi(m[1])
		problem = m[2]
	} else if m := unknownAnchor.FindStringSubmatch(problem); m != nil {
		// The name is left out: it may be a token that starts with a star.
		line += max(0, slices.IndexFunc(lines, func(l string) bool { return strings.Contains(l, "*"+m[1]) }))
		problem = "no anchor has this name; a value that starts with * needs quotes"
	} else {
		line += max(0, slices.IndexFunc(lines, isUnprintable))
	}
	line, hint := findSlip(lines, line, problem)
	return Position{file, line}.Errorf("not valid YAML: %s%s", problem, hint)
}

// findSlip returns the line of a common slip and a hint about it. It also looks
// one line down, since the library counts some lines from zero.
func findSlip(lines []string, line int, problem string) (int, string) {
	for at := line; at <= min(line+1, len(lines)); at++ {
		switch text := lines[at-1]; {
		case strings.HasPrefix(strings.TrimLeft(text, " "), "\t") && strings.Contains(problem, "character"):
			return at, "; indent with spaces, not tabs"
		case bareGlob.MatchString(text):
			return at, "; a value that starts with * needs quotes"
		case bareFlowVariable.MatchString(text):
			return at, `; inside {...} or [...], write "${NAME}" in quotes`
		}
	}
	return line, ""
}

func isUnprintable(line string) bool {
	return !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool {
		return unicode.IsControl(r) && r != '\t' && r != '\r'
	})
}
