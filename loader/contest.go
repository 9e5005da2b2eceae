package loader

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
)

// The contest decides who holds each key that a batch touches. Between batches,
// whoever holds a key in the table beats every row kept aside for it. So rows
// aside need a look only if they were dropped or their key has no holder, and
// an order's hundredth export costs no more than its second.
//
// Lookups are written as lateral probes. Temp tables have no statistics, and a
// join that the planner misjudges costs as much as the table is large.

// contestTables are the contest's temp tables.
const contestTables = `
	-- keys that need a verdict though no staged row has them; with an ordinal if they may have a holder
	create temp table if not exists {touched} ({key definitions}, _ordinal bigint) on commit delete rows;
	-- where to look for holders
	create temp table if not exists {probes} ({key definitions}, _month date) on commit delete rows;
	create index if not exists {probes index} on {probes} (_month);
	-- the stored rows that take part
	create temp table if not exists {rivals} (
		{key bytewise}, {version definition}, _file_id bigint, _line bigint, _digest bigint, _dropped boolean, _part integer, _tid tid
	) on commit delete rows;
	-- the rows that change sides, that tie with the winner, or (_moves is null) that a duel left undecided
	create temp table if not exists {moves} (
		_part integer, _tid tid, _moves boolean, _file_id bigint, _tied_with bigint, _key text
	) on commit delete rows;
	delete from {touched}; delete from {probes}; delete from {rivals}; delete from {moves};`

// Tie is a number of rows that differ from the winner of their key, though they
// have the same version.
type Tie struct {
	Winner, Loser string // paths, which may be the same
	Rows          int64
	Key           string // of one of them
}

// contest leaves the winners in the stage or the table, and the losers aside.
// It reports whether any rows returned from aside.
func (s *Stage) contest(ctx context.Context) (ties []Tie, returned bool, err error) {
	if err := s.noteFreshKeys(ctx); err != nil {
		return nil, false, err
	}
	if err := s.setDroppedAside(ctx); err != nil {
		return nil, false, err
	}
	var anyStrays bool
	if err := s.tx.QueryRow(ctx, s.table.sql(`select exists (select from {strays})`)).Scan(&anyStrays); err != nil {
		return nil, false, err
	}
	undecided, err := s.duel(ctx, anyStrays)
	if err != nil {
		return nil, false, fmt.Errorf("compare with the stored rows: %w", err)
	}
	if err := s.findRivals(ctx, undecided, anyStrays); err != nil {
		return nil, false, fmt.Errorf("look up keys: %w", err)
	}
	if err := s.judge(ctx, undecided); err != nil {
		return nil, false, fmt.Errorf("pick the winners: %w", err)
	}
	if returned, err = s.move(ctx); err != nil {
		return nil, false, fmt.Errorf("keep the losers aside: %w", err)
	}
	ties, err = pg.Structs[Tie](ctx, s.tx, s.table.sql(`
		select (select path from orderly.files where id = _tied_with), (select path from orderly.files where id = _file_id), count(*), min(_key)
		from {moves} where _tied_with is not null group by _tied_with, _file_id order by 1, 2`))
	return ties, returned, err
}

// setDroppedAside lets the rows that a rule dropped compete from aside.
func (s *Stage) setDroppedAside(ctx context.Context) error {
	if len(s.table.cfg.DropRows) == 0 {
		return nil
	}
	if err := s.fillOrdinals(ctx); err != nil {
		return err
	}
	return s.exec(ctx, `
		with dropped as (
			insert into {aside} ({columns}, _dropped, _ordinal)
			select {columns}, true, _ordinal from {flags} where _fate = 'dropped' and row({key}) is not null
			returning {key}, _ordinal)
		insert into {touched} select * from dropped`)
}

