package ingest

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/lake"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/objstore"
)

// A data lake's logs and commit markers decide whether a file may load. A sweep comes across
// them in its listing. A run for some paths has to ask the store for those that could bear on the paths.

// probesAtOnce is how many prefixes are listed side by side.
const probesAtOnce = 16

// errFound stops a listing at its first object.
var errFound = errors.New("found")

// probe adds to evidence what lies under each of the prefixes.
func (p planner) probe(ctx context.Context, evidence *lake.Evidence, prefixes []string) error {
	prefixes = slices.Compact(slices.Sorted(slices.Values(prefixes)))
	found := make([]string, len(prefixes))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(probesAtOnce)
	for i, prefix := range prefixes {
		group.Go(func() (err error) {
			found[i], err = p.firstEvidence(ctx, prefix)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return pg.FromStore(err)
	}
	for _, path := range found {
		evidence.Note(path)
	}
	return nil
}

// firstEvidence returns the first path of a log or marker under a prefix, or "".
func (p planner) firstEvidence(ctx context.Context, prefix string) (found string, err error) {
	var seen lake.Evidence
	admit := func(path string) bool {
		if found == "" && seen.Note(path) {
			found = path
		}
		return found != ""
	}
	err = p.store.ListPrefix(ctx, prefix, admit, func(objstore.Object) error { return errFound })
	if errors.Is(err, errFound) {
		return found, nil
	}
	return found, err
}

// evidenceOn looks for the logs and markers that bear on the paths which the table admits.
func (p planner) evidenceOn(ctx context.Context, paths []string) (*lake.Evidence, error) {
	var prefixes []string
	for _, path := range paths {
		if decode.Admits(p.cfg, path) {
			prefixes = append(prefixes, lake.Prefixes(path)...)
		}
	}
	evidence := &lake.Evidence{}
	return evidence, p.probe(ctx, evidence, prefixes)
}

// probeAbove completes the evidence of a listing of one folder, whose table's root may lie higher.
func (l *listing) probeAbove(ctx context.Context, objects []objstore.Object) error {
	if l.folder == l.source.Mount {
		return nil
	}
	var prefixes []string
	for _, object := range objects {
		for _, prefix := range lake.Prefixes(object.Path) {
			if !strings.HasPrefix(prefix, l.folder) {
				prefixes = append(prefixes, prefix)
			}
		}
	}
	return l.probe(ctx, &l.lake, prefixes)
}

// withConcerned returns the paths, with each log or commit marker among them replaced by the files that it
// bears on.
func (p planner) withConcerned(ctx context.Context, paths []string) (files []string, err error) {
	roots := map[string]bool{}
	commits := map[lake.Transaction]bool{}
	for _, path := range paths {
		relative := p.relative(path)
		table, isLog := lake.TableOfLog(relative)
		transaction, isCommit := lake.CommittedBy(relative)
		switch {
		case p.cfg.SourceOf(relative).ReadsLists(): // its lists alone say which files count
			files = append(files, path)
		case isLog:
			roots[table.Root] = true
		case isCommit:
			commits[transaction] = true
		default:
			files = append(files, path)
		}
	}
	if len(roots)+len(commits) == 0 {
		return files, nil
	}
	var misjudged, parts []string
	err = p.retry(ctx, func() (err error) {
		if misjudged, err = p.misjudgedIn(ctx, slices.Collect(maps.Keys(roots))); err == nil {
			parts, err = p.partsOf(ctx, commits)
		}
		return err
	})
	return slices.Concat(files, misjudged, parts), err
}

// misjudgedIn returns the known files below the roots whose verdict is out of date: those that lie in a lake
// table and are not rejected, and those that are rejected and lie in none.
func (p planner) misjudgedIn(ctx context.Context, roots []string) (paths []string, err error) {
	for _, root := range roots {
		known, err := p.knownIn(ctx, root)
		if err != nil {
			return nil, err
		}
		var evidence lake.Evidence
		if err := p.probe(ctx, &evidence, lake.LogPrefixes(root)); err != nil {
			return nil, err
		}
		for path, file := range known {
			_, inTable := evidence.TableOf(path)
			isRejected := file.Status == manifest.Rejected
			if lake.Concerns(path) && file.Status != manifest.Missing && inTable != isRejected {
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

// knownIn returns the known files below a folder, which is empty or ends with a slash.
func (p planner) knownIn(ctx context.Context, folder string) (map[string]manifest.File, error) {
	return pg.Get(ctx, p.db, func(tx pgx.Tx) (map[string]manifest.File, error) { return p.book.FilesIn(ctx, tx, folder) })
}

// partsOf returns the table's files that the transactions wrote.
func (p planner) partsOf(ctx context.Context, commits map[lake.Transaction]bool) (parts []string, err error) {
	collect := func(path string) bool {
		if transaction, isPart := lake.TransactionOf(path); isPart && commits[transaction] && decode.Admits(p.cfg, path) {
			parts = append(parts, path)
		}
		return false // its name is all that is wanted
	}
	for transaction := range commits {
		if err := p.store.ListPrefix(ctx, transaction.Prefix(), collect, nil); err != nil {
			return nil, pg.FromStore(err)
		}
	}
	return parts, nil
}
