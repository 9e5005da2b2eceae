package objstore

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
)

// mounts is a backend that makes one tree of several stores. Each key is a
// mount: the folder under which that store's files appear.
type mounts map[string]*Store

// Mount returns a read-only store that has each of the stores under its key, which
// is a folder's name with a final slash. A lone store may have the key "", and
// is then returned as it is.
func Mount(stores map[string]*Store) *Store {
	if only := stores[""]; only != nil {
		return only
	}
	m := mounts(stores)
	return &Store{backend: m, locate: func(path string) string {
		if store, within := m.find(path); store != nil {
			return store.locate(within)
		}
		return path
	}}
}

// find returns the store that a path lies in, or nil, and the path within that store.
func (m mounts) find(path string) (store *Store, within string) {
	end := strings.IndexByte(path, '/') + 1
	return m[path[:end]], path[end:]
}

func (m mounts) list(ctx context.Context, prefix string, admit func(string) bool, visit func(Object) error) error {
	for _, mount := range slices.Sorted(maps.Keys(m)) {
		within, isInside := strings.CutPrefix(prefix, mount)
		if prefix != "" && !isInside {
			continue
		}
		admitMounted := func(path string) bool { return admit(mount + path) }
		err := m[mount].backend.list(ctx, within, admitMounted, func(obj Object) error {
			obj.Path = mount + obj.Path
			return visit(obj)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (m mounts) stat(ctx context.Context, path string) (Object, error) {
	store, within := m.find(path)
	if store == nil {
		return Object{}, ErrNotFound
	}
	obj, err := store.backend.stat(ctx, within)
	if err == nil {
		obj.Path = path
	}
	return obj, err
}

func (m mounts) exists(ctx context.Context, path string) error {
	store, within := m.find(path)
	if store == nil {
		return ErrNotFound
	}
	return store.backend.exists(ctx, within)
}

func (m mounts) read(ctx context.Context, obj Object, offset, length int64) (io.ReadCloser, error) {
	store, within := m.find(obj.Path)
	if store == nil {
		return nil, ErrNotFound
	}
	obj.Path = within
	return store.backend.read(ctx, obj, offset, length)
}

func (mounts) put(context.Context, string, *io.SectionReader) error { return errors.ErrUnsupported }
func (mounts) move(context.Context, string, string) error           { return errors.ErrUnsupported }
func (mounts) remove(context.Context, string) error                 { return errors.ErrUnsupported }
