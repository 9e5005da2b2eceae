package embedded

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestDataOutlastsTheServer(t *testing.T) {
	t.Parallel()
	dir := newDir(t)
	server := mustStart(t, dir)
	storeOrder(t, server.URL())
	must(t, server.Close())

	wantStopped(t, dir)
	if exists(server.cluster.socketDir) {
		t.Error("the socket's folder was left behind")
	}
	wantOrder(t, mustStart(t, dir).URL())
}

func TestServerIsUTF8AndDurableWhateverTheEnvironment(t *testing.T) {
	for name, value := range map[string]string{
		"LC_ALL": "POSIX", "PGDATA": "/nowhere", "PGPORT": "1", "PGUSER": "stranger", "PGDATABASE": "other",
		"PGSSLMODE": "require", "PGCHANNELBINDING": "require",
	} {
		t.Setenv(name, value)
	}
	wantAnswer(t, mustStart(t, newDir(t)).URL(), `select upper('é'), current_setting('server_encoding'),
		current_setting('fsync'), current_setting('synchronous_commit'), current_setting('full_page_writes')`,
		"É|UTF8|on|on|on")
}

func TestWorksDeepInAPrivateFolderAndLeavesItPrivate(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	private := filepath.Join(t.TempDir(), "private")
	must(t, os.Mkdir(private, 0o700))
	dir := filepath.Join(private, `it's "my" $shop, 注文`, strings.Repeat("long name ", 20)+"x", ".orderly")

	wantAnswer(t, mustStart(t, dir).URL(), "select 1", "1")
	wantMode(t, private, 0o700)
}

func TestOtherUsersAreShutOut(t *testing.T) {
	t.Parallel()
	dir := newPublicDir(t) // as if the user had made .orderly, open to all
	server := mustStart(t, dir)

	wantAnswer(t, server.URL(), "show listen_addresses", "")
	wantMode(t, dir, 0o755)
	wantMode(t, filepath.Join(dir, logFile), 0o600)
	for _, closed := range []string{server.cluster.socketDir, filepath.Join(dir, homeDir)} {
		wantMode(t, closed, 0o700)
		if os.Geteuid() == 0 {
			stranger := account{other: &syscall.Credential{Uid: 54321, Gid: 54321}}
			output, _ := stranger.command(t.Context(), "ls", closed).CombinedOutput()
			if !strings.Contains(string(output), "Permission denied") {
				t.Errorf("another user listing %s got %q", closed, output)
			}
		}
	}
}

func TestGitSeesNothing(t *testing.T) {
	t.Parallel()
	dir := newDir(t)
	mustStart(t, dir)
	git := exec.Command("sh", "-c", "git init -q 2>/dev/null && git status --porcelain")
	git.Dir = filepath.Dir(dir)
	git.Env = []string{"PATH=" + os.Getenv("PATH")}
	if output, err := git.CombinedOutput(); err != nil || len(output) > 0 {
		t.Errorf("git status: %v %s", err, output)
	}
}

func TestCopiedFolderWorks(t *testing.T) {
	t.Parallel()
	dir, copied := newDir(t), newDir(t)
	server := mustStart(t, dir)
	storeOrder(t, server.URL())
	must(t, server.Close())
	must(t, exec.Command("cp", "-R", dir, copied).Run()) // as root, this changes the owner

	wantOrder(t, mustStart(t, copied).URL())
}

func TestFailedStartQuotesTheLogAndHarmsNothing(t *testing.T) {
	t.Parallel()
	dir := newDir(t)
	_, err := StartWith(t.Context(), dir, Options{Settings: map[string]string{"work_mem": "plenty"}})
	wantError(t, err, "PostgreSQL exited", "work_mem", logFile)
	wantStopped(t, dir)
	wantAnswer(t, mustStart(t, dir).URL(), "select 1", "1")
}

func wantMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	if got := info.Mode().Perm(); got != want {
		t.Errorf("%s has mode %v, want %v", path, got, want)
	}
}
