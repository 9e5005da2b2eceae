package loader

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/table"
)

// Linked returns each group of the tables that deferrable foreign keys join, in the order given.
func Linked(ctx context.Context, tx pgx.Tx, tables []*config.Table) (groups [][]*config.Table, err error) {
	names := make([]string, len(tables))
	groupOf := make([]int, len(tables)) // each table starts in a group of its own
	for i, cfg := range tables {
		names[i] = cfg.Name.Quoted()
		groupOf[i] = i
	}
	links, err := table.Structs[struct{ From, To int }](ctx, table.New(tx, tables[0], tables[0].Name), "deferrable links", names)
	for _, link := range links {
		joining, joined := groupOf[link.From], groupOf[link.To]
		for i := range groupOf {
			if groupOf[i] == joining {
				groupOf[i] = joined
			}
		}
	}
	groups = make([][]*config.Table, len(tables))
	for i, cfg := range tables {
		groups[groupOf[i]] = append(groups[groupOf[i]], cfg)
	}
	return slices.DeleteFunc(groups, func(group []*config.Table) bool { return len(group) < 2 }), err
}
