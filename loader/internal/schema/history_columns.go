package schema

import (
	"context"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/table"
)

// alignHistory makes the view and the function anew, unless they have the right names and columns. The user's views of them stay.
func alignHistory(ctx context.Context, t table.Table, s historyState) (warnings []string, err error) {
	had, err := table.Structs[table.Typed](ctx, t, "declared types", t.History)
	if err != nil {
		return nil, err
	}
	view := t.Config.HistoryView()
	visible, err := table.Structs[table.Typed](ctx, t, "declared types", view.Quoted())
	isDeclared := func(typed table.Typed, c config.Column) bool {
		return typed.Name == c.Name && typed.Type == c.Type.SQL()
	}
	if err != nil || s.AreInPlace && slices.EqualFunc(visible, t.Config.Columns, isDeclared) {
		return nil, err
	}
	err = withoutBlocking(ctx, t, func() error {
		if s.View == "" {
			if err := alterHistory(ctx, t, had); err != nil {
				return err
			}
			_, err := createHistoryView(ctx, t, nil)
			return err
		}
		old, err := moveHistoryView(ctx, t, s)
		if err != nil {
			return err
		}
		if err := renameInView(ctx, t, view); err != nil {
			return err
		}
		var lost []string
		warnings, err = withoutReaders(ctx, t, view, old.Rows, func() error {
			attached, err := attachmentsOf(ctx, t, view.Quoted())
			if err != nil {
				return err
			}
			if err := t.With(old).Exec(ctx, "drop history view"); err != nil {
				return inTheWay(err)
			}
			if err := alterHistory(ctx, t, had); err != nil {
				return err
			}
			lost, err = createHistoryView(ctx, t, attached)
			return err
		})
		warnings = append(warnings, lost...)
		return err
	})
	return warnings, err
}

// moveHistoryView gives the view and the function the names that follow from the table's, and returns them for "drop history view".
func moveHistoryView(ctx context.Context, t table.Table, s historyState) (moved table.Parts, err error) {
	view, function := t.Config.HistoryView(), t.Config.HistoryFunction()
	moved.Name = view.Quoted()
	if err := t.ExecEach(ctx, "move history view", "view", s.View, view.Schema, view.Table); err != nil || s.Function == "" {
		return moved, err
	}
	moved.Rows = function.Quoted() + "(timestamptz)"
	return moved, t.ExecEach(ctx, "move history view", "function", s.Function, function.Schema, function.Table)
}

// alterHistory gives the private table, which has the recorded columns, those of the settings.
func alterHistory(ctx context.Context, t table.Table, recorded []table.Typed) error {
	var retyped []table.Typed
	for _, old := range recorded {
		i := t.Config.Index(old.Name)
		if i < 0 {
			if err := t.With(table.Parts{Rows: t.History, Name: table.Quote(old.Name)}).Exec(ctx, "drop column"); err != nil {
				return err
			}
		} else if c := t.Config.Columns[i]; c.Type.SQL() != old.Type {
			using, err := castInHistory(ctx, t, c, old.Type)
			if err != nil {
				return err
			}
			retyped = append(retyped, table.Typed{Name: table.Quote(c.Name), Type: c.Type.SQL(), Using: using})
		}
	}
	added := slices.DeleteFunc(slices.Clone(t.Config.Columns), func(c config.Column) bool {
		return slices.ContainsFunc(recorded, func(old table.Typed) bool { return old.Name == c.Name })
	})
	err := alterRelation(ctx, t, t.History, added, retyped)
	if pg.BadData(err) {
		return t.Config.At.Errorf("the history has a value that does not fit its column's new type (%s): keep the type, or give the history up by leaving `history` out",
			pg.Message(pg.CodeAlone(err)))
	}
	return err
}

// castInHistory returns the SQL that gives a column's values its new type, or fails.
func castInHistory(ctx context.Context, t table.Table, c config.Column, was string) (string, error) {
	name := table.Quote(c.Name)
	switch toInteger := c.Type.Kind == config.Integer || c.Type.Kind == config.Bigint; {
	case was == string(config.Text):
		return convert(ctx, t, c, t.History)
	case strings.HasPrefix(was, string(config.Numeric)) && toInteger:
		name = "trim_scale(" + name + ")"
	}
	return name + "::text::" + c.Type.SQL(), nil
}

// renameInView gives its columns the names that they have by now in the private table, so that the user's views follow.
func renameInView(ctx context.Context, t table.Table, view config.Name) error {
	layout, err := recorded(ctx, t)
	if err != nil {
		return err
	}
	visible, err := table.Column[string](ctx, t, "columns", view.Quoted())
	for _, c := range t.Config.Columns {
		formerly := layout.Formerly[c.Name]
		if err != nil || len(formerly) == 0 || slices.Contains(visible, c.Name) {
			continue
		}
		if old := formerly[len(formerly)-1]; slices.Contains(visible, old) {
			err = t.With(table.Parts{Rows: view.Quoted(), Name: table.Quote(old), NewName: table.Quote(c.Name)}).Exec(ctx, "rename column")
		}
	}
	return err
}