func (s *Stage) findRivals(ctx context.Context, undecided string, anyStrays bool) error {
	t := s.table
	var anyAside, anyDropped bool
	err := s.tx.QueryRow(ctx, t.sql(`
		select exists (select from {aside}), (select true from {aside} where _dropped order by {key} limit 1) is not null`)).
		Scan(&anyAside, &anyDropped)
	if err != nil {
		return err
	}
	months, err := s.planProbes(ctx, undecided, anyStrays)
	if err != nil {
		return err
	}
	for _, start := range months {
		keys := t.sql(`select distinct {key} from {probes} where _month = ` + literal(start.String()))
		if err := s.probe(ctx, part(start), keys, "false", "true"); err != nil {
			return err
		}
	}
	if anyDropped {
		if err := s.probe(ctx, asidePart, t.sql(`select distinct {key} from {rivals}`), "_dropped", "_dropped"); err != nil {
			return err
		}
	}
	if !anyAside {
		return nil
	}
	unheld := t.sql(`(select {key} from ({undecided}) s union all select {key} from {touched}) except select {key} from {rivals}`, "{undecided}", undecided)
	return s.probe(ctx, asidePart, unheld, "_dropped", "true")
}

// probe enters as rivals the rows of a part that have one of the keys.
func (s *Stage) probe(ctx context.Context, p part, keys, dropped, where string) error {
	return s.exec(ctx, `
		insert into {rivals}
		select found.* from ({keys}) k, lateral (
			select {key}, {version}, _file_id, _line, {digest}, `+dropped+`, `+p.String()+`, ctid
			from {part} where {same key as k} and `+where+` offset 0
		) found`, "{keys}", keys, "{part}", s.relation(p), "{digest}", s.table.rowDigest())
}

// content returns the columns in which tied rows may differ. What comes from the
// path does not count: two exports of an order are no tie for being two files.
func (t *Table) content() []config.Column {
	return slices.DeleteFunc(slices.Clone(t.stored), func(c config.Column) bool {
		return c.FromPath != nil && !slices.Contains(t.cfg.Key, c.Name)
	})
}

func (t *Table) rowDigest() string {
	return "hash_record_extended(row(" + list(t.content(), columnName) + "), 0)"
}

// judge fills the moves table. The greatest (version, path, line) leads its key.
// With one row per key it wins alone; with many, its whole file wins.
func (s *Stage) judge(ctx context.Context, undecided string) error {
	wins, digest := `row_number() over ranking = 1`, `_digest`
	if s.table.cfg.ManyRowsPerKey {
		wins, digest = `_file_id = first_value(_file_id) over ranking`, `sum(_digest) over (partition by {key}, _file_id)`
	}
	_, err := s.tx.Exec(ctx, s.table.sql(`
		insert into {moves}
		with paths as materialized (
			select id as _file_id, row_number() over (order by path) as _path
			from orderly.files where id = any ($1::bigint[] || array(select distinct _file_id from {rivals}))
		), entrants as (
			select {key}, _version, _file_id, _line, `+digest+` as _digest, _dropped, _part, _tid
			from (select * from {rivals}
			      union all
			      select {key}, {version}, _file_id, _line, {digest}, false, `+stagePart.String()+`, _tid from ({undecided}) s) entrants
		), judged as (
			select {key}, _file_id, _part, _tid,
			       (`+wins+` and not _dropped) = (_part = `+asidePart.String()+`) as _moves,
			       case when _digest <> first_value(_digest) over ranking and _version is not distinct from first_value(_version) over ranking
			            then first_value(_file_id) over ranking end as _tied_with
			from entrants left join paths using (_file_id)
			window ranking as (partition by {key} order by _version desc nulls last, _path desc nulls last, _line desc rows unbounded preceding)
		)
		select _part, _tid, _moves, _file_id, _tied_with, case when _tied_with is not null then concat_ws(', ', {key}) end
		from judged where _moves or _tied_with is not null`,
		"{undecided}", undecided, "{digest}", s.table.rowDigest()), slices.Collect(maps.Keys(s.files)))
	return err
}

// move carries out the verdicts, and reports whether any rows returned from aside.
func (s *Stage) move(ctx context.Context) (returned bool, err error) {
	parts, err := pg.Column[int32](ctx, s.tx, s.table.sql(`select distinct _part from {moves} where _moves order by 1`))
	if err != nil {
		return false, err
	}
	for _, p := range parts {
		to := "{aside}"
		if part(p) == asidePart {
			to, returned = "{stage}", true
		}
		err := s.remove(ctx, part(p), `where ctid = any (array(select _tid from {moves} where _moves and _part = $1))`,
			`insert into `+to+` ({columns}) select {columns} from gone`, p)
		if err != nil {
			return false, err
		}
	}
	return returned, nil
}
