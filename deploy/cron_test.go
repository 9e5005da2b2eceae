package deploy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestCronSpeaksOnlyWhenARunNeedsALook(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newShop(t)
	write(t, s.dir, "env", "DATABASE_URL='"+s.database+"'\n")
	lines := strings.Split(strings.TrimSpace(read(t, "cron/orderly")), "\n")
	const fieldsBeforeCommand = 6 // five for the time, and the user
	command := strings.SplitN(lines[len(lines)-1], " ", fieldsBeforeCommand+1)[fieldsBeforeCommand]
	path := "PATH=" + filepath.Dir(testrig.Binary(t)) + ":" + os.Getenv("PATH")
	mail := func() string {
		return run(t, []string{path}, "sh", "-c", strings.ReplaceAll(command, "/etc/orderly", s.dir))
	}

	s.export("good.csv", "1,10,EUR,2026-03-01")
	same(t, "mail", "", mail())
	same(t, "orders", []string{"1"}, testrig.Query(t, s.database, "select order_id from orders"))

	s.export("bad.csv", "2,ten,EUR,2026-03-01")
	if got := mail(); !strings.HasPrefix(got, "exit 3: ") || !strings.Contains(got, "bad.csv") {
		t.Errorf("the mail lacks the exit code or the file:\n%s", got)
	}
}
