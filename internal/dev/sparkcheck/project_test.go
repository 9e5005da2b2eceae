//go:build spark

package sparkcheck

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/dev/testrig"
)

const (
	recipesPage = "../../../docs/exporters.md"
	exitHeld    = 3
)

// project is a folder with orderly's settings, an export and a mirror, and the database that it loads.
type project struct {
	t        *testing.T
	dir      string
	database string
	settings string
}

// newProject takes the recipe under a heading of the manual, and declares the other columns too.
func newProject(t *testing.T, heading string) *project {
	t.Helper()
	p := &project{t: t, dir: t.TempDir(), database: testrig.Database(t), settings: recipe(t, heading)}
	p.replace("s3://exports/orders/", p.export())
	var declarations strings.Builder
	for _, c := range columns[recipeColumns:] {
		fmt.Fprintf(&declarations, "      %s: %s\n", c.name, c.declared)
	}
	p.replace("    day:", declarations.String()+"    day:")
	return p
}

func recipe(t *testing.T, heading string) string {
	t.Helper()
	page, err := os.ReadFile(recipesPage)
	testrig.Must(t, err)
	_, section, _ := strings.Cut(string(page), "\n## "+heading+"\n")
	_, block, _ := strings.Cut(section, "```yaml\n")
	settings, _, found := strings.Cut(block, "```")
	if !found {
		t.Fatalf("the manual has no recipe under %q", heading)
	}
	return settings
}

func (p *project) export() string { return filepath.Join(p.dir, "export") }
func (p *project) mirror() string { return filepath.Join(p.dir, "mirror") }

func (p *project) replace(old, with string) {
	p.t.Helper()
	testrig.Mentions(p.t, p.settings, old)
	p.settings = strings.Replace(p.settings, old, with, 1)
}

func (p *project) set(name, value string) { p.settings += fmt.Sprintf("    %s: %s\n", name, value) }

// sync runs the real command, which must exit with that status.
func (p *project) sync(wantExit int, flags ...string) (result ingest.Result) {
	p.t.Helper()
	testrig.Must(p.t, os.WriteFile(filepath.Join(p.dir, "orderly.yaml"), []byte(p.settings), 0o600))
	var stderr strings.Builder
	command := exec.CommandContext(p.t.Context(), testrig.Binary(p.t), append([]string{"sync", "--json"}, flags...)...)
	command.Dir = p.dir
	command.Env = append(os.Environ(), "DATABASE_URL="+p.database)
	command.Stderr = &stderr
	output, err := command.Output()
	if exit := command.ProcessState.ExitCode(); exit != wantExit {
		p.t.Fatalf("sync exited %d, not %d: %v\n%s%s", exit, wantExit, err, output, &stderr)
	}
	testrig.Must(p.t, json.Unmarshal(output, &result))
	return result
}

// syncOnceQuiet syncs until no delivery waits.
func (p *project) syncOnceQuiet() {
	p.t.Helper()
	deadline := time.Now().Add(5 * time.Minute)
	for len(p.sync(0).Waiting) > 0 {
		if time.Now().After(deadline) {
			p.t.Fatal("the partitions still wait")
		}
	}
}

// holds compares every value in the table.
func (p *project) holds(want []row) {
	p.t.Helper()
	var values []string
	for _, c := range columns {
		values = append(values, c.name+"::text")
	}
	var got []row
	for _, line := range testrig.Query(p.t, p.database, "select json_build_array("+strings.Join(values, ", ")+") from orders") {
		var r row
		testrig.Must(p.t, json.Unmarshal([]byte(line), &r))
		got = append(got, r)
	}
	sameRows(p.t, "the table", got, want)
}
