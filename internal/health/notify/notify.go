// Package notify tells the receivers under `notify` how the tables are doing.
//
// The database records what each receiver has been told of each table. A message
// is the difference between that and the table's state, and is queued in the
// transaction that updates the record (tell.go). So whoever comes next makes up
// for a worker that was killed, and two workers never queue the same message.
//
// Messages are River jobs, but no River client works them (send.go). They must go
// in order, and a command such as `sync` must be able to send them. If it started a
// client, that could become River's leader, and discard serve's long jobs as stuck.
package notify

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/digest"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/pg/queue"
)

// Notifier queues and sends the messages of one configuration. It is safe for
// concurrent use, and without receivers it does not touch the database.
type Notifier struct {
	Receivers []Receiver

	db    *pg.DB
	river *river.Client[pgx.Tx]

	mu       sync.Mutex
	migrated bool
}

// Receiver is an entry of `notify`.
type Receiver struct {
	settings config.Receiver
	queue    string // its name in the database, made from a digest of the URL
}

// String names the receiver by its place in the settings, since its URL may be a secret.
func (r Receiver) String() string {
	return fmt.Sprintf("%s: line %d", r.settings.At.File, r.settings.At.Line)
}

// New returns a notifier for the receivers in cfg. It does not yet contact the database.
func New(cfg *config.Config, db *pg.DB) (n *Notifier, err error) {
	n = &Notifier{db: db, Receivers: receiversOf(cfg)}
	n.river, err = river.NewClient(riverpgxv5.New(db.Pool), &river.Config{Schema: queue.Schema, Logger: slog.New(slog.DiscardHandler)})
	return n, err
}

// migrate sets up the queue, unless this notifier already has.
func (n *Notifier) migrate(ctx context.Context) (err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.migrated {
		err = queue.Migrate(ctx, n.db)
		n.migrated = err == nil
	}
	return err
}

func receiversOf(cfg *config.Config) (receivers []Receiver) {
	for _, settings := range cfg.Notify {
		receivers = append(receivers, Receiver{settings, "notify_" + digest.Of(settings.URL, 8)})
	}
	return receivers
}

func queuesOf(receivers []Receiver) (names []string) {
	for _, r := range receivers {
		names = append(names, r.queue)
	}
	return names
}
