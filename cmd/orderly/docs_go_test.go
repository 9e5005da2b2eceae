package main

import (
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// exampleProgram holds statements from the manual, which may use ctx and return an error.
const exampleProgram = `package example

import (
%s)

func _(ctx context.Context) error {
//line %s:%d
%s
%s
return nil
}
`

var (
	goBlock  = regexp.MustCompile("(?s)```go\n(.*?)```")
	assigned = regexp.MustCompile(`(?m)^(\w+(?:, \w+)*) :=`)
)

// TestManualsGoExamplesCompile holds the exported names that users are shown. The
// examples in development.md are pieces of orderly's own code, and promise nothing.
func TestManualsGoExamplesCompile(t *testing.T) {
	testrig.SkipIfShort(t)
	examples := 0
	for _, page := range pages(t) {
		if filepath.Base(page) == "development.md" {
			continue
		}
		text := readFile(t, page)
		for _, match := range goBlock.FindAllStringSubmatchIndex(text, -1) {
			examples++
			code := text[match[2]:match[3]]
			line := 1 + strings.Count(text[:match[2]], "\n")
			compile(t, asProgram(filepath.Base(page), line, code))
		}
	}
	if examples == 0 {
		t.Error("found no Go example in the manual")
	}
}

// asProgram leaves a whole file as it is, and puts statements in a function.
func asProgram(page string, line int, code string) string {
	if _, err := parser.ParseFile(token.NewFileSet(), page, code, parser.PackageClauseOnly); err == nil {
		return fmt.Sprintf("//line %s:%d\n%s", page, line, code)
	}
	imports := "\"context\"\n"
	for _, path := range []string{"errors", "fmt", "log", "log/slog", "os", "time", "github.com/orderly/orderly/ingest"} {
		if used := regexp.MustCompile(`\b` + filepath.Base(path) + `\.[A-Z]`); used.MatchString(code) {
			imports += fmt.Sprintf("%q\n", path)
		}
	}
	var uses strings.Builder // an example may stop before it uses what it has declared
	for _, match := range assigned.FindAllStringSubmatch(code, -1) {
		for name := range strings.SplitSeq(match[1], ", ") {
			if name != "_" {
				fmt.Fprintf(&uses, "_ = %s\n", name)
			}
		}
	}
	return fmt.Sprintf(exampleProgram, imports, page, line, code, &uses)
}

// compile has the file outside the module, where it cannot import what is internal.
func compile(t *testing.T, program string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "example.go")
	testrig.Must(t, os.WriteFile(file, []byte(program), 0o600))
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", os.DevNull, file).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
