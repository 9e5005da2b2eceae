package loader

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/table"
)

// Moved is a reading of a file that gets another path, as its source has another name or none.
type Moved struct {
	ID       int64  `json:"id"`
	Path     string `json:"path"`
	Delivery string `json:"delivery"`
	Mount    string `json:"mount"`
	OldPath  string `json:"-"`
	OldMount string `json:"-"`
}

// Remount has the table's records follow the files. Unless it is about to be rebuilt, it fails if
// they would then replace other files than before. The caller holds the table's lock.
func (t *Table) Remount(ctx context.Context, tx pgx.Tx, moved []Moved, rebuilds bool) error {
	format, layout, err := t.recorded(ctx, tx)
	if err != nil || format == 0 {
		return err
	}
	was, readings := layout.Readings(), layout.Readings()
	maps.DeleteFunc(readings, func(mount string, _ table.Reading) bool {
		return !t.cfg.AnySource(func(source *config.Table) bool { return source.Mount == mount })
	})
	type mounts struct{ from, into string }
	routes := map[mounts]string{} // each with one of the paths that take it
	for _, m := range moved {
		routes[mounts{m.OldMount, m.Mount}] = m.OldPath
	}
	targets := map[string]int{} // into how many mounts the files of each have gone
	for route, path := range routes {
		from := was[route.from]
		into, isMerge := readings[route.into]
		targets[route.from]++
		splitsSource := targets[route.from] > 1 && from.Replaces != ""
		eitherReplaces := from.Replaces != "" || into.Replaces != ""
		joinsOthers := isMerge && (eitherReplaces || from.Each != into.Each)
		if !rebuilds && (splitsSource || joinsOthers) {
			return t.cfg.At.Errorf("%s would be in a source with other files than before, which changes what `replaces` or `each` makes of its rows: "+
				"run `orderly reingest --rebuild` to build the table anew from its files", path)
		}
		readings[route.into] = from
	}
	named := t.named(tx)
	if err := named.Exec(ctx, "record layout", named.Name, layout.WithReadings(readings)); err != nil {
		return err
	}
	return named.Exec(ctx, "move memberships", named.Name, append([]Moved{}, moved...))
}

// CheckPathValues fails if a from_path column would have another value in a stored row, only because its file has moved.
// The caller holds the table's lock, and has upgraded it.
func (t *Table) CheckPathValues(ctx context.Context, tx pgx.Tx, moved []Moved) error {
	_, layout, err := t.recorded(ctx, tx)
	if err != nil {
		return err
	}
	for i, c := range t.cfg.Columns {
		differing := t.pathValuesThatDiffer(moved, i)
		if len(differing) == 0 || !table.CanStore(c.Type.String(), layout.Types[c.Name]) {
			continue
		}
		var changed string
		named := t.named(tx).With(table.Parts{Name: table.Quote(c.Name), Type: c.Type.SQL()})
		err := named.Query(ctx, "values from paths", func(f table.Fields) {
			if now, differs := differing[string(f[0])]; differs && !bytes.Equal(now, f[1]) {
				changed = max(changed, string(f[0]))
			}
		})
		if err != nil {
			return err
		}
		if changed != "" {
			return c.At.Errorf("the path %s would give column %s another value than its rows have: change its `from_path`, "+
				"or set that under the source's `columns`, where it sees the path without the source's name", changed, c.Name)
		}
	}
	return nil
}

// pathValuesThatDiffer returns, by its path, the value that each file gives a column, unless its old path would give the same.
func (t *Table) pathValuesThatDiffer(moved []Moved, column int) map[string][]byte {
	values := map[string][]byte{}
	for _, m := range moved {
		source := *t.cfg.SourceOf(m.Path)
		c := source.Columns[column]
		if c.FromPath == nil {
			continue
		}
		now := decode.PathFields(&source, m.Path, []string{c.Name})[column]
		if c.PathWithin != "" {
			source.Columns = slices.Clone(source.Columns)
			source.Columns[column].PathWithin = m.OldMount
		}
		if !bytes.Equal(now, decode.PathFields(&source, m.OldPath, []string{c.Name})[column]) {
			values[m.Path] = now
		}
	}
	return values
}
