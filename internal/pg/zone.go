package pg

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
)

// CheckZone refuses a table whose time zone the server does not know. Its zone
// files may lack old names such as Asia/Calcutta, or new ones, that Go's have.
func CheckZone(ctx context.Context, tx pgx.Tx, table *config.Table) error {
	err := WithRollback(ctx, tx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `select set_config('timezone', $1, true)`, table.Timezone.String())
		return err
	})
	if Code(err) != pgerrcode.InvalidParameterValue {
		return err
	}
	known, err := Column[string](ctx, tx, `select name from pg_timezone_names where name !~ '^(posix/|right/|localtime|posixrules)' order by name !~ '/', name`)
	if err != nil {
		return err
	}
	remedy := "update the server's zone files (on Debian and Ubuntu, old names are in the package tzdata-legacy)"
	if same := sameZones(table.Timezone, known); len(same) > 0 {
		remedy = fmt.Sprintf("set `timezone` to %s, which has the same clocks, or %s", strings.Join(same[:min(len(same), 3)], " or "), remedy)
	}
	return table.At.Errorf("PostgreSQL does not know the time zone %s of table %s: %s", table.Timezone, table.Name, remedy)
}

// sameZones returns those of the named zones whose clocks agree with zone's.
func sameZones(zone *time.Location, names []string) (same []string) {
	for _, name := range names {
		if other, err := time.LoadLocation(name); err == nil && calendar.SameClocks(zone, other) {
			same = append(same, name)
		}
	}
	return same
}
