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
	"github.com/orderly/orderly/internal/lake"
	"github.com/orderly/orderly/internal/pg"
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
	folder string // with its final slash; the mount for the whole source
	scope  plan.Scope

	*plan.Survey
	plan.MarkersAndLists
	skipped      int64     // how many files are there, but are not the table's
	unmatched    unmatched // the skipped files that `match` could admit
	unnamed      []string  // the skipped files that no list names
	unrecordable []string  // the files whose path the manifest cannot store
	lake         lake.Evidence
	erases       bool // the table has erasures
}

// list lists a folder of a source, and compares it with the manifest.
func (p planner) list(ctx context.Context, source *config.Table, folder string, scope plan.Scope) (*listing, error) {
	first := &listing{planner: p, source: source, folder: folder, scope: scope}
	if source.Delivery == nil {
		return first, first.ofFiles(ctx)
	}
	if err := first.ofDeliveries(ctx, nil); err != nil {
		return nil, err
	}
	if !first.TrustsMarkerSince(first.Began.Add(-clockSkew)) {
		return first, nil
	}
	// A listing is no snapshot. It may show a marker, and lack a part that came just before it.
	second := &listing{planner: p, source: source, folder: folder, scope: scope}
	return second, second.ofDeliveries(ctx, first.Markers)
}

// ofFiles makes the listing of a source without `delivery`.
func (l *listing) ofFiles(ctx context.Context) error {
	files, err := l.knownIn(ctx, l.folder)
	if err != nil {
		return err
	}
	l.Survey = plan.NewSurvey(files, l.scope)
	l.Settling = plan.Settling{Settle: l.source.Settle, Began: time.Now()}
	var dbErr error
	var concerned []objstore.Object // these wait for the end, as a lake's log may come later in the listing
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

// admit tells the store whether to visit a file or to descend into a folder. On the way
// it notes what the path shows of a data lake, and counts the files that are skipped.
func (l *listing) admit(path string) bool {
	isEvidence := l.lake.Note(path)
	isText := pg.Storable(path) == path
	if d := l.source.Delivery; d != nil {
		isMarkerOrList := isText && l.source.IsMarkerOrList(path)
		mayHideOne := strings.HasSuffix(path, "/") && d.NamesHidden()
		if isMarkerOrList || mayHideOne {
			return true
		}
	}
	if decode.Admits(l.source, path) {
		if isText {
			return true
		}
		l.total.warnings.about(fmt.Sprintf("%q", path), "skipped, as the name is not valid UTF-8 text; rename it")
		l.unrecordable = append(l.unrecordable, path)
	}
	if isEvidence || decode.Hidden(path) {
		return false
	}
	l.skipped++
	if isText && !l.source.Excludes(path) && !l.source.IsMarkerOrList(path) {
		l.unmatched.add(path)
	}
	return false
}

// ofDeliveries makes the listing of a source with `delivery`. A second listing is given
// the markers of the first, and trusts none that is newer than those.
func (l *listing) ofDeliveries(ctx context.Context, earlierMarkers map[string]time.Time) error {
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
	for folder, written := range l.Markers {
		if earlierMarkers != nil && written.After(earlierMarkers[folder]) {
			l.Markers[folder] = earlierMarkers[folder]
		}
	}
	if l.source.Delivery.ListedIn != "" {
		if l.Lists, err = l.readLists(ctx, l.source, lists, objects, files); err != nil {
			return err
		}
	}

	grouping := plan.NewGrouping(l.source, l.MarkersAndLists)
	grouping.Erases = l.erases
	parts, err := l.partsAmong(ctx, grouping, objects, files)
	if err != nil {
		return err
	}
	for _, path := range l.unrecordable {
		grouping.CannotRecord(path)
	}
	l.Survey = plan.NewSurvey(files, l.scope)
	l.Lake = l.lake
	l.Settling = plan.Settling{Settle: l.source.Settle, Began: l.Began}
	l.SeeDeliveries(grouping, parts, recorded)
	l.skipped += l.Uncommitted()
	return nil
}

// partsAmong returns the objects that are to be read as parts, and notes why the others are not. It overwrites objects.
func (l *listing) partsAmong(ctx context.Context, grouping *plan.Grouping, objects []objstore.Object, files map[string]manifest.File) (parts []objstore.Object, err error) {
	parts = objects[:0]
	for _, object := range objects {
		file := files[object.Path]
		if !grouping.IsPart(plan.Unit{File: file, Object: object}) {
			l.skipped++
			l.unnamed = append(l.unnamed, object.Path)
			continue
		}
		recordable := file.ID != 0
		if !recordable {
			if recordable, err = l.canRecord(ctx, object.Path); err != nil {
				return nil, err
			}
		}
		if recordable {
			parts = append(parts, object)
		} else {
			l.unrecordable = append(l.unrecordable, object.Path)
		}
	}
	return parts, nil
}

// states reads the recorded files and deliveries of the folder. The deliveries come first, so that a load
// between the two reads shows as a changed revision when they are claimed.
func (l *listing) states(ctx context.Context) (files map[string]manifest.File, recorded map[string]arrivals.Delivery, err error) {
	err = pgx.BeginFunc(ctx, l.db, func(tx pgx.Tx) (err error) {
		if recorded, err = l.arrivals.Deliveries(ctx, tx, l.folder); err != nil {
			return err
		}
		version, err := erasure.For(l.source).Version(ctx, tx)
		if err != nil {
			return err
		}
		l.erases = version.Count > 0
		files, err = l.book.FilesIn(ctx, tx, l.folder)
		return err
	})
	return files, recorded, err
}

// objects lists the folder, and notes the markers in it and above it. Times come
// from listings alone, since a store may give them more coarsely for a single object.
func (l *listing) objects(ctx context.Context) (objects, lists []objstore.Object, err error) {
	l.MarkersAndLists = plan.MarkersAndLists{Began: time.Now(), Markers: map[string]time.Time{}}
	marker := l.source.Delivery.Marker
	visit := func(object objstore.Object) error {
		switch {
		case !l.source.IsMarkerOrList(object.Path):
			objects = append(objects, object)
		case marker != "":
			l.Markers[path.Dir(object.Path)] = object.Modified
		default:
			lists = append(lists, object)
		}
		return nil
	}
	err = l.store.ListPrefix(ctx, l.folder, l.admit, visit)
	mayHaveMarkerAbove := func(folder string) bool { return marker != "" && folder != "." && l.Markers[folder].IsZero() }
	folder := path.Dir(l.folder)
	for err == nil && mayHaveMarkerAbove(folder) {
		folder = path.Dir(folder)
		above := path.Join(folder, marker)
		err = l.store.ListPrefix(ctx, above, func(path string) bool { return path == above }, visit)
	}
	return objects, lists, pg.FromStore(err)
}
