package config

import (
	"fmt"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// document is the file being parsed. It keeps the first fault and drops the
// rest, so that the parser reads as a list of settings, not of error checks.
// After a fault, values are meaningless but safe to use.
type document struct {
	file, dir string
	err       error
	variables map[string]string // those that the SQL of the table being parsed names, with their values
}

// setting is one value in the file, or the absence of one.
type setting struct {
	doc    *document
	name   string     // its key
	path   string     // the keys that lead to it, joined by dots
	line   int        // of its key; if absent, of the section that lacks it
	node   *yaml.Node // nil if absent; never an alias
	schema schema
}

func (s setting) child(name string, line int, node *yaml.Node) setting {
	path := name
	if s.path != "" {
		path = s.path + "." + name
	}
	return setting{doc: s.doc, name: name, path: path, line: line, node: resolve(node), schema: s.schema.of(name)}
}

func resolve(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (s setting) present() bool { return s.node != nil }

// orDefault puts the default, if there is one, in place of an absent value.
func (s setting) orDefault() setting {
	if !s.present() {
		s.node = s.schema.keyword("default").node
	}
	return s
}

func (s setting) is(kind yaml.Kind) bool { return s.present() && s.node.Kind == kind }

func (s setting) isNull() bool { return s.is(yaml.ScalarNode) && s.node.ShortTag() == "!!null" }

func (s setting) position() Position { return Position{File: s.doc.file, Line: s.line} }

// written quotes the value as the file has it. Messages use this rather than
// the expanded value, which may be a secret.
func (s setting) written() string {
	if !s.present() {
		return `""`
	}
	return strconv.Quote(s.shown())
}

func (s setting) failf(format string, args ...any) {
	if s.doc.err != nil {
		return
	}
	message := fmt.Sprintf(format, args...)
	if s.path != "" {
		message = s.path + ": " + message
	}
	s.doc.err = s.position().Errorf("%s", message)
}

func (s setting) expected(what string) {
	s.failf("must be %s, not %s", what, s.written())
}

// check reports err, if there is one. Its text may quote the value, so for a
// value from the environment, which may be a secret, it gives a general message instead.
func (s setting) check(err error) {
	switch {
	case err == nil:
	case s.present() && variable.MatchString(s.node.Value):
		s.failf("the value of %s is not valid here", s.written())
	default:
		s.failf("%v", err)
	}
}
