// Package draft writes a first orderly.yaml for the files in a source, or adds a table to one.
package draft

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/draft/infer"
	"github.com/orderly/orderly/internal/sftpurl"
	"github.com/orderly/orderly/objstore"
)

// Write samples source, and writes settings that load it to a file that does not exist yet.
func Write(ctx context.Context, file, source string, flags infer.Flags) (draft infer.Draft, err error) {
	taken := config.Errorf("%s already exists, and init never overwrites: add a table to it with --table NAME, or name another file with -c", file)
	if _, err := os.Lstat(file); err == nil {
		return draft, taken
	}
	var advice string
	if flags.Database, advice, err = withoutPassword(flags.Database); err != nil {
		return draft, err
	}
	if err := checkTable(flags.Table); err != nil {
		return draft, err
	}
	if draft, err = sample(ctx, file, source, flags); err != nil {
		return draft, err
	}
	if advice != "" {
		draft.Doubts = append([]string{advice}, draft.Doubts...)
	}

	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return draft, taken
	} else if err != nil {
		return draft, err
	}
	_, err = out.Write(draft.YAML)
	return draft, errors.Join(err, out.Close())
}

// sample drafts the settings for source, as file would spell them.
func sample(ctx context.Context, file, source string, flags infer.Flags) (infer.Draft, error) {
	spelled, err := asSetting(source, filepath.Dir(file))
	if err != nil {
		return infer.Draft{}, err
	}
	listed, err := list(ctx, source)
	if err != nil {
		return infer.Draft{}, err
	}
	listed.Setting = spelled
	return infer.Config(ctx, listed, flags)
}

// checkTable refuses a name before any file is read for it.
func checkTable(table string) error {
	if table == "" {
		return nil
	}
	if _, err := config.ParseName(table); err != nil {
		return config.Errorf("--table: %w", err)
	}
	return nil
}

// asSetting spells source for a file in dir, to which directories are relative.
func asSetting(source, dir string) (string, error) {
	if strings.HasPrefix(source, sftpurl.Scheme) {
		if _, err := sftpurl.Parse(source); err != nil {
			return "", config.Errorf("the source %w", err)
		}
	}
	if config.IsURL(source) {
		return source, nil
	}
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return "", config.Errorf("the source must be s3://bucket/prefix/, sftp://user@host/path/ or a directory: %w", err)
	case !info.IsDir():
		return "", config.Errorf("%s is a file: name the folder that holds it, such as %s", source, filepath.Dir(source))
	case filepath.IsAbs(source):
		return source, nil
	}
	here, err := os.Getwd()
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(here, dir)
	}
	return filepath.Rel(dir, filepath.Join(here, source))
}

func list(ctx context.Context, location string) (source infer.Source, err error) {
	store, err := objstore.Open(ctx, location)
	if err != nil {
		return source, err
	}
	if config.IsURL(location) {
		source.Location = strings.TrimSuffix(location, "/") + "/"
	} else if source.Location, err = filepath.Abs(location); err != nil {
		return source, err
	}
	source.Modified = map[string]time.Time{}
	err = store.List(ctx, infer.Wants, func(object objstore.Object) error {
		source.Modified[object.Path] = object.Modified
		open := func(offset, length int64) (io.ReadCloser, error) { return store.Read(ctx, object, offset, length) }
		source.Files = append(source.Files, decode.File{Path: object.Path, Size: object.Size, Open: open})
		return nil
	})
	return source, err
}
