package ingest

import (
	"bytes"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/words"
)

// eraseRequest is what is to be erased.
type eraseRequest struct {
	column config.Column
	texts  []string // the values as a message might quote them
	values [][]byte // in binary form

	ignoreCase, exact bool // as in EraseOptions; only for a text
}

func newEraseRequest(table *config.Table, options EraseOptions) (eraseRequest, error) {
	i := table.Index(options.Column)
	switch {
	case slices.ContainsFunc(table.Unstored, func(c config.Column) bool { return c.Name == options.Column }):
		return eraseRequest{}, config.Errorf("%s has `store: false`, so no stored row can be found by it: erase by a stored column, such as one computed from it", options.Column)
	case i < 0 && table.OnNewColumn == config.AddNewColumn:
		return eraseRequest{}, config.Errorf("the first argument is none of the declared columns of %s: to erase by an added one, declare it as text first", table.Name)
	case i < 0: // it may be a value, typed in the wrong place
		return eraseRequest{}, config.Errorf("the first argument is none of the columns of %s: give the column, and then the values", table.Name)
	case table.Columns[i].Type.Kind == config.JSONB:
		return eraseRequest{}, config.Errorf("%s is jsonb: declare a column for the field that identifies the rows, and erase by that", options.Column)
	case options.IgnoreCase && options.Exact:
		return eraseRequest{}, config.Errorf("give --ignore-case or --exact, not both")
	case len(options.Values) == 0:
		return eraseRequest{}, config.Errorf("give the values to erase")
	}
	req := eraseRequest{column: table.Columns[i], texts: slices.Clone(options.Values), exact: options.Exact}
	req.ignoreCase = options.IgnoreCase && req.column.Type.Kind == config.Text
	for n, text := range options.Values {
		value, err := decode.Value(table, req.column, text)
		if err != nil {
			return eraseRequest{}, config.Errorf("value %d, for column %s, %w", n+1, req.column.Name, err)
		}
		req.values = append(req.values, value)
		if req.column.Type.Kind == config.Text && string(value) != text {
			req.texts = append(req.texts, string(value))
		}
	}
	return req, nil
}

// spellings returns the values as the stored rows have them, given the request's own rules.
// It fails if some differ only in case, and the request does not say whether those are meant.
func (req eraseRequest) spellings(ctx context.Context, r *run, tx pgx.Tx, rules decode.Erasures) ([][]byte, error) {
	if req.column.Type.Kind != config.Text {
		return req.values, nil
	}
	fold := func(text []byte) []byte { return decode.InAnyCase(bytes.TrimSpace(text)) }
	alike := map[string]bool{}
	for _, value := range req.values {
		alike[string(fold(value))] = true
	}
	found, err := r.table.Spellings(ctx, tx, req.column, func(stored []byte) bool { return alike[string(fold(stored))] })
	if err != nil {
		return nil, err
	}
	matched := slices.DeleteFunc(slices.Clone(found), func(stored []byte) bool { return !rules.Match(&req.column, stored) })
	if others := len(found) - len(matched); others > 0 && !req.exact {
		return nil, config.Errorf("nothing was erased, as %s has %s that differ from those given only in case: add --ignore-case to erase their rows too, or --exact to leave them",
			req.column.Name, words.Count(others, "value"))
	}
	return append(matched, req.values...), nil
}
