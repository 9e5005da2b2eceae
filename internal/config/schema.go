package config

import (
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/orderly/orderly"
)

// schema is a part of orderly.schema.json. That file alone says which settings there are, which of
// them are required, their choices and their defaults. The parser adds what the values mean.
// The zero schema, which an unknown setting has, says nothing.
type schema struct{ node *yaml.Node }

// wholeSchema reads the file as YAML, which keeps the order of the settings.
var wholeSchema = sync.OnceValue(func() schema {
	var document yaml.Node
	if err := yaml.Unmarshal(orderly.Schema, &document); err != nil {
		panic("the embedded schema: " + err.Error())
	}
	return schema{document.Content[0]}
})

// member returns the value under a key of a JSON object.
func (s schema) member(key string) schema {
	for pair := range slices.Chunk(s.pairs(), 2) {
		if pair[0].Value == key {
			return schema{pair[1]}
		}
	}
	return schema{}
}

func (s schema) keys() (keys []string) {
	for pair := range slices.Chunk(s.pairs(), 2) {
		keys = append(keys, pair[0].Value)
	}
	return keys
}

// pairs returns the keys and values of a JSON object, in turn.
func (s schema) pairs() []*yaml.Node {
	if s.node == nil || s.node.Kind != yaml.MappingNode {
		return nil
	}
	return s.node.Content
}

func (s schema) elements() []*yaml.Node {
	if s.node == nil {
		return nil
	}
	return s.node.Content
}

// keyword returns the value of a keyword such as "enum". If this schema lacks it, that
// is its value in the schema that "$ref" names, or in the first of "anyOf" that has it.
func (s schema) keyword(name string) schema {
	if own := s.member(name); own.node != nil {
		return own
	}
	if ref := s.member("$ref"); ref.node != nil {
		target := wholeSchema()
		for step := range strings.SplitSeq(strings.TrimPrefix(ref.node.Value, "#/"), "/") {
			target = target.member(step)
		}
		return target.keyword(name)
	}
	for _, alternative := range s.member("anyOf").elements() {
		if found := (schema{alternative}).keyword(name); found.node != nil {
			return found
		}
	}
	return schema{}
}

// words returns the value of a keyword that has a list of them.
func (s schema) words(keyword string) (words []string) {
	for _, word := range s.keyword(keyword).elements() {
		words = append(words, word.Value)
	}
	return words
}

// settings returns the names of the settings that a section may have.
func (s schema) settings() []string { return s.keyword("properties").keys() }

// of returns the schema of one of a section's settings, or of an entry whose name the user chooses.
func (s schema) of(name string) schema {
	if properties := s.keyword("properties"); properties.node != nil {
		return properties.member(name)
	}
	return s.keyword("additionalProperties")
}
