// Package outbox writes objects that only the holder of a database lock may
// write: first under a temporary name, then promoted.
//
// A worker whose connection breaks loses its lock without knowing, and could
// put its object over a newer one. So a worker uploads, makes sure that it
// still holds the lock, and only then promotes; and before it promotes or
// deletes anything, it deletes the uploads of those who held the lock before.
// A late promotion then finds nothing to promote.
package outbox

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/objstore"
)

// uploadName tells our uploads from what other programs keep in the folder. In a
// directory, the name has a dot in front while the file is being written.
var uploadName = regexp.MustCompile(`^\.?[A-Z2-7]{26}\.tmp$`)

// Outbox writes to one location. In its methods, lock is the transaction that
// holds the lock.
type Outbox struct {
	store  *objstore.Store
	folder string
	temp   *objstore.Store // the folder alone, which is quick to list
}

// Open returns an outbox whose temporary files are in folder, such as "_tmp/".
func Open(ctx context.Context, location, folder string) (*Outbox, error) {
	store, err := objstore.Open(ctx, location)
	if err != nil {
		return nil, pg.FromStore(err)
	}
	temp, err := objstore.Open(ctx, strings.TrimSuffix(location, "/")+"/"+folder)
	return &Outbox{store: store, folder: folder, temp: temp}, pg.FromStore(err)
}

// Put stores content at path.
func (o *Outbox) Put(ctx context.Context, lock pgx.Tx, path string, content *os.File) error {
	upload := rand.Text() + ".tmp"
	if err := o.store.Put(ctx, o.folder+upload, content); err != nil {
		return pg.FromStore(err)
	}
	if err := o.clearAllBut(ctx, lock, upload); err != nil {
		return err
	}
	return pg.FromStore(o.store.Move(ctx, o.folder+upload, path))
}

// Delete removes the object at path, if there is one.
func (o *Outbox) Delete(ctx context.Context, lock pgx.Tx, path string) error {
	if err := o.Clear(ctx, lock); err != nil {
		return err
	}
	return pg.FromStore(o.store.Delete(ctx, path))
}

// Get copies the object at path, and reports whether there is one.
func (o *Outbox) Get(ctx context.Context, path string, into io.Writer) (found bool, err error) {
	object, err := o.store.Stat(ctx, path)
	if errors.Is(err, objstore.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, pg.FromStore(err)
	}
	content, err := o.store.Read(ctx, object, 0, object.Size)
	if err != nil {
		return false, pg.FromStore(err)
	}
	defer content.Close()
	_, err = io.Copy(into, content)
	return true, pg.FromStore(err)
}

// Clear deletes the temporary files that other workers left.
func (o *Outbox) Clear(ctx context.Context, lock pgx.Tx) error { return o.clearAllBut(ctx, lock, "") }

func (o *Outbox) clearAllBut(ctx context.Context, lock pgx.Tx, upload string) error {
	names, err := paths(ctx, o.temp)
	if err != nil {
		return err
	}
	// Any statement shows that the transaction, and so the lock, is still ours. Then
	// none of the listed uploads belongs to a worker that took the lock after us.
	if _, err := lock.Exec(ctx, `select 'orderly: this connection holds a lock on a store'`); err != nil {
		return err
	}
	for _, name := range names {
		if name == upload || !uploadName.MatchString(name) {
			continue
		}
		if err := o.store.Delete(ctx, o.folder+name); err != nil {
			return pg.FromStore(err)
		}
	}
	return nil
}

// Paths lists the location, which may not exist yet.
func (o *Outbox) Paths(ctx context.Context) ([]string, error) { return paths(ctx, o.store) }

func paths(ctx context.Context, store *objstore.Store) (found []string, err error) {
	// Admitting nothing spares a directory the hashing of its files.
	note := func(path string) bool {
		if !strings.HasSuffix(path, "/") {
			found = append(found, path)
		}
		return false
	}
	err = store.List(ctx, note, func(objstore.Object) error { return nil })
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return found, pg.FromStore(err)
}
