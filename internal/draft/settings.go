package draft

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/draft/infer"
)

// settings is a configuration as it is written. Its variables need not be set, nor its lines decided.
type settings struct {
	text   string
	root   *yaml.Node
	tables *yaml.Node // nil if it has no such setting
}

// readSettings fails for anything but one YAML mapping.
func readSettings(text string) (s *settings, isRead bool) {
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if decoder.Decode(&document) != nil || !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return nil, false
	}
	root := document.Content[0]
	return &settings{text: text, root: root, tables: membersOf(root)["tables"]}, root.Kind == yaml.MappingNode
}

// membersOf returns the values of a mapping by their keys, following aliases and merges.
func membersOf(mapping *yaml.Node) map[string]*yaml.Node {
	members := map[string]*yaml.Node{}
	visited := map[*yaml.Node]bool{nil: true}
	for queue := []*yaml.Node{mapping}; len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		if visited[node] {
			continue
		}
		visited[node] = true
		if node.Kind != yaml.MappingNode {
			queue = append(queue, node.Alias)
			queue = append(queue, node.Content...) // a list of mappings to merge
			continue
		}
		for pair := range slices.Chunk(node.Content, 2) {
			if name := pair[0].Value; name == "<<" {
				queue = append(queue, pair[1])
			} else if members[name] == nil {
				members[name] = pair[1]
			}
		}
	}
	return members
}

// settingsWithRoom reads a configuration, and refuses it unless the table of the flags can be added to it.
func settingsWithRoom(file string, flags infer.Flags) (*settings, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, &config.Error{Err: err}
	}
	s, isRead := readSettings(string(content))
	if !isRead || s.tables == nil && s.database() == nil {
		_, err := config.Parse(file, content) // which says what is wrong, and quotes no secret
		return nil, config.Errorf("cannot add a table: %w", err)
	}
	if name, _ := config.ParseName(flags.Table); s.declares(name) {
		return nil, config.Errorf("%s already declares %s, and init changes no line: give another name with --table, or take that one out", file, flags.Table)
	}
	if flags.Database != "" && !s.hasDatabase(flags.Database) {
		return nil, config.Errorf("%s has another `database`, and init changes no line: leave out --database, or name another file with -c", file)
	}
	return s, nil
}

func (s *settings) database() *yaml.Node { return membersOf(s.root)["database"] }

// hasDatabase reports whether the file has that value, as given or as init would have written it.
func (s *settings) hasDatabase(database string) bool {
	written := s.database()
	if written == nil {
		return false
	}
	setting, _, err := withoutPassword(database)
	return err == nil && written.Value == setting || os.ExpandEnv(written.Value) == database
}

// declares reports whether a table or a summary has that name.
func (s *settings) declares(name config.Name) bool {
	for spelled, table := range membersOf(s.tables) {
		declared, _ := config.ParseName(spelled)
		if declared == name {
			return true
		}
		for summary := range membersOf(membersOf(table)["summaries"]) {
			// A summary without a schema is in that of its table.
			inSameSchema := declared.Schema == name.Schema
			if summary == name.Schema+"."+name.Table || summary == name.Table && inSameSchema {
				return true
			}
		}
	}
	return false
}
