package schema

import (
	"context"

	"github.com/orderly/orderly/loader/internal/access"
	"github.com/orderly/orderly/loader/internal/history"
	"github.com/orderly/orderly/loader/internal/table"
)

// historyState is what the database has of a table's history.
type historyState struct {
	IsRecorded      bool
	View, Function  string // ours, by their present names; empty if they are missing
	AreInPlace      bool   // both are there, and have the names that the settings ask for
	ViewIsTaken     bool
	FunctionIsTaken bool
}

// findHistory returns what there is of the history. It fails if the settings ask for one, and something of the
// user's has the name of its view or its function.
func findHistory(ctx context.Context, t table.Table) (s historyState, err error) {
	view, function := t.Config.HistoryView(), t.Config.HistoryFunction()
	err = t.Row(ctx, "find history", t.History, view.Quoted(), function.Schema, function.Table).
		Scan(&s.IsRecorded, &s.View, &s.Function, &s.AreInPlace, &s.ViewIsTaken, &s.FunctionIsTaken)
	const taken = "`history` needs the name %s for its %s, and orderly did not create what has that: rename or drop it"
	switch {
	case err != nil || t.Config.History == 0:
	case s.ViewIsTaken:
		err = t.Config.At.Errorf(taken, view, "view")
	case s.FunctionIsTaken:
		err = t.Config.At.Errorf(taken, function, "function")
	}
	return s, err
}

// HistoryAlterations says what DefineHistory would do, if that is worth knowing.
func HistoryAlterations(ctx context.Context, t table.Table) ([]string, error) {
	switch s, err := findHistory(ctx, t); {
	case err != nil || s.IsRecorded == (t.Config.History > 0):
		return nil, err
	case s.IsRecorded:
		return []string{"drop the history"}, nil
	}
	return []string{"start the history"}, nil
}

// DefineHistory starts or drops the table's history, or gives it the columns that the table has by now. isNew says that the table was made anew.
func DefineHistory(ctx context.Context, t table.Table, isNew bool) (warnings []string, err error) {
	s, err := findHistory(ctx, t)
	if err != nil || t.Config.History == 0 && !s.IsRecorded {
		return nil, err
	}
	t, err = table.Open(ctx, t.Tx, t.Config, false)
	if err != nil || t.Hidden {
		return nil, err
	}
	t.Records = true
	if err := history.Begin(ctx, t); err != nil {
		return nil, err
	}
	switch {
	case t.Config.History == 0:
		return []string{"the history was dropped, as `history` is no longer set"}, dropHistory(ctx, t, s)
	case !s.IsRecorded:
		return nil, startHistory(ctx, t)
	}
	warnings, err = alignHistory(ctx, t, s)
	if err != nil || !isNew {
		return warnings, err
	}
	return warnings, continueHistory(ctx, t)
}

// continueHistory carries the history on for a table that was made anew, and may have another key, day or rows.
func continueHistory(ctx context.Context, t table.Table) error {
	if err := t.ExecEach(ctx, "drop indexes", t.History); err != nil {
		return err
	}
	if err := t.Exec(ctx, "date history"); err != nil {
		return err
	}
	if err := history.Reconcile(ctx, t, nil); err != nil {
		return err
	}
	return t.Exec(ctx, "index history")
}

func startHistory(ctx context.Context, t table.Table) error {
	if err := t.Exec(ctx, "create history"); err != nil {
		return err
	}
	if err := access.Private(ctx, t, t.History); err != nil {
		return err
	}
	if err := history.Open(ctx, t, t.Table); err != nil {
		return err
	}
	if err := t.Exec(ctx, "index history"); err != nil {
		return err
	}
	if _, err := createHistoryView(ctx, t, nil); err != nil {
		return err
	}
	return t.Exec(ctx, "start history", t.Name, true)
}

func dropHistory(ctx context.Context, t table.Table, s historyState) error {
	return withoutBlocking(ctx, t, func() error {
		if err := t.With(table.Parts{Rows: s.Function, Name: s.View}).Exec(ctx, "drop history view"); err != nil {
			return inTheWay(err)
		}
		if err := t.On(t.History).Exec(ctx, "drop table"); err != nil {
			return inTheWay(err)
		}
		return t.Exec(ctx, "start history", t.Name, false)
	})
}

// createHistoryView creates the view and the function. The view gets the attachments of the one before it. If
// those are nil, it is no more open than the table.
func createHistoryView(ctx context.Context, t table.Table, attached []attachment) (warnings []string, err error) {
	var id string
	if err := t.Row(ctx, "table id", t.Name).Scan(&id); err != nil {
		return nil, err
	}
	view, function := t.Config.HistoryView().Quoted(), t.Config.HistoryFunction().Quoted()
	parts := table.Parts{Name: view, NewName: function, From: table.Literal(t.Name), To: table.Literal(id)}
	if err := t.With(parts).Exec(ctx, "create history view"); err != nil {
		return nil, err
	}
	if attached == nil {
		err = access.Derived(ctx, t, view)
	} else {
		warnings, err = reattach(ctx, t, view, attached)
	}
	if err != nil {
		return nil, err
	}
	return warnings, t.ExecEach(ctx, "give function to the owner", function+"(timestamptz)", view)
}
