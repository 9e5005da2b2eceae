package ingest

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/words"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/manifest"
)

// review counts what a batch did, and warns of what is right by the rules but
// probably not what was meant.
func (s sourceFeed) review(ctx context.Context, tx pgx.Tx, files []*file, promoted loader.Promotion) (*tally, error) {
	sum := tallyOf(promoted)
	moved := map[int64]bool{}
	for _, f := range takenOver(files) {
		moved[f.takesOver.ID] = true
		sum.FilesMoved++
	}
	for _, f := range filter(files, func(f *file) bool { return f.isDecided() && f.state != held }) {
		if !moved[f.id()] || f.Action == plan.Remove {
			s.countFile(sum, f)
		}
	}
	loaded := filter(files, (*file).loading)
	for _, parts := range byExport(filter(files, (*file).isDecided)) {
		if f := s.goneWhileRejected(parts); f != nil {
			sum.warnings.about(f.path(), "left the source while rejected, so the rows never loaded: `status` says so until a corrected file has that name, or `orderly purge` gives them up")
		}
	}
	for _, f := range loaded {
		s.warnOfFile(&sum.warnings, f)
	}
	for source, loaded := range s.bySource(loaded) {
		if err := s.warnOfNewColumns(ctx, tx, &sum.warnings, source, loaded); err != nil {
			return nil, err
		}
	}
	return sum, nil
}

func (s sourceFeed) countFile(sum *tally, f *file) {
	switch {
	case f.Action == plan.Remove:
		sum.FilesRemoved++
	case f.Action == plan.Vanish || f.Action == plan.Regroup:
		if f.HasRows() && f.File.Status != manifest.Missing {
			sum.FilesMissing++
		}
		if f.Action == plan.Regroup && f.Delivery != nil && f.Delivery.AnyPresent {
			sum.warnings.about(f.path(), "gone from the source, but the rows count beside those of the parts that are there: if they are of an earlier export, remove them with `orderly purge`")
		}
	case f.state == rejected:
		sum.FilesRejected++
	case f.Action == plan.Load:
		sum.FilesLoaded++
		sum.LinesSkipped += f.report.Skipped
		sum.RowsLate += s.lateRows(f)
		sum.loaded = append(sum.loaded, f.path())
	}
	if f.tally != nil {
		sum.RowsRead += f.tally.Read
		sum.RowsBad += f.tally.Bad
		addCounts(sum.Dropped, f.tally.Dropped)
		addCounts(sum.FailedChecks, f.tally.Failed)
	}
}

// lateRows counts the rows whose day had ended more than `late_after` before the file was written.
func (s sourceFeed) lateRows(f *file) (late int64) {
	if s.cfg.LateAfter == nil {
		return 0
	}
	for day, rows := range f.tally.Days {
		if f.Object.Modified.Sub((day + 1).Start(s.cfg.Timezone)) > *s.cfg.LateAfter {
			late += rows
		}
	}
	return late
}

func (s sourceFeed) warnOfFile(w *warnings, f *file) {
	path, rows := f.path(), f.tally.Good()
	for _, warning := range f.report.Warnings {
		w.about(path, warning)
	}
	typical := s.typical[s.sourceOf(f).Mount]
	isNewPath := !f.HasRows() && f.takesOver == nil
	switch {
	case f.Delivery != nil: // parts come in any size
	case f.tally.Read == 0:
		w.about(path, "no rows")
	case isNewPath && 2*rows < typical && s.cfg.Extract == nil: // an extract is as large as the change was
		w.about(path, fmt.Sprintf("under half of the %d rows in a typical recent file", typical))
	}
	if f.tally.Bad > 0 {
		w.about(path, fmt.Sprintf("%s left out; %s", words.Count(f.tally.Bad, "bad row"), whereDeadLettersAre(f)))
	}
	if f.tally.WithBadOrder > 0 {
		w.about(path, words.Count(f.tally.WithBadOrder, "good row")+" left out with the bad rows of the same order")
	}
	for _, check := range s.cfg.Checks {
		if failed := f.tally.Failed[check.Name]; check.WarnOnly && failed > 0 {
			w.about(path, fmt.Sprintf("%s failed check %s, which only warns", words.Count(failed, "row"), check.Name))
		}
	}
}

// warnOfGone warns of the files that have left the source and keep their rows, if they should have been read
// again. reshaped says that the settings have just changed.
func warnOfGone(w *warnings, units []plan.Unit, reshaped bool) {
	var outdated []string
	for _, f := range units {
		if f.Present() || f.Action == plan.Remove {
			continue
		}
		stored := f.HasRows()
		switch {
		case f.File.Repaired:
			w.about(f.File.Path, "gone from the source, so the repairs cannot be applied")
		case stored && f.File.Status == "":
			w.about(f.File.Path, "gone from the source, so not read again; the rows stay")
		case stored && f.File.Reshaped && reshaped:
			outdated = append(outdated, f.File.Path)
		}
	}
	for _, path := range outdated {
		w.about(path, fmt.Sprintf("the settings changed, but %s gone from the source; the old rows stay", words.Count(len(outdated), "file")))
	}
}
