package config

import (
	"errors"
	"io"
	"regexp"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	yamlErrorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
	// The name is cut from this message: it may be a token that starts with a star.
	anchorName = regexp.MustCompile(` '.*' referenced$`)
)

// commonMistakes are the usual ways for an innocent line to be a syntax error.
var commonMistakes = []struct {
	line *regexp.Regexp
	hint string
}{
	{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`[:\-\[,]\s*(\*[*./]|%)`), "a value that starts with * or % needs quotes"},
	{regexp.MustCompile(`[:-]\s+[\[{][^"']*\$\{`), `inside {...} or [...], write "${NAME}" in quotes`},
}

// parseYAML returns the root of the file's only document.
func parseYAML(file, text string) (*yaml.Node, error) {
	documents, err := decodeAll(text)
	switch {
	case err != nil:
		return nil, syntaxError(file, text, err)
	case len(documents) == 0:
		return nil, Position{file, 1}.Errorf("the file is empty; it needs `database` and `tables`")
	case len(documents) > 1:
		return nil, Position{file, documents[1].Line}.Errorf("the file must hold one YAML document, and a second starts here")
	}
	return documents[0].Content[0], nil
}

func decodeAll(text string) ([]yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var documents []yaml.Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

// syntaxError blames the first line at which the file so far fails as the whole
// file does. The library names the start of the enclosing block, or no line.
func syntaxError(file, text string, err error) error {
	lines := strings.SplitAfter(text, "\n")
	at := sort.Search(len(lines)-1, func(i int) bool {
		_, errSoFar := decodeAll(strings.Join(lines[:i+1], ""))
		return errSoFar != nil && errSoFar.Error() == err.Error()
	})
	problem := anchorName.ReplaceAllString(yamlErrorPrefix.ReplaceAllString(err.Error(), ""), "")
	for _, mistake := range commonMistakes {
		if mistake.line.MatchString(lines[at]) {
			problem += "; " + mistake.hint
			break
		}
	}
	return Position{file, at + 1}.Errorf("not valid YAML: %s", problem)
}
