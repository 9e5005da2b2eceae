package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestInitAndSyncTakeEncryptedFilesFromAnSFTPServer(t *testing.T) {
	testrig.SkipIfShort(t)
	f, server, gpg, database := newFolder(t), testrig.NewSSHD(t), testrig.NewGPG(t), testrig.EmptyDatabase(t)
	const passphrase = "hunter2-pepper"
	key, _, err := gpg.NewKey(t.Context(), "us@keys.example", "future-default", passphrase)
	testrig.Must(t, err)
	upload := func(day int) {
		path, text := fmt.Sprintf("out/orders-2026-03-%02d.csv.pgp", day), "order_id,order_date,amount\n"
		for n := range 20 {
			text += fmt.Sprintf("%d,2026-03-%02d,1.50\n", 100*day+n, day)
		}
		f.write(path, gpg.Must(t, text, "-e", "-r", "us@keys.example"))
	}
	upload(1)
	upload(2)
	f.run(0, "sh", "-c", "touch -d '2 minutes ago' out/*")
	temp := t.TempDir()
	f.env = append(server.Env(), "DATABASE_URL="+database, "TMPDIR="+temp, "PGP_KEY=")
	source := server.URL(filepath.Join(f.dir, "out"))

	has(t, f.orderly(2, "init", strings.Replace(source, "@", ":"+passphrase+"@", 1)).stderr, "ORDERLY_SFTP_PASSWORD")
	has(t, f.orderly(2, "init", source).stderr, "seems to be encrypted", "PGP_KEY")
	f.env = append(f.env, "PGP_KEY="+key, "PGP_PASSPHRASE="+passphrase)
	has(t, f.orderly(0, "init", source, "--database", "${DATABASE_URL}").stdout, "40 rows would load")
	draft := readFile(t, filepath.Join(f.dir, "orderly.yaml"))
	has(t, draft, `pgp_key: "${PGP_KEY}"`, `pgp_passphrase: "${PGP_PASSPHRASE}"`, "key: [order_id]")
	if strings.Contains(draft, passphrase) || strings.Contains(draft, "\n    match:") {
		t.Errorf("the draft has a secret, or a needless match:\n%s", draft)
	}

	upload(3)
	before := server.Connections.Load()
	has(t, f.orderly(0, "sync").stdout, "loaded 2 of 3 files", "waiting: orders-2026-03-03.csv.pgp", "`settle`")
	same(t, fmt.Sprint(server.Connections.Load()-before), "1")
	has(t, f.orderly(0, "status").stdout, "orders-2026-03-03.csv.pgp")
	f.run(0, "touch", "-d", "1 minute ago", "out/orders-2026-03-03.csv.pgp")
	has(t, f.orderly(0, "sync").stdout, "loaded 1 of 3 files")
	f.orderly(0, "verify")
	same(t, strings.Join(testrig.Query(t, database, "select count(*), sum(amount) from orders"), ""), "60|90.00")
	left, err := os.ReadDir(temp)
	testrig.Must(t, err)
	same(t, fmt.Sprint(left), "[]")
}

func TestSFTPListingThatIsCutRemovesNothing(t *testing.T) {
	testrig.SkipIfShort(t)
	f, server, database := newFolder(t), testrig.NewSSHD(t), testrig.Database(t)
	for id := range 300 {
		f.write(fmt.Sprintf("out/%d/%d.csv", id%3, id), fmt.Sprintf("id,day\n%d,2026-03-01\n", id))
	}
	f.write("orderly.yaml", fmt.Sprintf("database: %s\ntables:\n  orders: {source: %q, publish: %q, settle: 0s, on_delete: remove, %s}\n",
		database, server.URL(filepath.Join(f.dir, "out")), server.URL(filepath.Join(f.dir, "lake")), shopSettings))
	f.env = server.Env()
	f.orderly(0, "sync")
	f.run(0, "test", "-s", "lake/day=2026-03-01/data.parquet")

	server.CutAfter.Store(25_000)
	has(t, f.orderly(75, "sync", "--attempts", "1", "--allow-mass-delete").stderr, "the connection was cut")
	same(t, strings.Join(testrig.Query(t, database, "select count(*) from orders"), ""), "300")
}
