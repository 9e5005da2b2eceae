package notify

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/health/status"
	"github.com/orderly/orderly/internal/pg"
)

// told is what has been queued for one receiver about one table.
type told struct {
	Reasons   []string // as reasonsOf spells them
	ChangeSeq int64    // the greatest in orderly.days at the time
}

// comparison returns the messages that bring a receiver up to date with a
// table's health, and what it has been told once they are queued.
type comparison func(ctx context.Context, tx pgx.Tx, h status.Health, was told) (now told, news []message, err error)

// BeforeRun puts new receivers on record, so that they hear of the rows that
// change from now on, and not of all that ever did.
func (n *Notifier) BeforeRun(ctx context.Context, table *config.Table) error {
	if len(n.Receivers) == 0 {
		return nil
	}
	if err := n.migrate(ctx); err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, n.db, func(tx pgx.Tx) error { return n.enrol(ctx, tx, table) })
}

// enrol puts new receivers on record. It first takes the lock under which the
// table is judged for its receivers, which lasts until tx ends.
func (n *Notifier) enrol(ctx context.Context, tx pgx.Tx, table *config.Table) error {
	if err := pg.Lock(ctx, tx, "messages about "+table.Name.String()); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `
		insert into orderly.notified (table_name, receiver, change_seq)
		select $1, unnest($2::text[]), (select coalesce(max(change_seq), 0) from orderly.days where table_name = $1)
		on conflict do nothing`, table.Name.String(), queuesOf(n.Receivers))
	return err
}

// AfterRun queues all that there is to tell of the table.
func (n *Notifier) AfterRun(ctx context.Context, table *config.Table) error {
	if len(n.Receivers) == 0 {
		return nil
	}
	if err := n.migrate(ctx); err != nil {
		return err
	}
	return n.tell(ctx, table, allNews)
}

// allNews is the comparison that finds changed days, new problems and recoveries.
func allNews(ctx context.Context, tx pgx.Tx, h status.Health, was told) (now told, news []message, err error) {
	var days []string
	err = tx.QueryRow(ctx, `
		select coalesce(max(change_seq), $2), array_agg(to_char(day, 'YYYY-MM-DD') order by day) filter (where day <> $3)
		from orderly.days where table_name = $1 and change_seq > $2`,
		h.Table, was.ChangeSeq, calendar.Undated.Time()).Scan(&now.ChangeSeq, &days)
	if err != nil {
		return was, nil, err
	}
	if now.ChangeSeq > was.ChangeSeq {
		news = append(news, loaded(h, days))
	}
	now.Reasons = reasonsOf(h)
	switch {
	case !h.Tried: // the table is stale only because its first run has yet to end
		now.Reasons = was.Reasons
	case len(newReasons(h, was)) > 0:
		news = append(news, problem(h))
	case len(h.Reasons) == 0 && len(was.Reasons) > 0:
		news = append(news, recovered(h))
	}
	return now, news, nil
}

// AsTimePasses queues a problem for each table that has gained a reason. It never
// tells of a recovery, which is left to the end of a run. So a run that is half
// done recovers nothing, and replicas that differ in `files_due` do not contradict
// each other again and again.
func (n *Notifier) AsTimePasses(ctx context.Context, tables []*config.Table) error {
	healths, err := pg.Get(ctx, n.db, func(tx pgx.Tx) ([]status.Health, error) { return status.Judge(ctx, tx, tables) })
	if err != nil {
		return err
	}
	for i, h := range healths {
		if len(h.Reasons) == 0 {
			continue
		}
		if err := n.tell(ctx, tables[i], newProblems); err != nil {
			return err
		}
	}
	return nil
}

// newProblems is the comparison that finds only the reasons that a table has gained.
func newProblems(_ context.Context, _ pgx.Tx, h status.Health, was told) (told, []message, error) {
	gained := newReasons(h, was)
	if len(gained) == 0 || !h.Tried {
		return was, nil, nil
	}
	now := told{Reasons: slices.Concat(was.Reasons, gained), ChangeSeq: was.ChangeSeq}
	return now, []message{problem(h)}, nil
}

// reasonsOf returns the table's reasons, and each source's as "name/reason". So it
// is news when one source becomes overdue, though another has been for days.
func reasonsOf(h status.Health) []string {
	reasons := []string{}
	for _, reason := range h.Reasons {
		reasons = append(reasons, string(reason))
	}
	for _, source := range h.Sources {
		for _, reason := range source.Reasons {
			reasons = append(reasons, source.Name+"/"+string(reason))
		}
	}
	return reasons
}

// newReasons returns the reasons that a receiver has not been told.
func newReasons(h status.Health, was told) []string {
	return slices.DeleteFunc(reasonsOf(h), func(reason string) bool { return slices.Contains(was.Reasons, reason) })
}

// tell judges the table, and queues for each receiver what compare finds.
func (n *Notifier) tell(ctx context.Context, table *config.Table, compare comparison) error {
	return pgx.BeginFunc(ctx, n.db, func(tx pgx.Tx) error {
		if err := n.enrol(ctx, tx, table); err != nil {
			return err
		}
		healths, err := status.Judge(ctx, tx, []*config.Table{table})
		if err != nil {
			return err
		}
		for _, r := range n.Receivers {
			if err := n.tellReceiver(ctx, tx, r, healths[0], compare); err != nil {
				return err
			}
		}
		return nil
	})
}

func (n *Notifier) tellReceiver(ctx context.Context, tx pgx.Tx, r Receiver, h status.Health, compare comparison) error {
	var was told
	err := tx.QueryRow(ctx, `
		select reasons, change_seq from orderly.notified where table_name = $1 and receiver = $2`,
		h.Table, r.queue).Scan(&was.Reasons, &was.ChangeSeq)
	if err != nil {
		return err
	}
	now, news, err := compare(ctx, tx, h, was)
	if err != nil {
		return err
	}
	if err := n.queue(ctx, tx, r, news); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `
		update orderly.notified set reasons = $3, change_seq = $4
		where table_name = $1 and receiver = $2 and (reasons, change_seq) <> ($3, $4)`,
		h.Table, r.queue, now.Reasons, now.ChangeSeq)
	return err
}

// queue inserts those of the messages that the receiver has asked for.
func (n *Notifier) queue(ctx context.Context, tx pgx.Tx, r Receiver, news []message) error {
	for _, m := range news {
		if !slices.Contains(r.settings.Events, m.Type) {
			continue
		}
		if _, err := n.river.InsertTx(ctx, tx, job{ID: "msg_" + rand.Text(), Message: m}, &river.InsertOpts{Queue: r.queue}); err != nil {
			return err
		}
	}
	return nil
}
