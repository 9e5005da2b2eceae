package draft

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/draft/infer"
)

const (
	database    = "database: embedded\n"
	ordersTable = "tables:\n  orders:\n    source: in\n    columns: {id: bigint}\n"
)

// place has a configuration, and customers whose key is left to decide.
type place struct {
	t            *testing.T
	file, source string
}

func newPlace(t *testing.T, text string) place {
	dir := t.TempDir()
	p := place{t, filepath.Join(dir, "orderly.yaml"), filepath.Join(dir, "people")}
	testrig.Must(t, os.WriteFile(p.file, []byte(text), 0o600))
	testrig.Must(t, os.Mkdir(p.source, 0o700))
	testrig.Must(t, os.WriteFile(filepath.Join(p.source, "a.csv"), []byte("email,name\na@example.com,Ann\n"), 0o600))
	return p
}

func (p place) add(table string) (infer.Draft, error) {
	return Add(p.t.Context(), p.file, p.source, infer.Flags{Table: table})
}

func (p place) text() string {
	content, err := os.ReadFile(p.file)
	testrig.Must(p.t, err)
	return string(content)
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func TestATableIsAddedBetweenLinesThatStayAsTheyAre(t *testing.T) {
	for name, c := range map[string]struct{ above, below string }{
		"last":             {database + ordersTable, ""},
		"first":            {ordersTable + "    # key: id\n", "\n# where it goes\n" + database},
		"no final newline": {database + strings.TrimSuffix(ordersTable, "\n"), ""},
		"Windows":          {"\ufeff" + crlf(ordersTable), crlf(database)},
		"four spaces":      {database + strings.ReplaceAll(ordersTable, "  ", "    "), ""},
		"a margin":         {" " + database + " tables:\n  orders: {source: in, columns: {id: bigint}}\n", ""},
		"markers":          {"---\n" + database + ordersTable, "...\n"},
		"anchors":          {database + "tables:\n  a: &a {source: in, columns: {id: bigint}}\n  b: *a\n  c:\n    <<: *a\n", ""},
		"unset variables":  {"database: ${ORDERLY_TEST_UNSET}\n" + ordersTable, ""},
		"a long text":      {ordersTable + "    checks:\n      a: |+\n        id > 0\n        # 1 = 1\n\n", database},
		"blank tables":     {"tables:  # none yet\n", database},
		"no tables":        {database, ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlace(t, c.above+c.below)
			draft, err := p.add("customers")
			testrig.Must(t, err)
			text := p.text()
			if !strings.HasPrefix(text, c.above) || !strings.HasSuffix(text, c.below) {
				t.Fatalf("lines have changed in\n%s", text)
			}
			if name == "Windows" && strings.Count(text, "\n") != strings.Count(text, "\r\n") {
				t.Errorf("line ends are mixed in %q", text)
			}
			testrig.Mentions(t, strings.Split(text, "\n")[draft.Decisions[0].Line-1], "decide key: [email]")

			decided := strings.NewReplacer(config.Undecided, "", "${ORDERLY_TEST_UNSET}", "embedded").Replace(text)
			cfg, err := config.Parse(p.file, []byte(decided))
			testrig.Must(t, err)
			if last := cfg.Tables[len(cfg.Tables)-1]; last.Name.Table != "customers" || last.Source != p.source {
				t.Errorf("the last table is %s from %s", last.Name, last.Source)
			}
		})
	}
}

func TestAFileThatCannotTakeTheTableIsLeftAlone(t *testing.T) {
	const entry = "yourself:\n  customers:\n    source: "
	for _, c := range []struct{ text, says string }{
		{database + "tables:\n  customers: {}\n", "already declares customers"},
		{database + "tables:\n  public.customers:\n    decide key: [id]\n", "already declares customers"},
		{database + "tables:\n  <<: [{customers: {}}]\n", "already declares customers"},
		{database + ordersTable + "    summaries: {customers: select 1}\n", "already declares customers"},
		{database + "tables: {orders: {source: in}}\n", entry},
		{`{"database": "postgres://ann:sesame@db/shop", "tables": {"orders": {}}}`, entry},
		{"{\n  \"tables\": {\n    \"orders\": {}\n  }\n}\n", entry},
		{database + "tables:\n  - orders\n", entry},
		{"database: *sesame\n", "not valid YAML"},
		{database + ordersTable + "---\n" + database, "one YAML document"},
		{"services: {}\n", "cannot add a table"},
		{"", "empty"},
	} {
		p := newPlace(t, c.text)
		_, err := p.add("customers")
		testrig.Mentions(t, fmt.Sprint(err), c.says)
		if !errors.As(err, new(*config.Error)) || strings.Contains(err.Error(), "sesame") || p.text() != c.text {
			t.Errorf("%v, and the file is\n%s", err, p.text())
		}
	}
}

func TestOnlyTheFilesOwnDatabaseMayBeGiven(t *testing.T) {
	const url = "postgres://127.0.0.1/shop"
	t.Setenv("SHOP", url)
	for given, isTaken := range map[string]bool{url: true, "${SHOP}": true, "embedded": false} {
		p := newPlace(t, "database: ${SHOP}\n"+ordersTable)
		if _, err := Add(t.Context(), p.file, p.source, infer.Flags{Table: "customers", Database: given}); isTaken != (err == nil) {
			t.Errorf("--database %s: %v", given, err)
		}
	}
}

func TestTheFileKeepsItsModeAndItsLinks(t *testing.T) {
	p := newPlace(t, database+ordersTable)
	testrig.Must(t, os.Chmod(p.file, 0o640))
	linked := p
	linked.file = filepath.Join(t.TempDir(), "link.yaml")
	testrig.Must(t, os.Symlink(p.file, linked.file))
	_, err := linked.add("customers")
	testrig.Must(t, err)

	testrig.Mentions(t, p.text(), "customers:")
	info, err := os.Stat(p.file)
	testrig.Must(t, err)
	beside, err := os.ReadDir(filepath.Dir(p.file))
	if info.Mode() != 0o640 || len(beside) != 2 || err != nil {
		t.Errorf("the mode is %s, and the folder has %v: %v", info.Mode(), beside, err)
	}
}

func TestTablesThatAreAddedAtOnceAreAllThere(t *testing.T) {
	p := newPlace(t, database+ordersTable)
	var adding sync.WaitGroup
	for _, table := range []string{"a", "b", "c", "d"} {
		adding.Go(func() {
			if _, err := p.add(table); err != nil {
				t.Error(err)
			}
		})
	}
	adding.Wait()
	testrig.Mentions(t, p.text(), "\n  a:\n", "\n  b:\n", "\n  c:\n", "\n  d:\n")
}
