// Package erasure keeps a table's standing erasures, and takes values that may
// not be kept out of its dead letters and recorded messages. It works in the
// caller's transaction. Whoever changes anything holds the table's lock.
package erasure

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/pg"
)

// Book is the record of one table's erasures.
type Book struct {
	cfg  *config.Table
	name string
}

// For returns the book of a table.
func For(cfg *config.Table) Book { return Book{cfg, cfg.Name.String()} }

// Version changes whenever a rule is added or deleted. It is zero while there is none.
type Version struct{ Count, Last int64 }

// Rules are the standing erasures, as they were at one Version.
type Rules struct {
	decode.Erasures
	Version Version
}

// Version returns the version that the rules have now.
func (b Book) Version(ctx context.Context, tx pgx.Tx) (v Version, err error) {
	err = tx.QueryRow(ctx, `select count(*), coalesce(max(id), 0) from orderly.erasures where table_name = $1`, b.name).Scan(&v.Count, &v.Last)
	return v, err
}

// Rules returns the standing erasures. It leaves out those on a column that the settings lack. Follow refuses
// such settings, so this worker's must be out of date, and it will not get to load anything.
func (b Book) Rules(ctx context.Context, tx pgx.Tx) (rules Rules, err error) {
	var id int64
	var column string
	var digest []byte
	var ignoresCase bool
	rules.Digests = map[string]map[[sha256.Size]byte]bool{}
	rows, _ := tx.Query(ctx, `select id, column_name, salt, digest, ignores_case from orderly.erasures where table_name = $1`, b.name)
	_, err = pgx.ForEachRow(rows, []any{&id, &column, &rules.Salt, &digest, &ignoresCase}, func() error {
		rules.IgnoresCase = rules.IgnoresCase || ignoresCase
		rules.Version.Count++
		rules.Version.Last = max(rules.Version.Last, id)
		if b.cfg.Index(column) < 0 || len(digest) != sha256.Size {
			return nil
		}
		if rules.Digests[column] == nil {
			rules.Digests[column] = map[[sha256.Size]byte]bool{}
		}
		rules.Digests[column][[sha256.Size]byte(digest)] = true
		return nil
	})
	return rules, err
}

// Add makes a rule of each value, in binary form, that has none yet. It returns
// the rules for just these values.
func (b Book) Add(ctx context.Context, tx pgx.Tx, column config.Column, values [][]byte, ignoresCase bool) (decode.Erasures, error) {
	added := decode.Erasures{Salt: []byte(rand.Text()), Digests: map[string]map[[sha256.Size]byte]bool{column.Name: {}}, IgnoresCase: ignoresCase}
	err := tx.QueryRow(ctx, `select coalesce((select salt from orderly.erasures where table_name = $1 limit 1), $2)`, b.name, added.Salt).Scan(&added.Salt)
	if err != nil {
		return added, err
	}
	digests := make([][]byte, len(values))
	for i, value := range values {
		if ignoresCase {
			value = decode.InAnyCase(value)
		}
		digest := added.Digest(column.Type.Kind, value)
		added.Digests[column.Name][digest] = true
		digests[i] = digest[:]
	}
	_, err = tx.Exec(ctx, `
		insert into orderly.erasures (table_name, column_name, salt, digest, definition, reads, ignores_case)
		select $1, $2, $3, unnest($4::bytea[]), $5, $6, $7 on conflict do nothing`,
		b.name, column.Name, added.Salt, digests, b.definitions(column.Name, added.Salt), b.reads(column.Name), ignoresCase)
	return added, err
}

// definition returns a salted digest of how a source defines a column. The text itself is not stored, as the
// SQL of a hash may have a secret in it.
func definition(source *config.Table, column string, salt []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(append(slices.Clone(salt), source.Definition(source.Columns[source.Index(column)])...)))
}

// definitions returns a column's distinct definitions in all sources, with spaces between them.
func (b Book) definitions(column string, salt []byte) string {
	var all []string
	for _, source := range b.cfg.AllSources() {
		all = append(all, definition(source, column, salt))
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(all))), " ")
}

// reads returns the keys of the headers that feed a column in any source.
func (b Book) reads(column string) []string {
	keys := []string{}
	for _, source := range b.cfg.AllSources() {
		keys = append(keys, readsOf(source.Columns[source.Index(column)])...)
	}
	return keys
}

func readsOf(column config.Column) []string {
	keys := []string{}
	for _, name := range column.Reads() {
		keys = append(keys, record.Key(name))
	}
	return keys
}

// ruledColumn is a column that has erasures, as it was when they were last followed.
type ruledColumn struct {
	Name, Definition string
	Reads            []string
	Salt             []byte
}

// Follow adapts the record to settings that have just changed. It has the rules follow renamed
// columns, refuses any change that would keep them from matching, and takes the
// fields that are no longer to be stored out of the dead letters.
// known has the sources whose files the rules were made for.
func (b Book) Follow(ctx context.Context, tx pgx.Tx, known []*config.Table) error {
	ruled, err := pg.Structs[ruledColumn](ctx, tx, `select distinct column_name, definition, reads, salt from orderly.erasures where table_name = $1 order by 1`, b.name)
	if err != nil {
		return err
	}
	for _, was := range ruled {
		if err := b.followColumn(ctx, tx, was, known); err != nil {
			return err
		}
	}
	if err := b.concealChecks(ctx, tx); err != nil {
		return err
	}
	return b.redactDeadLetters(ctx, tx)
}

func (b Book) followColumn(ctx context.Context, tx pgx.Tx, was ruledColumn, known []*config.Table) error {
	const remedy = "put it back as it was, or delete its rules from orderly.erasures and erase those values again afterwards"
	i := slices.IndexFunc(b.cfg.Columns, func(c config.Column) bool { return c.Name == was.Name || c.RenamedFrom == was.Name })
	if i < 0 {
		return b.cfg.At.Errorf("column %s has erasures, so it must go on being stored: %s", was.Name, remedy)
	}
	name := b.cfg.Columns[i].Name
	for _, source := range known {
		column := source.Columns[i]
		reads := readsOf(column)
		isDefinedAsBefore := slices.Contains(strings.Fields(was.Definition), definition(source, name, was.Salt))
		readsAsBefore := len(reads) == 0 || slices.ContainsFunc(reads, func(key string) bool { return slices.Contains(was.Reads, key) })
		if !isDefinedAsBefore || !readsAsBefore {
			return column.At.Errorf("column %s has erasures, which would no longer match if it changed: %s", name, remedy)
		}
	}
	_, err := tx.Exec(ctx, `
		update orderly.erasures set column_name = $3, reads = $4, definition = $5
		where table_name = $1 and column_name = $2 and (column_name, reads, definition) <> ($3, $4, $5)`,
		b.name, was.Name, name, b.reads(name), b.definitions(name, was.Salt))
	return err
}
