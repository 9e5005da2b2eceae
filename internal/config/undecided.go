package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Undecided stands before the name of a setting that `orderly init` could only
// guess. The comment on its line gives the choices.
const Undecided = "decide "

// refuseUndecided names every line that is left to decide.
func refuseUndecided(file string, root *yaml.Node) error {
	found := findUndecided(root)
	if len(found) == 0 {
		return nil
	}
	message := found[0].text
	for _, other := range found[1:] {
		message += fmt.Sprintf("\n%s: line %d: %s", file, other.number, other.text)
	}
	const remedy = "Nothing runs until that is decided: remove the word `decide` to take a line as it stands, or change it as its comment says"
	return Position{file, found[0].number}.Errorf("%s\n%s", message, remedy)
}

type undecidedLine struct {
	number int
	text   string
}

func findUndecided(node *yaml.Node) (found []undecidedLine) {
	if node.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		name, hasPrefix := strings.CutPrefix(key.Value, Undecided)
		// A column or a check may have a name that starts with the same word.
		if hasPrefix && isOfTable(name) {
			found = append(found, undecidedLine{key.Line, key.Value + ": " + spellWithComment(value)})
		}
		found = append(found, findUndecided(value)...)
	}
	return found
}

func spellWithComment(value *yaml.Node) string {
	bare := *value
	bare.HeadComment, bare.LineComment, bare.FootComment = "", "", ""
	text, _ := yaml.Marshal(&bare) // it was parsed, so it can be written
	return strings.TrimSpace(strings.TrimSpace(string(text)) + "  " + value.LineComment)
}

// isOfTable reports whether a table, its `read` or a column has a setting of that name.
func isOfTable(name string) bool {
	const anyName = "any" // users name their tables and columns, and all have one schema
	table := wholeSchema().of("tables").of(anyName)
	column := table.of("columns").of(anyName)
	known := slices.Concat(table.settings(), table.of("read").settings(), column.settings())
	return slices.Contains(known, name)
}
