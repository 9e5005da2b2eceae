package model

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Folder is a source in a directory, whose files have exactly the model's times.
type Folder struct {
	Dir     string
	Source  Source
	Written Archive
	// Log, if set, is told of each change.
	Log func(format string, args ...any)

	clock int
	err   error
}

// Err returns what went wrong in the directory so far.
func (f *Folder) Err() error { return f.err }

// Put writes a file, later than all before it. Unless its time is Now, that is long ago.
func (f *Folder) Put(path string, file File) {
	f.clock++
	written := time.Now()
	if file.Time != Now {
		file.Time = f.clock
		written = time.Date(2022, 1, 1, 0, f.clock, 0, 0, time.UTC)
	}
	f.Source[path] = file
	f.Written.Add(file)
	f.log("put %s (%.6s, just now: %t): %q", path, file.ETag(), file.Time == Now, strings.TrimPrefix(file.Text, string(CSV(nil))))
	name := filepath.Join(f.Dir, path)
	f.err = errors.Join(f.err,
		os.MkdirAll(filepath.Dir(name), 0o700),
		os.WriteFile(name, []byte(file.Text), 0o600),
		os.Chtimes(name, written, written))
}

// Delete removes a file, if it is there.
func (f *Folder) Delete(path string) {
	if f.Source.has(path) {
		delete(f.Source, path)
		f.log("delete %s", path)
		f.err = errors.Join(f.err, os.Remove(filepath.Join(f.Dir, path)))
	}
}

func (f *Folder) log(format string, args ...any) {
	if f.Log != nil {
		f.Log(format, args...)
	}
}
