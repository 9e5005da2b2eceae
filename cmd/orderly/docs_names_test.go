package main

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// goCode returns the text of the repository's tests, and that of its other Go files.
func goCode(t *testing.T) (tests, product string) {
	t.Helper()
	var testText, productText strings.Builder
	err := filepath.WalkDir(repository, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".orderly": // the database of anyone who has tried the demo
			return filepath.SkipDir
		case strings.HasSuffix(path, "_test.go"):
			testText.WriteString(readFile(t, path))
		case strings.HasSuffix(path, ".go"):
			productText.WriteString(readFile(t, path))
		}
		return nil
	})
	testrig.Must(t, err)
	return testText.String(), productText.String()
}

func TestManualQuotesOnlyMessagesThatExist(t *testing.T) {
	_, product := goCode(t)
	product = regexp.MustCompile(`(?m)^\s*//.*`).ReplaceAllString(product, "")
	product = regexp.MustCompile(`"\s*\+\s*"`).ReplaceAllString(product, "")
	_, tables, _ := strings.Cut(readFile(t, filepath.Join(repository, "docs/messages.md")), "\n## ")
	firstCells := regexp.MustCompile(`(?m)^\|[^|]+`).FindAllString(tables, -1)
	quotes := regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(strings.Join(firstCells, "\n"), -1)
	for _, quote := range quotes {
		if !strings.Contains(product, quote[1]) {
			t.Errorf("no message has %q", quote[1])
		}
	}
	if len(quotes) == 0 {
		t.Error("found no message in the manual")
	}
}

func TestManualNamesOnlyTestsThatExist(t *testing.T) {
	tests, _ := goCode(t)
	named, found := regexp.MustCompile("`((?:Test|Fuzz)[A-Z]\\w+)`"), 0
	for _, page := range pages(t) {
		for _, match := range named.FindAllStringSubmatch(readFile(t, page), -1) {
			if found++; !strings.Contains(tests, "\nfunc "+match[1]+"(") {
				t.Errorf("%s names %s, which does not exist", page, match[1])
			}
		}
	}
	if found == 0 {
		t.Error("found no test's name in the manual")
	}
}

func TestManualAndHelpHaveTheSameCommandsAndFlags(t *testing.T) {
	page := readFile(t, filepath.Join(repository, "docs/commands.md"))
	root, flags := (&app{}).root(), map[string]bool{"--help": true, "--version": true}
	for _, command := range append([]*cobra.Command{root}, root.Commands()...) {
		if command != root && !strings.Contains(page, "\n## "+command.Use+"\n") && !strings.Contains(page, "\n| `"+command.Use+"` |") {
			t.Errorf("the manual lacks the command %s", command.Use)
		}
		command.LocalFlags().VisitAll(func(f *pflag.Flag) {
			flags["--"+f.Name] = true
			if !regexp.MustCompile("--" + f.Name + "[ `]").MatchString(page) {
				t.Errorf("the manual lacks %s --%s", command.Name(), f.Name)
			}
		})
	}
	for _, flag := range regexp.MustCompile(`--[a-z][a-z-]+`).FindAllString(page, -1) {
		if !flags[flag] {
			t.Errorf("the manual has %s, which no command takes", flag)
		}
	}
}

func TestHelpGivesEachCommandAGroupAndAnExample(t *testing.T) {
	for _, command := range (&app{}).root().Commands() {
		if command.GroupID == "" || !strings.Contains(command.Example, "orderly "+command.Name()) {
			t.Errorf("%s is in the group %q, and has the example %q", command.Name(), command.GroupID, command.Example)
		}
	}
}

func TestReadmeLeadsToEveryPage(t *testing.T) {
	readme := readFile(t, filepath.Join(repository, "README.md"))
	for _, page := range pages(t) {
		if name := strings.TrimPrefix(page, repository+"/"); name != "README.md" && !strings.Contains(readme, "("+name+")") {
			t.Errorf("the README has no link to %s", name)
		}
	}
}
