package embedded

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestServerStopsWhenItsLastCommandIsKilled(t *testing.T) {
	t.Parallel()
	dir := newDir(t)
	command := startCommand(t, dir)
	storeOrder(t, command.awaitURL(t))
	socketDir := clusterIn(dir).readPIDFile().socketDir

	command.kill(t)
	awaitDeath(t, dir)
	wantStopped(t, dir)
	await(t, func() bool { return !exists(socketDir) })
	wantOrder(t, mustStart(t, dir).URL())
}

func TestStartsStraightAfterAKill(t *testing.T) {
	t.Parallel()
	dir := newDir(t)
	command := startCommand(t, dir)
	storeOrder(t, command.awaitURL(t))

	command.kill(t)
	wantOrder(t, mustStart(t, dir).URL())
}

func TestRecoversWhenEverythingWasKilledAndThePIDIsReused(t *testing.T) {
	t.Parallel()
	dir := newDir(t)
	command := startCommand(t, dir)
	storeOrder(t, command.awaitURL(t))
	must(t, command.Process.Signal(syscall.SIGSTOP)) // or it might revive the server
	killPostgres(t, dir)
	command.kill(t)
	awaitDeath(t, dir)

	owner, err := accountFor(filepath.Join(dir, homeDir))
	must(t, err)
	bystander := owner.command(t.Context(), "sleep", "600")
	must(t, bystander.Start())
	path := filepath.Join(dir, homeDir, dataDir, pidFileName)
	content, err := os.ReadFile(path)
	must(t, err)
	_, rest, _ := strings.Cut(string(content), "\n")
	must(t, os.WriteFile(path, []byte(strconv.Itoa(bystander.Process.Pid)+"\n"+rest), 0o600))

	wantOrder(t, mustStart(t, dir).URL())
	must(t, bystander.Process.Kill())
	wantError(t, bystander.Wait(), "killed") // by us, and by no earlier signal
}

func TestPIDFileIsClearedOnlyIfOrderlyStartedItsServer(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		content string
		kept    bool
	}{
		"killed before it wrote":    {"", false},
		"killed before it listened": {"77\n" + inheritedHome + "data\n1\n5432\n\n", false},
		"killed later":              {"77\n/shop/data\n1\n5432\n/tmp/" + socketDirPrefix + "1\n", false},
		"started by hand":           {"77\n/shop/data\n1\n5432\n/tmp\n", true},
	} {
		cluster := &cluster{folder: folder(t.TempDir()), socketDir: t.TempDir()}
		path := cluster.folder.path(homeDir, dataDir, pidFileName)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(c.content), 0o600))
		must(t, cluster.removeStalePIDFiles())
		if exists(path) != c.kept {
			t.Errorf("%s: kept is %v, want %v", name, exists(path), c.kept)
		}
	}
}

func TestKilledServerComesBackAtTheSameAddress(t *testing.T) {
	t.Parallel()
	dir := newDir(t)
	server := mustStart(t, dir)
	storeOrder(t, server.URL())
	old := server.cluster.readPIDFile().pid

	killPostgres(t, dir)
	await(t, func() bool {
		pid := server.cluster.readPIDFile().pid
		up, _ := server.cluster.accepts(t.Context())
		return pid != 0 && pid != old && up
	})
	wantOrder(t, server.URL())
}

func TestRecoversFromAKillDuringInitdb(t *testing.T) {
	t.Parallel()
	dir := newDir(t)
	command := startCommand(t, dir)
	awaitInitdb(t, dir)

	command.kill(t)
	wantAnswer(t, mustStart(t, dir).URL(), "select 1", "1")
}

func TestHalfMadeDataDirectoryIsReplaced(t *testing.T) {
	t.Parallel()
	dir := newDir(t)
	half := filepath.Join(dir, homeDir, newDataDir)
	must(t, os.MkdirAll(half, 0o700))
	must(t, os.WriteFile(filepath.Join(half, "PG_VERSION"), []byte("15\n"), 0o600))

	wantAnswer(t, mustStart(t, dir).URL(), "select 1", "1")
}

func TestCancelledStartLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	dir := newDir(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := make(chan error)
	go func() {
		server, err := Start(ctx, dir)
		if err == nil { // it won the race
			err = errors.Join(server.Close(), context.Canceled)
		}
		result <- err
	}()
	awaitInitdb(t, dir)

	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want it cancelled", err)
	}
	wantStopped(t, dir)
	wantAnswer(t, mustStart(t, dir).URL(), "select 1", "1")
}

func awaitInitdb(t *testing.T, dir string) {
	t.Helper()
	await(t, func() bool {
		return exists(filepath.Join(dir, homeDir, newDataDir, "PG_VERSION")) || exists(filepath.Join(dir, homeDir, dataDir))
	})
}

func awaitDeath(t *testing.T, dir string) {
	t.Helper()
	await(t, func() bool {
		running, err := clusterIn(dir).running()
		must(t, err)
		return !running
	})
}
