package ingest

import (
	"context"
	"fmt"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/digest"
	"github.com/orderly/orderly/internal/fileorder"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/internal/words"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/manifest"
)

// missingColumns is how a file's fields differ from those of the file that ranks just below it.
type missingColumns struct {
	before      string   // the path of that lower file
	inSameBatch bool     // the lower file is in the same batch
	columns     []string // the columns that the lower file filled, and for which this one has no field
	newFields   []string // the fields that no column reads, and that the lower file did not have
	headers     string   // a digest of what this file lacks and adds, by which an acceptance covers later files
}

// headerDigests returns a short digest of each header. Headers are not stored as they are, since a first line
// may turn out to be data.
func headerDigests(headers []string) []string {
	digests := make([]string, len(headers))
	for i, header := range headers {
		digests[i] = digest.Of(decode.HeaderKey(header), 4)
	}
	return digests
}

// findMissingColumns compares each arrival that lacks a column with the nearest lower file. The loader is
// then asked to watch those columns for values that become null.
func (j *judgement) findMissingColumns(ctx context.Context) (err error) {
	for i, a := range j.arrivals {
		if a.missingColumns, err = j.missingColumnsOf(ctx, a, j.arrivals[:i]); err != nil {
			return err
		}
		if a.missingColumns != nil {
			j.watched = append(j.watched, a.missingColumns.columns...)
		}
	}
	return nil
}

// missingColumnsOf returns nil unless the arrival lacks a column that the nearest lower file filled. earlier
// has the arrivals that come before it in the batch.
func (j *judgement) missingColumnsOf(ctx context.Context, a *arrival, earlier []*arrival) (*missingColumns, error) {
	read := filter(a.parts, func(f *file) bool { return f.loading() && f.tally.Read > 0 })
	isFilled := func(column string) bool {
		return slices.ContainsFunc(read, func(f *file) bool { return slices.Contains(f.report.Filled, column) })
	}
	at := slices.IndexFunc(read, func(f *file) bool {
		return slices.ContainsFunc(f.report.Lacking, func(column string) bool { return !isFilled(column) || len(f.report.Unused) > 0 })
	})
	if at < 0 || a.accepts(hold.Columns) {
		return nil, nil
	}
	f := read[at]
	unread := headerDigests(f.report.Unused)
	l := &missingColumns{headers: digest.OfList(slices.Concat(f.report.Lacking, slices.Sorted(slices.Values(unread))))}
	if j.accepted.Headers[l.headers] {
		return nil, nil
	}
	before, err := j.nearestBelow(ctx, f, earlier)
	if err != nil || before == nil {
		return nil, err
	}
	l.before = before.Path
	l.inSameBatch = before.ID == 0
	knowsFields := before.Filled != nil // an earlier format did not record them
	for _, column := range f.report.Lacking {
		if !knowsFields || slices.Contains(before.Filled, column) {
			l.columns = append(l.columns, column)
		}
	}
	if !knowsFields {
		before.Unread = headerDigests(before.Unread)
	}
	for i, header := range f.report.Unused {
		isNew := !slices.Contains(before.Unread, unread[i])
		if isNew && (knowsFields || j.cfg.OnNewColumn != config.IgnoreNewColumn) {
			l.newFields = append(l.newFields, header)
		}
	}
	if len(l.columns) == 0 {
		return nil, nil
	}
	return l, nil
}

// nearestBelow returns the content that ranks just below a file, among the stored ones and the earlier
// arrivals of the batch, or nil. An arrival is returned without an ID.
func (j *judgement) nearestBelow(ctx context.Context, f *file, earlier []*arrival) (*manifest.Described, error) {
	source := j.sourceOf(f)
	own := pathValues(source, f.path())
	fits := func(path string) bool { return j.cfg.SourceOf(path) == source && pathValues(source, path) == own }
	nearest, err := j.book.NearestBelow(ctx, j.tx, fileorder.Of(j.cfg).Ceiling(f.Export()), fits)
	for _, a := range slices.Backward(earlier) {
		for _, other := range slices.Backward(a.parts) {
			if nearest != nil && string(nearest.Rank) > string(other.rank) {
				return nearest, err
			}
			if other.loading() && other.tally.Good() > 0 && fits(other.path()) {
				return &manifest.Described{Path: other.path(), Traits: traitsOf(other)}, err
			}
		}
	}
	return nearest, err
}

// pathValues spells what a path gives the from_path columns. Dates are left out, as they tell no two feeds apart.
func pathValues(source *config.Table, path string) string {
	var names []string
	for _, c := range source.Columns {
		if c.FromPath != nil && !c.Type.IsTime() {
			names = append(names, c.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprint(decode.PathFields(source, path, names))
}

// doubtColumns raises hold.Columns for a file that lacks a column, if it also has a new field or would put
// nulls in place of values.
func (j *judgement) doubtColumns(evidence loader.Evidence) {
	const ifForeign = "; if it is another kind of file, name it in `exclude`"
	for _, a := range j.arrivals {
		owner := evidence.LosingSnapshots[somePart(a.parts).id()]
		losesToStoredSnapshot := a.isOutranked(evidence) && j.byFile[owner] == nil
		if a.missingColumns == nil || losesToStoredSnapshot {
			continue
		}
		l := a.missingColumns
		doubt := hold.Doubt{
			Kind:     hold.Columns,
			Evidence: fmt.Sprintf("it has no field for %s, which %s filled", firstFew(l.columns), l.before),
			Answer:   "if a header was renamed, add it to that column's `from`" + ifForeign,
		}
		// Rows of the same batch were not counted among the table's values.
		mayReplace := l.inSameBatch && (len(j.cfg.Key) > 0 || a.source.Replaces != "")
		switch {
		case len(l.newFields) > 0 && j.private():
			doubt.Evidence += ", and has " + words.Count(len(l.newFields), "new field")
		case len(l.newFields) > 0:
			doubt.Evidence += ", and has the new " + words.First(maxNamed, quotedEach(l.newFields), len(l.newFields))
			if len(l.columns) == len(l.newFields) {
				doubt.Answer = "if a header was renamed, give the column " + suggestFrom(a.source, l) + ifForeign
			}
		case mayReplace || slices.ContainsFunc(l.columns, func(column string) bool { return slices.Contains(evidence.Nulled, column) }):
			doubt.Evidence += ", and would put nulls in place of values"
		default:
			continue
		}
		if j.raise(a, doubt) {
			a.headers = l.headers
		}
	}
}

// suggestFrom spells the setting that has the first lacking column read the first new field too.
func suggestFrom(source *config.Table, l *missingColumns) string {
	fields := source.Fields()
	column := fields[slices.IndexFunc(fields, func(c config.Column) bool { return c.Name == l.columns[0] })]
	return "`from: [" + quoted(append(slices.Clone(column.Reads()), l.newFields[0])) + "]`"
}
