package ingest

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/format"
	"github.com/orderly/orderly/internal/lake"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/words"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/manifest/arrivals"
	"github.com/orderly/orderly/manifest/erasure"
	"github.com/orderly/orderly/objstore"
)

// clockSkew is how far a store's clock may be from ours: S3 refuses requests beyond it.
const clockSkew = 15 * time.Minute

// listing is one pass over a source, or over a folder of it.
type listing struct {
	planner
	source *config.Table
	folder string // with its final slash; the mount for all
	scope  plan.Scope

	*plan.Survey
	skipped      int64     // files that are there, but not the table's
	unmatched    unmatched // those of them that `match` could admit
	unnamed      []string  // those of them that no list names
	unrecordable []string  // those whose path the manifest cannot hold
	signs        plan.Signs
	lake         lake.Evidence
	erases       bool // the table has erasures
}

// list sets a folder beside the manifest.
func (p planner) list(ctx context.Context, source *config.Table, folder string, scope plan.Scope) (*listing, error) {
	first := &listing{planner: p, source: source, folder: folder, scope: scope}
	if source.Delivery == nil {
		return first, first.ofFiles(ctx)
	}
	if err := first.ofDeliveries(ctx, nil); err != nil || !first.TrustsMarkerSince(first.signs.Began.Add(-clockSkew)) {
		return first, err
	}
	// A listing is no snapshot. It may show a marker, and lack a part that came just before it.
	second := &listing{planner: p, source: source, folder: folder, scope: scope}
	return second, second.ofDeliveries(ctx, first.signs.Markers)
}

func (l *listing) ofFiles(ctx context.Context) error {
	files, err := l.knownIn(ctx, l.folder)
	if err != nil {
		return err
	}
	l.Survey = plan.NewSurvey(files, l.scope)
	l.Settling = plan.Settling{Settle: l.source.Settle, Began: time.Now()}
	var dbErr error
	var concerned []objstore.Object // by what the listing may yet show of a data lake
	err = l.store.ListPrefix(ctx, l.folder, l.admit, func(object objstore.Object) error {
		recordable := files[object.Path].ID != 0
		if !recordable {
			recordable, dbErr = l.canRecord(ctx, object.Path)
		}
		switch {
		case recordable && lake.Concerns(object.Path):
			concerned = append(concerned, object)
		case recordable:
			l.See(object)
		}
		return dbErr
	})
	l.Lake = l.lake
	for _, object := range concerned {
		l.See(object)
	}
	l.skipped += l.Uncommitted()
	return cmp.Or(dbErr, pg.FromStore(err))
}

func (l *listing) admit(path string) bool {
	isEvidence := l.lake.Note(path)
	if d := l.source.Delivery; d != nil {
		isMarkerOrList := l.source.IsSign(path) && pg.Storable(path) == path
		mayHideOne := strings.HasSuffix(path, "/") && d.NamesHidden()
		if isMarkerOrList || mayHideOne {
			return true
		}
	}
	admitted := decode.Admits(l.source, path)
	if admitted && pg.Storable(path) != path {
		l.total.warnings.about(fmt.Sprintf("%q", path), "skipped, as the name is not valid UTF-8 text; rename it")
		admitted, l.unrecordable = false, append(l.unrecordable, path)
	}
	if !admitted && !isEvidence && !decode.Hidden(path) {
		l.skipped++
		if pg.Storable(path) == path && !l.source.Excludes(path) && !l.source.IsSign(path) {
			l.unmatched.add(path)
		}
	}
	return admitted
}

// unmatched counts files, and keeps the first few paths.
type unmatched struct {
	count int64
	paths []string
}

func (u *unmatched) add(path string) {
	const most = 3
	if u.count++; u.count <= most {
		u.paths = append(u.paths, path)
	}
}

