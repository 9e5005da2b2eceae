package extract

import (
	"context"
	"fmt"
	"time"

	"github.com/orderly/orderly/internal/pg"
)

// horizon is what the source says about work that has yet to commit.
type horizon struct {
	now       time.Time
	utcOffset int       // of the source's default time zone, in seconds
	oldest    time.Time // the start of the oldest open transaction, at the latest now
	prepared  bool      // some transaction is prepared, and its start is unknown
	warnings  []string
}

// readHorizon must be called before the snapshot is taken. Any transaction that the
// snapshot misses was then either seen here, or began after h.now. In the other
// order, one that commits in between would be neither in the snapshot nor seen here.
func readHorizon(ctx context.Context, source *pg.DB) (h horizon, err error) {
	var role string
	var privileged, tracked, replica bool
	err = source.QueryRow(ctx, `
		select now(), extract(timezone from now())::integer, least(now(), min(xact_start)),
		       quote_ident(current_user), pg_has_role('pg_read_all_stats', 'usage'),
		       count(*) filter (where state = 'disabled') = 0, pg_is_in_recovery()
		from pg_stat_activity
		where datname = current_database() and backend_type not in ('autovacuum worker', 'walsender')`).
		Scan(&h.now, &h.utcOffset, &h.oldest, &role, &privileged, &tracked, &replica)
	if err != nil {
		return h, err
	}
	const unprotected = ", so only `lookback` protects against a late commit"
	switch {
	case replica:
		h.warn("the source is a replica, which cannot see the primary's open transactions%s", unprotected)
	case !privileged:
		h.warn("the source role cannot see the open transactions of other roles%s; to mend that: grant pg_read_all_stats to %s", unprotected, role)
	case !tracked:
		h.warn("track_activities is off on the source, which hides open transactions%s", unprotected)
	}

	// This is asked second, since a transaction that is prepared moves from pg_stat_activity to here.
	err = source.QueryRow(ctx, `select exists (select from pg_prepared_xacts where database = current_database())`).Scan(&h.prepared)
	if h.prepared {
		h.warn("the source has a prepared transaction, so the window that is read again grows until there is none")
	}
	return h, err
}

func (h *horizon) warn(format string, args ...any) {
	h.warnings = append(h.warnings, fmt.Sprintf(format, args...))
}

// openSince returns a time before which no open transaction began, or nil if
// none is known. previous is the last extract's answer, which is still true.
func (h *horizon) openSince(previous *time.Time) *time.Time {
	if h.prepared {
		return previous
	}
	return &h.oldest
}
