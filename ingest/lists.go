package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/lake"
	"github.com/orderly/orderly/internal/partlist"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/manifest/arrivals"
	"github.com/orderly/orderly/objstore"
)

// listsAtOnce is how many lists are downloaded side by side.
const listsAtOnce = 8

// readLists returns what the found lists name, by their paths. It downloads only those that
// it has not saved. objects and files are the source's other files, as listed and as recorded.
func (p planner) readLists(ctx context.Context, source *config.Table, found, objects []objstore.Object, files map[string]manifest.File) (map[string]plan.List, error) {
	lists := map[string]plan.List{}
	for _, object := range found {
		recordable, err := p.canRecord(ctx, object.Path)
		if err != nil {
			return nil, err
		}
		if recordable {
			lists[object.Path] = plan.List{Object: object, Unusable: true} // until it has been parsed
		}
	}

	exists := existsAmong(objects, files)
	parsed := map[string]bool{}
	var gone []string
	take := func(saved arrivals.List) {
		list, listed := lists[saved.Path]
		switch {
		case !strings.HasPrefix(saved.Path, source.Mount): // it is of another source
		case !listed:
			gone = append(gone, saved.Path)
		case list.ETag == saved.ETag:
			lists[saved.Path] = parseList(source, list.Object, saved.Content, exists)
			parsed[saved.Path] = true
		}
	}
	if err := pgx.BeginFunc(ctx, p.db, func(tx pgx.Tx) error { return p.arrivals.Lists(ctx, tx, take) }); err != nil {
		return nil, err
	}

	var toDownload []objstore.Object
	for _, object := range found {
		list, listed := lists[object.Path]
		switch {
		case !listed || parsed[object.Path]:
		case object.Size > partlist.MaxBytes:
			list.Fault = fmt.Sprintf("the list has %d bytes, over the limit of %d MiB; does `listed_in` match a part?", object.Size, partlist.MaxBytes>>20)
			lists[object.Path] = list
		default:
			toDownload = append(toDownload, object)
		}
	}
	for chunk := range slices.Chunk(toDownload, listsAtOnce) {
		contents, err := p.downloadLists(ctx, chunk)
		if err != nil {
			return nil, err
		}
		if err := p.saveLists(ctx, contents, nil); err != nil {
			return nil, err
		}
		for _, content := range contents {
			take(content)
		}
	}
	return lists, p.saveLists(ctx, nil, gone)
}

// existsAmong returns a test for whether a path is listed or recorded. It indexes the objects only once it is asked.
func existsAmong(objects []objstore.Object, files map[string]manifest.File) func(path string) bool {
	listed := sync.OnceValue(func() map[string]bool {
		paths := make(map[string]bool, len(objects))
		for _, object := range objects {
			paths[object.Path] = true
		}
		return paths
	})
	return func(path string) bool { return listed()[path] || files[path].ID != 0 }
}

// downloadLists downloads the lists side by side. It leaves out a list that has just changed or gone. It also
// leaves out one that cannot be read for good, which fails the run but does not stop it.
func (p planner) downloadLists(ctx context.Context, objects []objstore.Object) (lists []arrivals.List, err error) {
	contents, errs := make([][]byte, len(objects)), make([]error, len(objects))
	var group errgroup.Group
	for i, object := range objects {
		group.Go(func() error {
			contents[i], errs[i] = p.readWhole(ctx, object)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, object := range objects {
		switch err := errs[i]; {
		case err == nil:
			lists = append(lists, arrivals.List{Path: object.Path, ETag: object.ETag, Content: contents[i]})
		case objstore.Transient(err):
			return nil, pg.FromStore(err)
		case !errors.Is(err, objstore.ErrChanged) && !errors.Is(err, objstore.ErrNotFound):
			p.total.fail(pg.FromStore(err))
		}
	}
	return lists, nil
}

func (p planner) readWhole(ctx context.Context, object objstore.Object) ([]byte, error) {
	body, err := p.store.Read(ctx, object, 0, object.Size)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

// saveLists saves the lists for later runs, and deletes those that are gone. It does nothing
// within a transaction that encloses the run, as other workers would have to wait for that.
func (p planner) saveLists(ctx context.Context, lists []arrivals.List, gone []string) error {
	if p.enclosed || len(lists)+len(gone) == 0 {
		return nil
	}
	return pgx.BeginFunc(ctx, p.db, func(tx pgx.Tx) error { return p.arrivals.SaveLists(ctx, tx, lists, gone) })
}

func parseList(source *config.Table, object objstore.Object, content []byte, exists func(path string) bool) plan.List {
	faulty := func(reason string) plan.List {
		return plan.List{Object: object, Unusable: true, Fault: pg.Storable(reason)}
	}
	entries, err := partlist.Parse(content)
	isEmptyTable := len(content) == 0 && lake.IsSymlinkManifest(object.Path)
	if err != nil && !isEmptyTable {
		return faulty(err.Error())
	}
	existsWithin := func(path string) bool { return exists(source.Mounted(path)) }
	parts := make(map[string]int64, len(entries))
	for _, entry := range entries {
		within, err := partlist.Resolve(source.Source, source.Within(object.Path), entry.Name, existsWithin)
		if err != nil {
			return faulty(err.Error())
		}
		path := source.Mounted(within)
		switch {
		case source.IsMarkerOrList(path):
			return faulty(fmt.Sprintf("it names %s, which `listed_in` matches too: make that glob narrower", path))
		case decode.Admits(source, path):
			parts[path] = entry.Size
		}
	}
	if len(parts) == 0 && source.Replaces == config.ReplacesTable {
		return faulty("it names no part, and a snapshot needs one, even if that has no rows")
	}
	return plan.List{Object: object, Parts: parts}
}
