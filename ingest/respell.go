package ingest

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/words"
)

// respellKeys strips and corrects the text keys that an earlier format stored as
// written. It counts in all the rows that this changes.
// The caller holds the lock, and has brought the table in line with the settings.
func respellKeys(ctx context.Context, r *run, tx pgx.Tx, all *tally) error {
	if err := r.readErasures(ctx, tx); err != nil {
		return err
	}
	respelled, err := r.table.RespellKeys(ctx, tx, r.erasures.Erasures, r.newOrigin(tx))
	if err != nil {
		return fmt.Errorf("respell the keys: %w", r.redact(err))
	}
	if respelled.Rows == 0 && len(respelled.Days) == 0 {
		return nil
	}
	if err := r.book.CountOrigins(ctx, tx, respelled.Origins); err != nil {
		return err
	}
	if err := r.book.NoteRowsDigests(ctx, tx, respelled.Digests); err != nil {
		return err
	}
	for id, rows := range respelled.Good {
		if err := r.book.AddRows(ctx, tx, id, rows, respelled.Fed[id]); err != nil {
			return err
		}
	}
	sum := newTally()
	sum.count(respelled.Days)
	for _, column := range slices.Sorted(maps.Keys(respelled.Erased)) {
		erased, err := eraseAgain(ctx, *r, tx, r.cfg.Columns[r.cfg.Index(column)], respelled.Erased[column])
		if err != nil {
			return r.redact(err)
		}
		sum.add(erased)
	}
	sum.warnings.general(respelledWarning(respelled.Rows, sum))
	all.add(sum)
	return nil
}

// erasePadded erases the rows that the rules of an earlier format spared, because their text has spaces
// around it. It counts them in all.
func erasePadded(ctx context.Context, r *run, tx pgx.Tx, all *tally) error {
	if err := r.readErasures(ctx, tx); err != nil {
		return err
	}
	for _, column := range r.cfg.Columns {
		if column.Type.Kind != config.Text || r.erasures.Digests[column.Name] == nil {
			continue
		}
		values, err := r.table.Spellings(ctx, tx, column, func(stored []byte) bool { return r.erasures.Match(&column, stored) })
		if err != nil {
			return err
		}
		for i := range values {
			values[i] = bytes.TrimSpace(values[i])
		}
		if len(values) == 0 {
			continue
		}
		erased, err := eraseAgain(ctx, *r, tx, column, values)
		if err != nil {
			return r.redact(err)
		}
		erased.warnings.general("the upgrade erased " + words.Count(erased.Dropped[erasedRule], "row") + " in which an erased value has spaces around it")
		all.add(erased)
	}
	return nil
}

// eraseAgain applies standing rules to the rows that an upgrade has only now made match them. It works in a
// copy of the run, so that its options and rules do not outlast it.
func eraseAgain(ctx context.Context, r run, tx pgx.Tx, column config.Column, values [][]byte) (*tally, error) {
	req := eraseRequest{column: column, values: values, exact: true}
	for _, value := range values {
		if column.Type.Kind == config.Text {
			req.texts = append(req.texts, string(value))
		}
	}
	r.options.AllowMassDelete = true
	done, err := eraseIn(ctx, &r, tx, req)
	return done.sum, err
}

func respelledWarning(respelled int64, sum *tally) string {
	text := "the upgrade stripped or corrected the key of " + words.Count(respelled, "stored row")
	switch gain := sum.RowsInserted - sum.RowsDeleted; {
	case gain < 0:
		return fmt.Sprintf("%s; as each order now has one spelling, the table has %s fewer", text, words.Count(-gain, "row"))
	case gain > 0:
		return fmt.Sprintf("%s; as each order now has one spelling, the table has %s more", text, words.Count(gain, "row"))
	}
	return text + "; the table has as many rows as before"
}
