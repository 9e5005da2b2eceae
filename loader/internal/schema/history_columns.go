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
	inView, err := table.Structs[table.Typed](ctx, t, "declared types", t.Config.HistoryView().Quoted())
	if err != nil {
		return nil, err
	}
	isDeclared := func(typed table.Typed, c config.Column) bool {
		return typed.Name == c.Name && typed.Type == c.Type.SQL()
	}
	if s.AreInPlace && slices.EqualFunc(inView, t.Config.Columns, isDeclared) {
		return nil, nil
	}
	err = withoutBlocking(ctx, t, func() (err error) {
		if s.View != "" {
			warnings, err = replaceHistoryView(ctx, t, s, had)
			return err
		}
		if err := alterHistory(ctx, t, had); err != nil {
			return err
		}
		_, err = createHistoryView(ctx, t, nil)
		return err
	})
	return warnings, err
}

// replaceHistoryView drops the view and the function, alters the private table that had those columns, and creates both again.
func replaceHistoryView(ctx context.Context, t table.Table, s historyState, had []table.Typed) (warnings []string, err error) {
	view := t.Config.HistoryView()
	old, err := moveHistoryView(ctx, t, s)
	if err != nil {
		return nil, err
	}
	if err := renameInView(ctx, t, view); err != nil {
		return nil, err
	}
	var lost []string
	function := old.Rows
	warnings, err = withoutReaders(ctx, t, view, function, func() error {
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
	return append(warnings, lost...), err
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
	toInteger := c.Type.Kind == config.Integer || c.Type.Kind == config.Bigint
	switch {
	case was == string(config.Text):
		return convert(ctx, t, c, t.History)
	case strings.HasPrefix(was, string(config.Numeric)) && toInteger:
		name = "trim_scale(" + name + ")"
	}
	return name + "::text::" + c.Type.SQL(), nil
}

// renameInView gives the view's columns the names that they have by now in the private table, so that the user's views follow.
func renameInView(ctx context.Context, t table.Table, view config.Name) error {
	layout, err := recorded(ctx, t)
	if err != nil {
		return err
	}
	inView, err := table.Column[string](ctx, t, "columns", view.Quoted())
	if err != nil {
		return err
	}
	for _, c := range t.Config.Columns {
		formerly := layout.Formerly[c.Name]
		if len(formerly) == 0 || slices.Contains(inView, c.Name) {
			continue
		}
		if old := formerly[len(formerly)-1]; slices.Contains(inView, old) {
			if err := renameColumn(ctx, t, view.Quoted(), old, c.Name); err != nil {
				return err
			}
		}
	}
	return nil
}
