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
	Reasons   []string // see reasonsOf
	ChangeSeq int64
}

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

// enrol takes the lock under which the table is judged for its receivers.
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
	return n.tell(ctx, table, func(tx pgx.Tx, h status.Health, was told) (now told, news []message, err error) {
		var days []string
		err = tx.QueryRow(ctx, `
			select coalesce(max(change_seq), $2), array_agg(to_char(day, 'YYYY-MM-DD') order by day) filter (where day <> $3)
			from orderly.days where table_name = $1 and change_seq > $2`, h.Table, was.ChangeSeq, calendar.Undated.Time()).Scan(&now.ChangeSeq, &days)
		if now.ChangeSeq > was.ChangeSeq {
			news = append(news, loaded(h, days))
		}
		switch now.Reasons = reasonsOf(h); {
		case !h.Tried: // it is stale only because its first run has yet to end
			now.Reasons = was.Reasons
		case len(gained(h, was)) > 0:
			news = append(news, problem(h))
		case len(h.Reasons) == 0 && len(was.Reasons) > 0:
			news = append(news, recovered(h))
		}
		return now, news, err
	})
}

// AsTimePasses queues a problem for each table that has gained a reason. Only a run
// takes one away: so a run that is half done recovers nothing, and replicas that
// differ in `files_due` do not contradict each other again and again.
func (n *Notifier) AsTimePasses(ctx context.Context, tables []*config.Table) error {
	healths, err := pg.Get(ctx, n.db, func(tx pgx.Tx) ([]status.Health, error) { return status.Judge(ctx, tx, tables) })
	for i := 0; i < len(healths) && err == nil; i++ {
		if len(healths[i].Reasons) == 0 {
			continue
		}
		err = n.tell(ctx, tables[i], func(_ pgx.Tx, h status.Health, was told) (told, []message, error) {
			if more := gained(h, was); len(more) > 0 && h.Tried {
				return told{slices.Concat(was.Reasons, more), was.ChangeSeq}, []message{problem(h)}, nil
			}
			return was, nil, nil
		})
	}
	return err
}

// reasonsOf has the table's, and those of each source after its name. So a source
// that is overdue is news, though another has been for days.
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

func gained(h status.Health, was told) []string {
	return slices.DeleteFunc(reasonsOf(h), func(reason string) bool { return slices.Contains(was.Reasons, reason) })
}

// tell judges the table, and has compare say for each receiver what is new.
func (n *Notifier) tell(ctx context.Context, table *config.Table, compare func(pgx.Tx, status.Health, told) (told, []message, error)) error {
	const theirs = ` where table_name = $1 and receiver = $2`
	return pgx.BeginFunc(ctx, n.db, func(tx pgx.Tx) error {
		if err := n.enrol(ctx, tx, table); err != nil {
			return err
		}
		healths, err := status.Judge(ctx, tx, []*config.Table{table})
		if err != nil {
			return err
		}
		h := healths[0]
		for _, r := range n.Receivers {
			var was told
			if err := tx.QueryRow(ctx, `select reasons, change_seq from orderly.notified`+theirs, h.Table, r.queue).Scan(&was.Reasons, &was.ChangeSeq); err != nil {
				return err
			}
			now, news, err := compare(tx, h, was)
			if err != nil {
				return err
			}
			if err := n.queue(ctx, tx, r, news); err != nil {
				return err
			}
			_, err = tx.Exec(ctx, `update orderly.notified set reasons = $3, change_seq = $4`+theirs+` and (reasons, change_seq) <> ($3, $4)`,
				h.Table, r.queue, now.Reasons, now.ChangeSeq)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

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