func (u *unmatched) warn(w *warnings) {
	if u.count == 0 {
		return
	}
	named := words.First(maxNamed, u.paths, u.count)
	if format.IsEncrypted(u.paths[0]) {
		w.general(fmt.Sprintf("skipped %s: to load such files, set `pgp_key` under `read`, and list them in any `match`; to leave them, name them in `exclude`", named))
		return
	}
	w.general(fmt.Sprintf("skipped %s: to load such files, list \"**/*%s\" in `match` beside a glob for those that load now; to leave them, name them in `exclude`", named, path.Ext(u.paths[0])))
}

// ofDeliveries trusts no marker beyond those given, unless that is nil.
func (l *listing) ofDeliveries(ctx context.Context, markers map[string]time.Time) error {
	files, recorded, err := l.states(ctx)
	if err != nil {
		return err
	}
	objects, lists, err := l.objects(ctx)
	if err != nil {
		return err
	}
	if err := l.probeAbove(ctx, objects); err != nil {
		return err
	}
	for folder, written := range l.signs.Markers {
		if markers != nil && written.After(markers[folder]) {
			l.signs.Markers[folder] = markers[folder]
		}
	}
	if l.source.Delivery.ListedIn != "" {
		if l.signs.Lists, err = l.readLists(ctx, l.source, lists, objects, files); err != nil {
			return err
		}
	}

	grouping, parts := plan.NewGrouping(l.source, l.signs), objects[:0]
	grouping.Erases = l.erases
	for _, object := range objects {
		file := files[object.Path]
		if !grouping.IsPart(plan.Unit{File: file, Object: object}) {
			l.skipped, l.unnamed = l.skipped+1, append(l.unnamed, object.Path)
			continue
		}
		recordable := file.ID != 0
		if !recordable {
			if recordable, err = l.canRecord(ctx, object.Path); err != nil {
				return err
			}
		}
		if recordable {
			parts = append(parts, object)
		} else {
			l.unrecordable = append(l.unrecordable, object.Path)
		}
	}
	for _, path := range l.unrecordable {
		grouping.CannotRecord(path)
	}
	l.Survey = plan.NewSurvey(files, l.scope)
	l.Lake, l.Settling = l.lake, plan.Settling{Settle: l.source.Settle, Began: l.signs.Began}
	l.SeeDeliveries(grouping, parts, recorded)
	l.skipped += l.Uncommitted()
	return nil
}

// states reads those of the deliveries first, so that a load in between shows when they are claimed.
func (l *listing) states(ctx context.Context) (files map[string]manifest.File, recorded map[string]arrivals.Delivery, err error) {
	err = pgx.BeginFunc(ctx, l.db, func(tx pgx.Tx) (err error) {
		if recorded, err = l.arrivals.Deliveries(ctx, tx, l.folder); err != nil {
			return err
		}
		version, err := erasure.For(l.source).Version(ctx, tx)
		if l.erases = version.Count > 0; err != nil {
			return err
		}
		files, err = l.book.FilesIn(ctx, tx, l.folder)
		return err
	})
	return files, recorded, err
}

// objects lists the folder, and notes the markers in it and above it. Times come
// from listings alone, since a store may give them more coarsely for a single object.
func (l *listing) objects(ctx context.Context) (objects, lists []objstore.Object, err error) {
	l.signs = plan.Signs{Began: time.Now(), Markers: map[string]time.Time{}}
	marker := l.source.Delivery.Marker
	visit := func(object objstore.Object) error {
		switch {
		case !l.source.IsSign(object.Path):
			objects = append(objects, object)
		case marker != "":
			l.signs.Markers[path.Dir(object.Path)] = object.Modified
		default:
			lists = append(lists, object)
		}
		return nil
	}
	err = l.store.ListPrefix(ctx, l.folder, l.admit, visit)
	mayHaveMarkerAbove := func(folder string) bool { return marker != "" && folder != "." && l.signs.Markers[folder].IsZero() }
	for folder := path.Dir(l.folder); err == nil && mayHaveMarkerAbove(folder); {
		folder = path.Dir(folder)
		above := path.Join(folder, marker)
		err = l.store.ListPrefix(ctx, above, func(path string) bool { return path == above }, visit)
	}
	return objects, lists, pg.FromStore(err)
}
