package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

// section is a mapping whose keys are the names of settings.
type section struct {
	setting
	members []setting
}

// A mistyped `token:secret` is one key, so messages quote only its first word.
var firstWord = regexp.MustCompile(`^[\pL\pN_.-]*`)

// section reads a mapping that may have only the known settings, and must have the required ones.
func (s setting) section() section {
	members, known := s.entries(), s.schema.settings()
	for _, member := range members {
		if !slices.Contains(known, member.name) {
			name := firstWord.FindString(member.name)
			s.at(member.line).failf("unknown setting %q; %s", name, suggest(member.name, known))
		}
	}
	for _, name := range s.schema.words("required") {
		if s.present() && indexOf(members, name) < 0 {
			s.failf("`%s` is required", name)
		}
	}
	return section{s, members}
}

// get returns the named setting, which may be absent.
func (s section) get(name string) setting {
	if i := indexOf(s.members, name); i >= 0 {
		return s.members[i]
	}
	return s.child(name, s.line, nil)
}

// entries reads a mapping in file order. One that is absent or blank is empty.
func (s setting) entries() []setting {
	if !s.present() || s.isNull() {
		return nil
	}
	return s.merged(s.node, map[*yaml.Node]bool{})
}

// merged returns the entries of mapping and of those it merges with `<<`.
// Visiting each once keeps anchors that refer to themselves harmless.
func (s setting) merged(mapping *yaml.Node, visited map[*yaml.Node]bool) []setting {
	if mapping.Kind != yaml.MappingNode {
		s.failf("must be a mapping of `name: value` lines")
		return nil
	}
	if visited[mapping] {
		return nil
	}
	visited[mapping] = true

	var entries []setting
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := resolve(pair[0]), resolve(pair[1])
		s.checkKey(mapping, key, value, lines)
		if key.ShortTag() == "!!merge" {
			entries = s.inherit(entries, value, visited)
		} else if i := indexOf(entries, key.Value); i >= 0 {
			entries[i] = s.child(key.Value, key.Line, value)
		} else {
			entries = append(entries, s.child(key.Value, key.Line, value))
		}
	}
	return entries
}

// checkKey refuses a key that is missing or repeated. lines records the line of each key met so far.
func (s setting) checkKey(mapping, key, value *yaml.Node, lines map[string]int) {
	here := s.at(key.Line)
	if key.Kind != yaml.ScalarNode || key.Value == "" {
		here.failf("a name is missing before the colon")
	}
	if first, repeated := lines[key.Value]; repeated {
		here.failf("%q is already set on line %d", key.Value, first)
	}
	lines[key.Value] = key.Line
	// YAML reads {type: numeric(12,2)} as `type: numeric(12` and a bare `2)`.
	if mapping.Style&yaml.FlowStyle != 0 && value.ShortTag() == "!!null" && value.Value == "" {
		here.failf(`inside {...}, write "name: value" with a space, and quote a value that has a comma, such as "numeric(12,2)"`)
	}
}

// inherit adds the entries of one mapping, or a list of them, that are not yet set.
func (s setting) inherit(entries []setting, from *yaml.Node, visited map[*yaml.Node]bool) []setting {
	parents := []*yaml.Node{from}
	if from.Kind == yaml.SequenceNode {
		parents = from.Content
	}
	for _, parent := range parents {
		for _, entry := range s.merged(resolve(parent), visited) {
			if indexOf(entries, entry.name) < 0 {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

func (s setting) at(line int) setting {
	s.line = line
	return s
}

func indexOf(settings []setting, name string) int {
	return slices.IndexFunc(settings, func(s setting) bool { return s.name == name })
}

// suggest names the known word nearest to a mistyped one, or else all of them.
func suggest(word string, known []string) string {
	nearest, distance := "", min(3, len(word)/2+1)
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); d < distance {
			nearest, distance = candidate, d
		}
	}
	if nearest != "" {
		return "did you mean `" + nearest + "`?"
	}
	return "choose from " + strings.Join(known, ", ")
}
