package objstore

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// obeyPermissions makes file modes bind the calling test even when it runs as
// root. The thread is never unlocked, so it ends with the test.
func obeyPermissions(t *testing.T) {
	t.Helper()
	runtime.LockOSThread()
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var capabilities [2]unix.CapUserData
	must(t, unix.Capget(&header, &capabilities[0]))
	capabilities[0].Effective &^= 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_DAC_READ_SEARCH
	must(t, unix.Capset(&header, &capabilities[0]))
}

func forbid(t *testing.T, name string) {
	t.Helper()
	must(t, os.Chmod(name, 0))
	t.Cleanup(func() { must(t, os.Chmod(name, 0o700)) })
}

func TestOnlyAnUnreadableVisibleFolderFailsTheListing(t *testing.T) {
	obeyPermissions(t)
	f, root := newDirectory(t)
	for _, path := range []string{".private/a", "locked.csv", "sub/b.csv"} {
		f.write(path, "x")
	}
	forbid(t, filepath.Join(root, ".private"))
	forbid(t, filepath.Join(root, "locked.csv"))
	equal(t, []string{"locked.csv", "sub/b.csv"}, f.paths(t))
	locked := f.objects(t)[0]
	equal(t, "", locked.ETag)
	_, err := f.Read(t.Context(), locked, 0, locked.Size)
	wantIs(t, err, fs.ErrPermission)

	forbid(t, filepath.Join(root, "sub"))
	wantLasting(t, listError(t, f.Store), "sub: permission denied")
}
