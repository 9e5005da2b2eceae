package schema

import (
	"context"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/table"
)

type view struct{ Name, Drop, Create string }

// withoutViews drops the views that read a table, calls change, and creates
// them again. It fails if one of them no longer compiles.
func withoutViews(ctx context.Context, t table.Table, name config.Name, change func() error) (warnings []string, err error) {
	return withoutReaders(ctx, t, name, "", change)
}

// withoutReaders is withoutViews, and also covers the views that call a function.
func withoutReaders(ctx context.Context, t table.Table, name config.Name, function string, change func() error) (warnings []string, err error) {
	views, err := pg.Structs[view](ctx, t.Tx, viewsQuery, name.Quoted(), function)
	if err != nil {
		return nil, err
	}
	attached := make([][]attachment, len(views))
	for i, v := range slices.Backward(views) {
		if attached[i], err = attachmentsOf(ctx, t, v.Name); err != nil {
			return nil, err
		}
		if _, err := t.Tx.Exec(ctx, v.Drop); err != nil {
			return nil, inTheWay(err)
		}
	}
	if err := change(); err != nil {
		return nil, err
	}
	for i, v := range views {
		if _, err := t.Tx.Exec(ctx, v.Create); pg.Transient(err) {
			return nil, err
		} else if err != nil {
			return nil, config.Errorf("view %s does not fit the new %s (%s): change or drop the view first", v.Name, name, pg.Message(err))
		}
		lost, err := reattach(ctx, t, v.Name, attached[i])
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, lost...)
	}
	return warnings, nil
}
