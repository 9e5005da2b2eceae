package ingest

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/manifest/arrivals"
)

func (s sourceFeed) record(ctx context.Context, tx pgx.Tx, files []*file, promoted loader.Promotion) (*tally, error) {
	if err := s.recordFiles(ctx, tx, files, promoted.Change); err != nil {
		return nil, err
	}
	return s.review(ctx, tx, files, promoted)
}

// recordFiles writes what the batch did to the holds, the deliveries and the manifest.
func (s sourceFeed) recordFiles(ctx context.Context, tx pgx.Tx, files []*file, change loader.Change) (err error) {
	if err := s.recordHolds(ctx, tx, files); err != nil {
		return err
	}
	c := s.changes(files)
	c.Origins = change.Origins
	if err := s.recordLoads(ctx, tx, files, &c); err != nil {
		return err
	}
	for id, position := range s.regrouped(files) {
		c.Regrouped = append(c.Regrouped, manifest.Entry{ID: id, Delivery: position.Delivery, Rank: []byte(position.Rank)})
	}
	for i := range c.Read {
		if c.Read[i].Error, err = s.worker.charset.Fit(ctx, tx, c.Read[i].Error); err != nil {
			return err
		}
	}
	if states := statesOf(files); len(states) > 0 {
		if err := s.arrivals.Record(ctx, tx, states, true); err != nil {
			return err
		}
	}
	for source, files := range s.bySource(files) {
		if err := s.arrivals.Note(ctx, tx, source.Mount, arrivalsOf(files), s.cfg.Timezone); err != nil {
			return err
		}
	}
	return s.book.Record(ctx, tx, c)
}

// arrivalsOf describes the new and changed files that load. It leaves out those that have only moved.
func arrivalsOf(files []*file) (all []arrivals.Arrival) {
	for _, f := range filter(files, func(f *file) bool { return f.loadsNewContent() && f.takesOver == nil }) {
		arrival := arrivals.Arrival{Written: f.Object.Modified, Rows: f.tally.Good()}
		if f.HasRows() {
			arrival.Succeeds = f.File.ID
		}
		if days := calendar.Days(f.tally.Days); len(days) > 0 {
			arrival.LastDay = days[len(days)-1].String()
		}
		all = append(all, arrival)
	}
	return all
}

// changes sorts the files that the attempt has decided by what the manifest is to record of them.
func (s sourceFeed) changes(files []*file) (c manifest.Changes) {
	for _, f := range filter(files, (*file).isDecided) {
		switch {
		case f.state == held:
			if f.Action == plan.Load {
				c.Held = append(c.Held, f.path())
			}
		case f.Action == plan.Load:
			entry := entryOf(f)
			entry.Accumulates = s.accumulates(f)
			c.Read = append(c.Read, entry)
		case f.Action == plan.Confirm:
			c.Present = append(c.Present, f.path())
			if f.Delivery != nil && !f.StandsRejected() {
				c.Parts = append(c.Parts, manifest.Entry{ID: f.id(), Delivery: f.Delivery.Name, Modified: f.Written()})
			}
		case f.Action == plan.Vanish || f.Action == plan.Regroup:
			c.Vanished = append(c.Vanished, f.path())
		case f.Action == plan.Remove && f.File.Former:
			c.Formers = append(c.Formers, f.id())
		case f.Action == plan.Remove:
			c.Removed = append(c.Removed, f.path())
		}
	}
	for _, f := range takenOver(files) {
		c.Removed = append(c.Removed, f.takesOver.Path)
	}
	return c
}

func entryOf(f *file) manifest.Entry {
	entry := manifest.Entry{
		ID: f.id(), Path: f.path(), ETag: f.Object.ETag, Size: f.Object.Size,
		Repairs: f.repairs.Digest, HasDeadLetters: f.deadLetters > 0, Provisional: f.mayLoadAsItIs(),
		Delivery: f.DeliveryName(), Modified: f.Written(),
	}
	if !f.IsNew() {
		entry.Load = f.File.Load
	}
	if f.newID != 0 {
		entry.Succeeds = f.File.ID
	}
	if f.state == rejected {
		entry.Status = manifest.Rejected
		entry.Error = f.cause.Error()
		if f.Delivery != nil {
			entry.Parts = f.Delivery.Digest
		}
		return entry
	}
	entry.Status, entry.Rows = manifest.Loaded, f.tally.Good()
	for day := range calendar.InOrder(f.tally.Days) {
		entry.Days = append(entry.Days, day.String())
	}
	entry.RowsRead, entry.RowsBad = f.tally.Read, f.tally.Bad
	entry.Traits, entry.Rank, entry.Written = traitsOf(f), []byte(f.rank), f.ContentTime()
	return entry
}

func traitsOf(f *file) manifest.Traits {
	traits := manifest.Traits{RowsDigest: f.tally.Digest, Filled: append([]string{}, f.report.Filled...), Unread: headerDigests(f.report.Unused)}
	if f.report.Ending.LineEnd {
		traits.ClosedLength = f.report.Ending.Bytes
	}
	return traits
}

// recordProgress records the run's totals, with those of a batch, in the transaction of that batch.
func (r *run) recordProgress(ctx context.Context, tx pgx.Tx, batch *tally) error {
	totals, err := json.Marshal(r.total.plus(batch.Result))
	if err != nil {
		return err
	}
	return r.journal.id.Progress(ctx, tx, r.total.batches+1, totals)
}
