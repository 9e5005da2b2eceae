package objstore

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
)

// mounts is several stores as one, by their mounts.
type mounts map[string]*Store

// Mount returns a store that has each of the others under its mount: a folder's name with a final slash,
// or nothing if there is only one. It can only be read.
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

// find returns nil for a path that lies in none.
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
