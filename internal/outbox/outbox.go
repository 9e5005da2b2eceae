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
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/objstore"
)

// Outbox writes to one location. In its methods, lock is the transaction that
// holds the lock.
type Outbox struct {
	store  *objstore.Store
	folder string
	temp   *objstore.Store // the folder alone, which is quick to list
}

// Open returns an outbox whose temporary files are in folder, such as "_tmp/".
// It takes whatever it finds there for its own.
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

// Clear deletes the temporary files that others left.
func (o *Outbox) Clear(ctx context.Context, lock pgx.Tx) error { return o.clearAllBut(ctx, lock, "") }

func (o *Outbox) clearAllBut(ctx context.Context, lock pgx.Tx, upload string) error {
	names, err := paths(ctx, o.temp)
	if err != nil {
		return err
	}
	// If the lock is still ours, none of those belongs to a later holder.
	if _, err := lock.Exec(ctx, `select 'orderly: this connection holds a lock on a store'`); err != nil {
		return err
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == upload }) {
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
