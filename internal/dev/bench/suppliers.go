package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// supplierRows make a CSV file of about 500 MB.
const supplierRows = 7_500_000

func fromSuppliers() []scenario {
	return []scenario{{
		name:     "sftp-sweep",
		work:     "Sweep 10,000 unchanged files over SFTP, reading none",
		baseline: "`ls -l` in OpenSSH's `sftp`",
		target:   1.5,
		rounds:   7,
		prepare:  prepareSFTPSweep,
	}, {
		name:     "sftp-large",
		work:     "One CSV file of 500 MB over SFTP",
		baseline: "the slower of its download by `sftp` and its load from a folder",
		target:   1.3,
		maxMiB:   256,
		prepare:  prepareSFTPLoad,
	}, {
		name:     "pgp",
		work:     "That file from a folder, as `gpg --encrypt` leaves it",
		baseline: "its plain load",
		target:   1.3,
		maxMiB:   256,
		prepare:  encryptedLoad(),
	}, {
		name:     "pgp-uncompressed",
		work:     "The same with `-z 0`",
		baseline: "its plain load",
		target:   1.3,
		maxMiB:   256,
		prepare:  encryptedLoad("-z", "0"),
	}}
}

// folderOf returns a folder with the data, which it writes only the first time.
func (b *bench) folderOf(data dataset) (string, error) {
	folder := filepath.Join(b.dir, strings.ReplaceAll(data.name, " ", "-"))
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	return folder, data.writeCSV(folder)
}

func (b *bench) sftpJob(ctx context.Context, folder string) (j job, err error) {
	if b.sshd == nil {
		if b.sshd, err = testrig.StartSSHD(ctx, b.dir); err != nil {
			return j, err
		}
	}
	return job{source: b.sshd.URL(folder), key: orderedKeys, settings: []string{"settle: 0s"}, env: b.sshd.Env()}, nil
}

// sftp times one command of OpenSSH's client, from its start to its exit.
func (b *bench) sftp(ctx context.Context, command string) (used usage, output []byte, err error) {
	client := exec.CommandContext(ctx, "sftp", "-q", "-b", "-", "-F", "none", "-P", strconv.Itoa(b.sshd.Port), "-i", b.sshd.KeyFile,
		"-o", "IdentitiesOnly=yes", "-o", "UserKnownHostsFile="+b.sshd.HostsFile, b.sshd.User+"@127.0.0.1")
	client.Stdin = strings.NewReader("@" + command)
	used, err = b.timed(ctx, func() (err error) {
		output, err = client.Output()
		return err
	})
	return used, output, err
}

func prepareSFTPSweep(ctx context.Context, b *bench) (c contest, err error) {
	data := manySmall("sweep over SFTP", 1, b.scaled(10_000), 1)
	folder, err := b.folderOf(data)
	if err != nil {
		return c, err
	}
	folder = filepath.Join(folder, filepath.Dir(data.files[0].stem))
	j, err := b.sftpJob(ctx, folder)
	if err != nil {
		return c, err
	}
	db, err := b.template(ctx, b.syncing(j, len(data.files)))
	if err != nil {
		return c, err
	}
	if err := spoil(folder); err != nil {
		return c, err
	}
	rows, err := b.reference(ctx, data)
	c.orderly.run = func(ctx context.Context) (sample, error) {
		s, err := b.sweepUnchanged(ctx, db, j, len(data.files), rows)
		return sample{s.usage, digest(fmt.Sprint(len(data.files), " files"))}, err
	}
	c.baseline.run = func(ctx context.Context) (sample, error) {
		used, listing, err := b.sftp(ctx, "ls -l "+folder)
		return sample{used, digest(fmt.Sprint(strings.Count(string(listing), asCSV.extension), " files"))}, err
	}
	return c, err
}

// spoil fills each file with zeros and keeps its size and time, so that a sweep which read one would reject it.
func spoil(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		name := filepath.Join(folder, entry.Name())
		if err := os.WriteFile(name, make([]byte, info.Size()), 0o600); err != nil {
			return err
		}
		if err := os.Chtimes(name, info.ModTime(), info.ModTime()); err != nil {
			return err
		}
	}
	return nil
}

// plainLoad returns the side that loads the large file from a folder, and that file.
func (b *bench) plainLoad(ctx context.Context) (s side, file string, err error) {
	data := oneFile(b.scaled(supplierRows), 100)
	folder, err := b.folderOf(data)
	if err != nil {
		return s, "", err
	}
	s = b.loading(b.empty, b.syncing(job{source: folder, key: data.key}, 1))
	s.want, err = b.reference(ctx, data)
	return s, filepath.Join(folder, data.files[0].csvPath()), err
}

func prepareSFTPLoad(ctx context.Context, b *bench) (c contest, err error) {
	plain, file, err := b.plainLoad(ctx)
	if err != nil {
		return c, err
	}
	j, err := b.sftpJob(ctx, filepath.Dir(file))
	c.orderly = b.loading(b.empty, b.syncing(j, 1))
	c.baseline = plain
	c.baseline.run = func(ctx context.Context) (sample, error) {
		copied := filepath.Join(b.dir, "downloaded")
		download, _, err := b.sftp(ctx, "get "+file+" "+copied)
		if err != nil {
			return sample{}, err
		}
		info, err := os.Stat(copied)
		if err = errors.Join(err, os.Remove(copied)); err != nil {
			return sample{}, err
		}
		b.logf("sftp downloaded %d MB in %s", info.Size()/1e6, download.Wall)
		s, err := plain.run(ctx)
		s.Wall = max(s.Wall, download.Wall)
		return s, err
	}
	return c, err
}

func encryptedLoad(options ...string) preparer {
	return func(ctx context.Context, b *bench) (c contest, err error) {
		plain, file, err := b.plainLoad(ctx)
		if err != nil {
			return c, err
		}
		folder, err := os.MkdirTemp(b.dir, "encrypted")
		if err != nil {
			return c, err
		}
		key, err := encrypt(ctx, file, filepath.Join(folder, "orders.csv.gpg"), options)
		j := job{source: folder, key: orderedKeys, settings: []string{`read: {pgp_key: "${PGP_KEY}"}`}, env: []string{"PGP_KEY=" + key}}
		return contest{b.loading(b.empty, b.syncing(j, 1)), plain}, err
	}
}

// encrypt encrypts a file to a new key, and returns the private key.
func encrypt(ctx context.Context, from, to string, options []string) (key string, err error) {
	gpg, err := testrig.StartGPG()
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, gpg.Close()) }()
	const name = "orders@keys.example"
	if key, _, err = gpg.NewKey(ctx, name, "future-default", ""); err != nil {
		return "", err
	}
	_, err = gpg.Run(ctx, nil, append(options, "--encrypt", "--recipient", name, "--output", to, from)...)
	return key, err
}
