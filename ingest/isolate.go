package ingest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/pg"
)

// isolate handles an attempt that is in doubt, or that the database refused, such as for a user's constraint.
// It splits the batch into smaller ones. Once the file or delivery at fault stands alone, the feed decides
// what becomes of it.
func (r batcher) isolate(a attempt) (batches []batch, err error) {
	groups := byExport(a.files)
	if len(groups) == 1 {
		return r.feed.blame(a.files, a.err)
	}
	for _, files := range split(groups) {
		batches = append(batches, batch{files: files, onlyRejections: r.options.Atomic})
	}
	return batches, nil
}

// splitFor returns the attempt's error if isolate splits it.
func (a attempt) splitFor() error {
	if len(byExport(a.files)) == 1 {
		return nil
	}
	return a.err
}

// split divides the exports of a batch, keeping their order. It gives each suspect a batch of its own or, if
// there is no suspect, makes two halves.
func split(groups [][]*file) (batches [][]*file) {
	isSuspect := func(parts []*file) bool { return slices.ContainsFunc(parts, func(f *file) bool { return f.suspect }) }
	if !slices.ContainsFunc(groups, isSuspect) {
		middle := (len(groups) + 1) / 2
		return [][]*file{slices.Concat(groups[:middle]...), slices.Concat(groups[middle:]...)}
	}
	for i, parts := range groups {
		if i == 0 || isSuspect(parts) || isSuspect(groups[i-1]) {
			batches = append(batches, nil)
		}
		last := len(batches) - 1
		batches[last] = append(batches[last], parts...)
	}
	return batches
}

// blame returns a batch that rejects the file, or the first part of the delivery.
func (s sourceFeed) blame(parts []*file, cause error) ([]batch, error) {
	loads := filter(parts, func(f *file) bool { return f.Action == plan.Load })
	isRemoval := len(loads) == 0 && slices.ContainsFunc(parts, (*file).changesRows)
	if isRemoval {
		s.total.fail(fmt.Errorf("%s is gone, but its rows cannot be removed until this is dealt with: %s", parts[0].path(), pg.Message(cause)))
		return nil, nil
	}
	if len(loads) == 0 || loads[0].refusal != nil { // no rows were sent, so a rejection would not help
		return nil, fmt.Errorf("%s: %w", parts[0].path(), cause)
	}
	f := loads[0]
	who := "PostgreSQL"
	if errors.Is(cause, pg.ErrLimit) {
		who = "orderly"
	}
	whose := "its rows"
	if f.Delivery != nil {
		whose = "the rows of delivery " + f.Delivery.Name
	}
	reason := pg.Message(cause)
	if pg.Code(cause) == pgerrcode.ForeignKeyViolation && s.cfg.HasSiblings && !s.options.Atomic {
		reason += "; if the other table's files have changed too, and the key is deferrable, `orderly sync --atomic` loads them together"
	}
	f.refusal = f.rejection(0, "%s refused %s, and every sweep will try them again: %s", who, whose, reason)
	return []batch{{files: parts}}, nil
}
