package main

import (
	"context"
	"fmt"
)

// notingDiskCost is load, but the first time it also notes what kept-aside rows take.
func (b *bench) notingDiskCost(load func(context.Context, database) (usage, error)) func(context.Context, database) (usage, error) {
	noted := false
	return func(ctx context.Context, db database) (usage, error) {
		used, err := load(ctx, db)
		if err != nil || noted {
			return used, err
		}
		noted = true
		return used, b.noteDiskCost(ctx, db)
	}
}

// noteDiskCost measures the table again once compacted, since the load has just left dead rows in it.
func (b *bench) noteDiskCost(ctx context.Context, db database) error {
	asideTable, err := queryValue[string](ctx, db.url(), `
		select oid::regclass::text from pg_class
		where relnamespace = 'orderly'::regnamespace and relkind in ('r', 'p') and relname ~ '^orders_aside_'`)
	if err != nil {
		return fmt.Errorf("find the kept-aside rows: %w", err)
	}
	aside, err := diskCost(ctx, db, asideTable)
	if err != nil {
		return err
	}
	table, err := diskCost(ctx, db, "orders")
	if err != nil {
		return err
	}
	if err := execute(ctx, db.url(), "vacuum full orders"); err != nil {
		return err
	}
	compacted, err := diskCost(ctx, db, "orders")
	b.notes = append(b.notes, fmt.Sprintf(
		"On disk after the nightly export, with indexes: kept aside, %s; the table, %s, or after `VACUUM FULL` %s.", aside, table, compacted))
	return err
}

func diskCost(ctx context.Context, db database, table string) (string, error) {
	return queryValue[string](ctx, db.url(), fmt.Sprintf(`
		select format('%%s rows at %%s bytes each', rows, round(bytes / nullif(rows, 0)))
		from (select count(*) as rows from %[1]s) counted,
			(select sum(pg_total_relation_size(relid)) as bytes
			 from (select relid from pg_partition_tree('%[1]s') union select '%[1]s'::regclass) parts) sized`, table))
}
