package ingest

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader"
)

// review counts what a batch did, and warns of what is right by the rules but
// probably not what was meant.
func (r *run) review(ctx context.Context, tx pgx.Tx, tasks []*task, fed map[int64][]calendar.Day, change loader.Change) (*tally, error) {
	sum := newTally()
	sum.flows = change.Days
	for _, flow := range change.Days {
		sum.RowsInserted += flow.In
		sum.RowsDeleted += flow.Out
	}
	for _, t := range filter(tasks, (*task).going) {
		r.countFile(sum, t)
	}

	loaded := filter(tasks, (*task).loading)
	for _, t := range loaded {
		r.warnOfFile(&sum.warnings, t)
		for _, day := range change.Emptied {
			if slices.Contains(fed[t.id()], day) {
				sum.warnings.about(t.path(), fmt.Sprintf("the overwrite leaves %s with no rows", day))
			}
		}
	}
	r.warnOfTies(&sum.warnings, change.Ties)
	if err := r.warnOfCopies(ctx, tx, &sum.warnings, loaded); err != nil {
		return nil, err
	}
	return sum, r.warnOfNewColumns(ctx, tx, &sum.warnings, loaded)
}

func (r *run) countFile(sum *tally, t *task) {
	switch {
	case t.action == remove:
		sum.FilesRemoved++
	case t.action == vanish && t.file.StoredETag != "":
		sum.FilesMissing++
	case t.rejection != "":
		sum.FilesRejected++
	case t.action == load:
		sum.FilesLoaded++
		sum.RowsLate += r.lateRows(t)
		sum.loaded = append(sum.loaded, t.path())
	}
	if t.tally != nil {
		sum.RowsRead += t.tally.Read
		sum.RowsBad += t.tally.Bad
		addCounts(sum.Dropped, t.tally.Dropped)
		addCounts(sum.FailedChecks, t.tally.Failed)
	}
}

func (r *run) lateRows(t *task) (late int64) {
	if r.cfg.LateAfter == nil {
		return 0
	}
	for day, rows := range t.tally.Days {
		if t.object.Modified.Sub((day + 1).Start(r.cfg.Timezone)) > *r.cfg.LateAfter {
			late += rows
		}
	}
	return late
}

func (r *run) warnOfFile(w *warnings, t *task) {
	path, rows := t.path(), t.tally.Good()
	for _, warning := range t.report.Warnings {
		w.about(path, warning)
	}
	switch known := t.file.StoredETag != ""; {
	case t.tally.Read == 0:
		w.about(path, "no rows")
	case known && 2*rows < t.file.StoredRows:
		w.about(path, fmt.Sprintf("%s, under half of the %d it had", count(rows, "row"), t.file.StoredRows))
	case !known && 2*rows < r.typical && r.cfg.Extract == nil: // an extract is as large as the change was
		w.about(path, fmt.Sprintf("under half of the %d rows in a typical recent file", r.typical))
	}
	if t.tally.Bad > 0 {
		w.about(path, fmt.Sprintf("%s left out; %s", count(t.tally.Bad, "bad row"), t.whereLettersAre()))
	}
	if t.tally.Withheld > 0 {
		w.about(path, count(t.tally.Withheld, "good row")+" held back with the bad rows of the same order")
	}
	for _, check := range r.cfg.Checks {
		if failed := t.tally.Failed[check.Name]; check.WarnOnly && failed > 0 {
			w.about(path, fmt.Sprintf("%s failed check %s, which only warns", count(failed, "row"), check.Name))
		}
	}
}

func (r *run) warnOfTies(w *warnings, ties []loader.Tie) {
	for _, tie := range ties {
		rival, remedy := tie.Winner+", which wins by its path", "if they are different orders, as of two shops, add a column to `key`; if not, use a `version` that tells them apart"
		if tie.Winner == tie.Loser {
			rival, remedy = "a later line, which wins", "if an order has several rows, set `rows_per_key: many`"
		}
		w.about(tie.Loser, fmt.Sprintf("a tie on key and version with %s, though the content differs (%s, such as key %s); %s",
			rival, count(tie.Rows, "row"), tie.Key, remedy))
	}
}

func (r *run) warnOfCopies(ctx context.Context, tx pgx.Tx, w *warnings, loaded []*task) error {
	added := filter(loaded, func(t *task) bool { return t.file.StoredETag == "" })
	if len(r.cfg.Key) > 0 || len(added) == 0 {
		return nil
	}
	copies, err := r.book.Copies(ctx, tx, collect(added, (*task).path))
	for _, pair := range copies {
		w.about(pair[0], "same content as "+pair[1]+", and the table has no key, so those rows are in it twice")
	}
	return err
}

func (r *run) warnOfNewColumns(ctx context.Context, tx pgx.Tx, w *warnings, loaded []*task) error {
	if r.cfg.OnNewColumn != config.WarnOfNewColumn {
		return nil
	}
	var headers []string
	firstIn := map[string]string{}
	for _, t := range loaded {
		for _, header := range t.report.Unused {
			if header = pg.Storable(header); firstIn[header] == "" {
				headers, firstIn[header] = append(headers, header), t.path()
			}
		}
	}
	news, err := r.book.NoteHeaders(ctx, tx, headers)
	byFile := map[string][]string{}
	for _, header := range news {
		byFile[firstIn[header]] = append(byFile[firstIn[header]], header)
	}
	for _, t := range loaded {
		if headers := byFile[t.path()]; len(headers) > 0 {
			w.about(t.path(), fmt.Sprintf("new column not loaded: %s; declare it under `columns` or, if a header was renamed, add it to that column's `from`", quoted(headers)))
		}
	}
	return err
}

// warnOfGone speaks of files that have left the source but keep their rows.
// reshaped says that the others are being read again under new settings.
func (r *run) warnOfGone(gone []*task, reshaped bool) {
	var outdated []string
	for _, t := range gone {
		if t.action == remove {
			continue
		}
		switch stored := t.file.StoredETag != ""; {
		case t.file.Repaired:
			r.total.warnings.about(t.path(), "gone from the source, so the repairs cannot be applied")
		case stored && t.file.Status == "":
			r.total.warnings.about(t.path(), "gone from the source, so not read again; the rows stay")
		case stored && t.file.Reshaped && (reshaped || r.adopted):
			outdated = append(outdated, t.path())
		}
	}
	for _, path := range outdated {
		r.total.warnings.about(path, fmt.Sprintf("the settings changed, but %s gone from the source; the old rows stay", count(int64(len(outdated)), "file")))
	}
}
