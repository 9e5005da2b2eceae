package erasure

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/sql"
)

var eraseDeadLetters = sql.Statement("erase_letters")

// content is one version of a file.
type content struct{ Path, ETag string }

const ofContent = `table_name = $1 and path = $2 and etag = $3`

// deadLetters are those of one content: their records and their fixes, by line.
type deadLetters struct {
	content
	records map[int64][]byte
	fixes   map[int64]decode.Repair
}

// eachWithDeadLetters visits the dead letters of each content that has any.
func (b Book) eachWithDeadLetters(ctx context.Context, tx pgx.Tx, visit func(deadLetters) error) error {
	contents, err := pg.Structs[content](ctx, tx, `select distinct path, etag from orderly.bad_rows where table_name = $1 order by 1, 2`, b.name)
	if err != nil {
		return err
	}
	for _, c := range contents {
		l := deadLetters{c, map[int64][]byte{}, map[int64]decode.Repair{}}
		var line int64
		var record, fix []byte
		rows, _ := tx.Query(ctx, `select line, record, fix from orderly.bad_rows where `+ofContent, b.name, c.Path, c.ETag)
		_, err := pgx.ForEachRow(rows, []any{&line, &record, &fix}, func() error {
			l.records[line] = record
			if fix != nil {
				l.fixes[line] = decode.Repair{Fix: fix}
			}
			return nil
		})
		if err == nil {
			err = visit(l)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// blankRagged deletes the records of the dead letters that have too many or too few fields. In a table that
// has become private, there is no telling which of their fields may be kept.
func (b Book) blankRagged(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `update orderly.bad_rows set record = null where table_name = $1 and reasons && $2 and record is not null`,
		b.name, []string{"field_count", decode.ArrayShape})
	return err
}

// redactDeadLetters takes the unstored columns out of the dead letters. Reading the files again would not
// reach those of missing files, nor those that have a repair.
func (b Book) redactDeadLetters(ctx context.Context, tx pgx.Tx) error {
	if len(b.cfg.Unstored) > 0 {
		if err := b.blankRagged(ctx, tx); err != nil {
			return err
		}
	}
	unstored := []string{}
	for _, c := range b.cfg.Unstored {
		unstored = append(unstored, c.Name)
	}
	return b.eachWithDeadLetters(ctx, tx, func(l deadLetters) error {
		redactor := decode.NewRedactor(b.cfg.SourceOf(l.Path))
		var lines []int64
		var records [][]byte
		for line, record := range l.records {
			lines, records = append(lines, line), append(records, redactor.Redact(record))
		}
		_, err := tx.Exec(ctx, `
			update orderly.bad_rows r
			set record = case when 'field_count' <> all (reasons) then redacted end, -- else any field may have been shifted into another
			    details = case when reasons && $6 then reasons else details end
			from unnest($4::bigint[], $5::jsonb[]) l (line, redacted)
			where `+ofContent+` and r.line = l.line and (record <> redacted or reasons && $6)`,
			b.name, l.Path, l.ETag, lines, records, unstored)
		return err
	})
}

// deadLettersMayHide reports whether a dead letter may be of an erased row, although its record does not show
// that.
func deadLettersMayHide(source *config.Table, rules decode.Erasures) bool {
	for name := range rules.Digests {
		if c := source.Columns[source.Index(name)]; c.SQL != "" || c.FillDown {
			return true
		}
	}
	return source.ManyRowsPerKey
}

// eraseDeadLetters erases the dead letters of one content that match the rules, as sent or as fixed, and
// reports whether any did. erasedLines has the lines whose stored rows were erased.
func (b Book) eraseDeadLetters(ctx context.Context, tx pgx.Tx, l deadLetters, file decode.File, erasedLines []int64) (bool, error) {
	asSent, err := decode.ErasedDeadLetters(b.cfg, file, l.records)
	if err != nil {
		return false, err
	}
	file.Repairs = l.fixes
	asFixed, err := decode.ErasedDeadLetters(b.cfg, file, l.records)
	if err != nil {
		return false, err
	}
	for _, line := range erasedLines {
		_, hasDeadLetter := l.records[line]
		if _, matched := asFixed[line]; hasDeadLetter && !matched { // it was erased with its order, or by a value that the record lacks
			asSent[line], asFixed[line] = decode.ErasedDeadLetter{}, decode.ErasedDeadLetter{}
		}
	}
	if len(asSent)+len(asFixed) == 0 {
		return false, nil
	}
	for line, deadLetter := range asFixed {
		if deadLetter.Fix == nil {
			continue
		}
		// The other elements of its record still need their part of the fix.
		_, err := tx.Exec(ctx, `update orderly.bad_rows set record = null, details = reasons, fix = $5 where `+ofContent+` and line = $4`,
			b.name, l.Path, l.ETag, line, deadLetter.Fix)
		if err != nil {
			return false, err
		}
		delete(asSent, line)
		delete(asFixed, line)
	}
	var remaining []string
	source := b.cfg.SourceOf(l.Path)
	for _, c := range source.Columns {
		if decode.SurvivesErasure(source, c.Name) && file.Erasures.Digests[c.Name] == nil {
			remaining = append(remaining, c.Name)
			remaining = append(remaining, c.Reads()...)
		}
	}
	_, err = tx.Exec(ctx, eraseDeadLetters, b.name, l.Path, l.ETag, slices.Collect(maps.Keys(asSent)), slices.Collect(maps.Keys(asFixed)), remaining)
	return true, err
}
