package notify

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/health/status"
	"github.com/orderly/orderly/internal/pg"
)

// sendFor is how long Send keeps starting on further messages.
const sendFor = 10 * time.Second

// SendOnce tries every receiver at the same time, and logs those that fail.
func (n *Notifier) SendOnce(ctx context.Context, log *slog.Logger) {
	var sending sync.WaitGroup
	for _, r := range n.Receivers {
		sending.Go(func() {
			if err := n.Send(ctx, r); err != nil && ctx.Err() == nil {
				log.WarnContext(ctx, "a message was not sent, and stays queued", "receiver", r.String(), "error", err)
			}
		})
	}
	sending.Wait()
}

// Send posts a receiver's messages, the oldest first, until one is not taken. It does
// nothing while another worker is sending them, or the receiver has asked for a pause.
func (n *Notifier) Send(ctx context.Context, r Receiver) error {
	end := time.Now().Add(sendFor)
	for time.Now().Before(end) {
		// This looks outside the lock. So it also finds a message that another
		// worker queued just now, and left to us because we had the lock.
		if first, err := firstDue(ctx, n.db, r); err != nil || first == nil {
			return err
		}
		if posted, err := n.postFirst(ctx, r); err != nil || !posted {
			return err
		}
	}
	return nil
}

// postFirst posts a receiver's oldest message, unless another worker has the lock or has sent it.
func (n *Notifier) postFirst(ctx context.Context, r Receiver) (posted bool, err error) {
	// A refusal must not fail the transaction, which records the attempt.
	var refusal error
	posted, err = pg.Get(ctx, n.db, func(tx pgx.Tx) (bool, error) {
		// The lock ends with its connection, so a killed worker delays no other.
		if locked, err := pg.TryLock(ctx, tx, r.queue); err != nil || !locked {
			return false, err
		}
		first, err := firstDue(ctx, tx, r)
		if err != nil || first == nil {
			return false, err
		}
		refusal = post(ctx, r.settings, first.job)
		return true, n.noteAnswer(ctx, tx, first.id, refusal)
	})
	return posted, cmp.Or(refusal, err)
}

type queued struct {
	id  int64
	job job
}

// firstDue returns a receiver's oldest message, or nil if it has none or that has to wait.
func firstDue(ctx context.Context, db status.Querier, r Receiver) (*queued, error) {
	var first queued
	err := db.QueryRow(ctx, `
		select id, args from (select * from orderly.river_job where state = 'available' and queue = $1 order by id limit 1) oldest
		where attempted_at is null or scheduled_at <= now()`, r.queue).Scan(&first.id, &first.job)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return &first, err
}

// noteAnswer deletes a message that was taken. Of any other it notes the attempt, and when the next may be.
func (n *Notifier) noteAnswer(ctx context.Context, tx pgx.Tx, id int64, refusal error) error {
	if refusal == nil {
		_, err := n.river.JobDeleteTx(ctx, tx, id)
		return err
	}
	backOff, _ := errors.AsType[backOffError](refusal) // any other refusal asks for no wait
	_, err := tx.Exec(ctx, `
		update orderly.river_job set attempted_at = clock_timestamp(), scheduled_at = clock_timestamp() + $2
		where id = $1`, id, backOff.wait)
	return err
}

// Unsent counts, by table, the messages whose receiver has refused one, and those
// that have waited for longer than a slow receiver explains. It finds none if
// there is no queue yet, or this role may not read it.
func Unsent(ctx context.Context, db *pg.DB, cfg *config.Config) (unsent map[string]status.Unsent, err error) {
	if len(cfg.Notify) == 0 {
		return nil, nil
	}
	var isReadable bool
	err = db.QueryRow(ctx, `select coalesce(has_table_privilege(to_regclass('orderly.river_job'), 'select'), false)`).Scan(&isReadable)
	if err != nil || !isReadable {
		return nil, err
	}
	err = db.QueryRow(ctx, `
		select jsonb_object_agg(name, waiting) from (
			select args -> 'message' ->> 'table' as name, count(*) as messages, bool_or(is_gone) as is_gone
			from (select *, bool_or(attempted_at is not null) over same as is_stuck, bool_or(scheduled_at > now() + $2) over same as is_gone
			      from orderly.river_job where state = 'available' and queue = any ($1) window same as (partition by queue)) jobs
			where is_stuck or created_at < now() - interval '1 minute'
			group by 1) waiting`, queuesOf(receiversOf(cfg)), longestWait).Scan(&unsent)
	return unsent, err
}
