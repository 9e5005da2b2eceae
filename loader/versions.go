package loader

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
)

// Version is a stored row of an order.
type Version struct {
	Path           string
	Line           int64
	Version        *string
	Row            json.RawMessage
	Shown, Dropped bool
	Newest         bool // no row of the order has a greater version
	Gone           bool // its file has left the source
}

// Versions returns every stored row that has the key, the greatest first.
func (t *Table) Versions(ctx context.Context, tx pgx.Tx, key []string) ([]Version, error) {
	old, err := t.existing(ctx, tx)
	if err != nil || old == nil {
		return nil, err
	}
	if old.conflict(t.cfg) != "" || len(old.Types) != len(t.cfg.Columns) {
		return nil, config.Errorf("the settings of %s have changed since it was loaded: `orderly sync` applies them, or says what does", t.name)
	}
	if err := t.inZone(ctx, tx); err != nil {
		return nil, err
	}
	i := 0
	values := list(t.keyColumns(), func(c config.Column) string {
		i++
		return fmt.Sprintf("($2::text[])[%d]::%s", i, config.Type{Kind: c.Type.Kind}.SQL())
	})
	versions, err := pg.Structs[Version](ctx, tx, t.sql(`
		with stored as (
			select {declared}, true as _shown, false as _dropped from {table} where ({key}) = ({values})
			union all
			select {declared}, false, _dropped from {aside} where ({key}) = ({values}))
		select _path, _line, {version}::text, (select to_json(_row) from (select {own}) _row), _shown, _dropped,
		       rank() over (order by {version} desc nulls last) = 1,
		       exists (select from orderly.manifest where table_name = $1 and path = _path and status = 'missing')
		from stored join (select id, path from orderly.files) files (_file_id, _path) using (_file_id)
		order by rank() over (order by {version} desc nulls last), _path desc, _line desc`,
		"{values}", values, "{own}", list(t.cfg.Columns, columnName)), t.name, key)
	if pg.BadData(err) {
		return nil, config.Errorf("that is no key of %s: %s", t.name, pg.Message(err))
	}
	return versions, err
}
