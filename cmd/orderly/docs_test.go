package main

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/dev/testrig"
)

const repository = "../.."

var (
	update = flag.Bool("update", false, "write the output of the manual's commands into it")

	consoleBlock = regexp.MustCompile("(?s)```console\n.*?```")
	configBlock  = regexp.MustCompile("(?s)```yaml\n(database:.*?)```")
	link         = regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`)
)

// TestManualsCommandsPrintWhatItShows runs the console blocks of each page in order.
func TestManualsCommandsPrintWhatItShows(t *testing.T) {
	testrig.SkipIfShort(t)
	for _, page := range pages(t) {
		text := readFile(t, page)
		if !consoleBlock.MatchString(text) {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			ran := consoleBlock.ReplaceAllStringFunc(text, newTerminal(t, filepath.Base(page)).replay)
			if !*update {
				same(t, ran, text)
			} else if err := os.WriteFile(page, []byte(ran), 0o600); err != nil {
				t.Fatal(err)
			}
		})
	}
}

// shownBucket has the demo's files, in the manual.
const shownBucket = "s3://exports/orders/"

// terminal is where the reader of a page types.
type terminal struct {
	*folder
	bucket string // stands for shownBucket
}

func newTerminal(t *testing.T, page string) *terminal {
	term := &terminal{newFolder(t), shownBucket}
	term.env = []string{"ORDERLY=" + testrig.Binary(t)}
	switch page {
	case "README.md":
		copyDemo(t, filepath.Join(term.dir, "testdata/demo"))
	case "start.md":
		bucket := testrig.NewBucket(t)
		files, err := filepath.Glob(filepath.Join(repository, "testdata/demo/exports/*"))
		testrig.Must(t, err)
		for _, file := range files {
			bucket.Put("orders/"+filepath.Base(file), []byte(readFile(t, file)))
		}
		term.bucket, term.env = bucket.URL("orders/"), append(term.env, "DATABASE_URL="+testrig.EmptyDatabase(t))
	default:
		copyDemo(t, term.dir)
	}
	return term
}

// replay returns a block with the output that its commands give.
func (term *terminal) replay(block string) string {
	transcript := "```console\n"
	asRun := strings.NewReplacer("go run ./cmd/orderly", "orderly", shownBucket, term.bucket)
	for line := range strings.Lines(block) {
		if folder, isMove := strings.CutPrefix(line, "$ cd "); isMove {
			term.dir = filepath.Join(term.dir, strings.TrimSpace(folder))
			transcript += line
		} else if command, isCommand := strings.CutPrefix(line, "$ "); isCommand {
			output := term.run(0, "sh", "-c", `orderly() { "$ORDERLY" "$@"; }; `+asRun.Replace(command)).stdout
			transcript += line + strings.ReplaceAll(output, term.bucket, shownBucket)
		}
	}
	return transcript + "```"
}

// copyDemo leaves behind the database of anyone who has tried the demo.
func copyDemo(t *testing.T, to string) {
	t.Helper()
	from := filepath.Join(repository, "testdata/demo")
	for _, folder := range []string{"exports", "corrections"} {
		if err := os.CopyFS(filepath.Join(to, folder), os.DirFS(filepath.Join(from, folder))); err != nil {
			t.Fatal(err)
		}
	}
	(&folder{t: t, dir: to}).write("orderly.yaml", readFile(t, filepath.Join(from, "orderly.yaml")))
}

func TestManualsConfigurationsAreValid(t *testing.T) {
	variable := regexp.MustCompile(`\$\{(\w+)\}`)
	values := map[string]string{"SLACK_URL": "http://127.0.0.1/unused", "HOOK_SECRET": "dW51c2Vk"}
	found := 0
	for _, page := range pages(t) {
		for _, block := range configBlock.FindAllStringSubmatch(readFile(t, page), -1) {
			found++
			for _, name := range variable.FindAllStringSubmatch(block[1], -1) {
				t.Setenv(name[1], cmp.Or(values[name[1]], "postgres://127.0.0.1/unused"))
			}
			f := &folder{t: t, dir: t.TempDir()}
			f.write("orderly.yaml", block[1])
			if _, err := config.Load(filepath.Join(f.dir, "orderly.yaml")); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
	if found == 0 {
		t.Error("found no configuration in the manual")
	}
}

func TestManualsLinksLeadSomewhere(t *testing.T) {
	punctuation := regexp.MustCompile("[^a-z0-9_ #\n-]")
	for _, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(readFile(t, page), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if match[2] != "" {
				headings := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(readFile(t, target)), ""), " ", "-")
				if !strings.Contains(headings, "#-"+match[2][1:]+"\n") {
					t.Errorf("%s: %s has no heading %s", page, target, match[2])
				}
			}
		}
	}
}

func pages(t *testing.T) []string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(repository, "docs/*.md"))
	if err != nil {
		t.Fatal(err)
	}
	return append(found, filepath.Join(repository, "README.md"), filepath.Join(repository, "CHANGELOG.md"))
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
