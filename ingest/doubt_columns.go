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

// lack is how a file's fields differ from those of the one before it.
type lack struct {
	before    string   // that file
	together  bool     // it is in the same batch
	columns   []string // that it filled, and for which this one has no field
	newFields []string // that no column reads, and that it did not have
	headers   string   // as in hold.Hold
}

// headerDigests stand for headers, which may be anything that a file has in its first line.
func headerDigests(headers []string) []string {
	digests := make([]string, len(headers))
	for i, header := range headers {
		digests[i] = digest.Of(decode.HeaderKey(header), 4)
	}
	return digests
}

// findLacks sets each arrival that lacks a column beside the nearest lower file.
func (h *hearing) findLacks(ctx context.Context) (err error) {
	for i, a := range h.arrivals {
		if a.lack, err = h.lackOf(ctx, a, h.arrivals[:i]); err != nil {
			return err
		}
		if a.lack != nil {
			h.watched = append(h.watched, a.lack.columns...)
		}
	}
	return nil
}

func (h *hearing) lackOf(ctx context.Context, a *arrival, earlier []*arrival) (*lack, error) {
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
	l := &lack{headers: digest.OfList(slices.Concat(f.report.Lacking, slices.Sorted(slices.Values(unread))))}
	if h.accepted.Headers[l.headers] {
		return nil, nil
	}
	before, err := h.nearestBelow(ctx, f, earlier)
	if err != nil || before == nil {
		return nil, err
	}
	l.before, l.together = before.Path, before.ID == 0
	knowsFields := before.Filled != nil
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
		if isNew && (knowsFields || h.cfg.OnNewColumn != config.IgnoreNewColumn) {
			l.newFields = append(l.newFields, header)
		}
	}
	if len(l.columns) == 0 {
		return nil, nil
	}
	return l, nil
}

// nearestBelow returns the stored or earlier content that a file follows, or nil. One of the batch has no ID.
func (h *hearing) nearestBelow(ctx context.Context, f *file, earlier []*arrival) (*manifest.Described, error) {
	source := h.sourceOf(f)
	own := pathValues(source, f.path())
	fits := func(path string) bool { return h.cfg.SourceOf(path) == source && pathValues(source, path) == own }
	nearest, err := h.book.NearestBelow(ctx, h.tx, fileorder.Of(h.cfg).Ceiling(f.Export()), fits)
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

// doubtColumns raises hold.Columns.
func (h *hearing) doubtColumns(_ context.Context, evidence loader.Evidence) error {
	const ifForeign = "; if it is another kind of file, name it in `exclude`"
	for _, a := range h.arrivals {
		owner := evidence.Superseded[somePart(a.parts).id()]
		if a.lack == nil || a.isSuperseded(evidence) && h.byFile[owner] == nil {
			continue
		}
		l := a.lack
		doubt := hold.Doubt{
			Kind:     hold.Columns,
			Evidence: fmt.Sprintf("it has no field for %s, which %s filled", some(l.columns), l.before),
			Answer:   "if a header was renamed, add it to that column's `from`" + ifForeign,
		}
		// Rows of the same batch were not counted among the table's values.
		mayReplace := l.together && (len(h.cfg.Key) > 0 || a.source.Replaces != "")
		switch {
		case len(l.newFields) > 0 && h.private():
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
		if h.raise(a, doubt) {
			a.headers = l.headers
		}
	}
	return nil
}

// suggestFrom spells the setting that has the first lacking column read the first new field too.
func suggestFrom(source *config.Table, l *lack) string {
	fields := source.Fields()
	column := fields[slices.IndexFunc(fields, func(c config.Column) bool { return c.Name == l.columns[0] })]
	return "`from: [" + quoted(append(slices.Clone(column.Reads()), l.newFields[0])) + "]`"
}
