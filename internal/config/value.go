package config

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

var (
	variable     = regexp.MustCompile(`\$?\$\{[A-Za-z_][^}]*\}`)
	variableName = regexp.MustCompile(`^\w+$`)
)

// scalar returns the value with its variables expanded. That happens after
// parsing, so a variable's value cannot change the file's structure.
func (s setting) scalar() string {
	if !s.is(yaml.ScalarNode) {
		s.failf("must be a single value, not a list or mapping")
		return ""
	}
	text := variable.ReplaceAllStringFunc(s.node.Value, s.expand)
	if strings.ContainsRune(text, 0) {
		s.failf("must not contain a NUL character")
	}
	return text
}

// expand returns the value of one match of variable. A doubled $ escapes the reference.
func (s setting) expand(reference string) string {
	if strings.HasPrefix(reference, "$$") {
		return reference[1:]
	}
	name, fallback, hasFallback := strings.Cut(reference[len("${"):len(reference)-len("}")], ":-")
	if !variableName.MatchString(name) || strings.Contains(fallback, "${") {
		s.failf("a variable is written ${NAME} or ${NAME:-text}, with no variable in that text; write $${ for a literal ${")
	}
	value, isSet := os.LookupEnv(name)
	switch {
	case hasFallback && value == "":
		return fallback
	case !isSet:
		s.failf("the environment variable %s is not set", name)
	}
	return value
}

// text returns "" only for an absent setting: a blank one is more likely an
// accident than a wish for the default.
func (s setting) text() string {
	if !s.present() {
		return ""
	}
	text := s.textOrEmpty()
	if text == "" && variable.MatchString(s.node.Value) {
		s.failf("%s is empty", s.written())
	} else if text == "" {
		s.failf("has no value")
	}
	return text
}

func (s setting) textOrEmpty() string {
	if !s.present() || s.isNull() {
		return ""
	}
	return s.scalar()
}

// items reads a list, or a single value as a list of one.
func (s setting) items() []setting {
	if !s.present() {
		return nil
	}
	if !s.is(yaml.SequenceNode) {
		return []setting{s}
	}
	items := make([]setting, len(s.node.Content))
	for i, node := range s.node.Content {
		items[i] = s.at(node.Line)
		items[i].node = resolve(node)
	}
	return items
}

// each parses every setting, and gives nil for none.
func each[T any](settings []setting, parse func(setting) T) []T {
	var values []T
	for _, s := range settings {
		values = append(values, parse(s))
	}
	return values
}

// choice returns the value, which must be one that the schema lists. An absent setting gives its default, or "".
func (s setting) choice() string {
	text, choices := s.orDefault().text(), s.schema.words("enum")
	if s.present() && !slices.Contains(choices, text) {
		s.expected("`" + strings.Join(choices, "` or `") + "`")
	}
	return text
}

func (s setting) flag() bool {
	text := strings.ToLower(s.orDefault().text())
	if text != "true" && text != "false" {
		s.expected("true or false")
	}
	return text == "true"
}

func (s setting) positive() int {
	n, err := strconv.Atoi(s.orDefault().text())
	if err != nil || n < 1 {
		s.expected("a whole number from 1")
	}
	return n
}

// duration is zero for an absent setting without a default.
func (s setting) duration() time.Duration {
	d, err := ParseDuration(cmp.Or(s.orDefault().text(), "0"))
	s.check(err)
	return d
}

func (s setting) pattern() *regexp.Regexp {
	if !s.present() {
		return nil
	}
	pattern, err := regexp.Compile(s.text())
	s.check(err)
	return pattern
}

func (s setting) patternWithGroup() *regexp.Regexp {
	pattern := s.pattern()
	if pattern != nil && pattern.NumSubexp() != 1 {
		s.failf("needs exactly one group in parentheses, and has %d; (?:...) does not count", pattern.NumSubexp())
	}
	return pattern
}
