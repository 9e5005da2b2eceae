package config

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/orderly/orderly/internal/hold"
)

const (
	schemaFile = "../../orderly.schema.json"
	manualFile = "../../docs/configuration.md"
)

func definition(name string) schema { return wholeSchema().member("$defs").member(name) }

func readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestSchemaHasTheChoicesThatTheCodeKnows(t *testing.T) {
	kinds := []string{"all"}
	for _, kind := range hold.Kinds {
		kinds = append(kinds, string(kind))
	}
	equal(t, slices.Sorted(slices.Values(kinds)), slices.Sorted(slices.Values(definition("holdKind").words("enum"))))
	var formats []string
	for _, format := range Formats {
		formats = append(formats, format.Name)
	}
	equal(t, formats, definition("read").of("format").words("enum"))
}

func TestManualHasEverySettingWithTheSchemasDefault(t *testing.T) {
	manual, sections := readFile(t, manualFile), map[string]schema{"": wholeSchema()}
	for _, name := range wholeSchema().member("$defs").keys() {
		sections[name] = definition(name)
	}
	for section, schema := range sections {
		for _, name := range schema.settings() {
			want := "`" + name + "`"
			if value := schema.of(name).keyword("default"); value.node != nil && section != "check" { // that is told in a sentence
				spelled := cmp.Or(value.node.Value, "["+strings.Join(schema.of(name).words("default"), ", ")+"]")
				want = "| " + want + " | `" + spelled + "` |"
			}
			if !strings.Contains(manual, want) {
				t.Errorf("the manual lacks %s", want)
			}
		}
	}
}

func TestSchemaAndParserAcceptGoodFiles(t *testing.T) {
	for name, value := range map[string]string{"DATABASE_URL": "host=a", "SHOP_URL": "host=b", "ORDERLY_TOKEN": "t", "N": "3", "SLACK_URL": "http://127.0.0.1/a"} {
		t.Setenv(name, value)
	}
	validate := schemaValidator(t)
	for _, text := range append(manualExamples(t),
		minimal,
		readFile(t, "testdata/everything.yaml"),
		withColumns(997),
		withTable(extractLine, "replaces: days"),
		withTable("checks:", "read:", "exclude: []", "max_bad_rows: 10", "late_after: 0"),
		withTable("read: {nulls: NULL, delimiter: '|'}"),
		withTable("read: {footer: ^T, totals: {count: '^T(.+)', sum: {id: '^S(.+)'}}}"),
		withTop(`retry: {attempts: "${N}", cap: "${N}m"}`),
		withTop("notify:"),
		withTop("notify: {url: 'http://127.0.0.1/a', events: loaded}"),
		withTable("files_due: 26h"),
		withTop("serve: {listen: '[::1]:0'}"),
		withTop("serve: {listen: 'localhost:80'}"),
		"\ufeff"+strings.ReplaceAll(minimal, "\n", "\r\n"),
		"{\n\t\"database\":\"embedded\",\n\t\"tables\":{\"t\":{\"source\":\".\",\"day\":\"d\",\"columns\":{\"d\":\"date\"}}}\n}",
	) {
		if _, err := load(t, text); err != nil {
			t.Errorf("the parser refused\n%s\n%v", text, err)
		}
		if err := validate(text); err != nil {
			t.Errorf("the schema refused\n%s\n%v", text, err)
		}
	}
}

func TestSchemaRefusesBadShapes(t *testing.T) {
	validate := schemaValidator(t)
	for _, c := range badShapes {
		if validate(c.text) == nil {
			t.Errorf("the schema accepted\n%s", c.text)
		}
	}
}

// manualExamples returns the YAML blocks of the manual, each a whole file.
func manualExamples(t *testing.T) []string {
	t.Helper()
	var examples []string
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(readFile(t, manualFile), -1) {
		examples = append(examples, block[1])
	}
	if len(examples) == 0 {
		t.Fatal("the manual has no examples")
	}
	return examples
}

func schemaValidator(t *testing.T) func(text string) error {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		var document any
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(document)
	}
}
