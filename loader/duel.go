package loader

import (
	"context"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
)

// Most rows of a rolling export meet exactly one rival: the same order from the
// export before. Probing for each and ranking them all costs more than writing
// them. So when a batch is large for the months that it may touch, one join
// with those months settles every such duel, and leaves only the other rows to
// the full contest.

// duelRatio is how many stored rows it is worth scanning for each staged one.
const duelRatio = 20

// duel enters the verdicts that it can reach in the moves table. It returns a
// query for the staged rows that are still undecided, with their ctid as _tid.
func (s *Stage) duel(ctx context.Context, anyStrays bool) (undecided string, err error) {
	t := s.table
	undecided = t.sql(`select *, ctid as _tid from {stage}`)
	months, worthwhile, err := s.duelMonths(ctx, anyStrays)
	if err != nil || !worthwhile {
		return undecided, err
	}

	holders := t.sql(`select {columns}, 0 as _part, ctid as _tid from {stage} where false`)
	for _, start := range months {
		holders += t.sql(` union all select {columns}, `+part(start).String()+`, ctid from {part}`, "{part}", s.relation(part(start)))
	}
	of := func(side string, columns []config.Column) string {
		return "row(" + list(columns, func(c config.Column) string { return side + "." + columnName(c) }) + ")"
	}
	newer, sameVersion := "false", "true"
	if t.cfg.Version != "" {
		version := quote(t.cfg.Version) + collation(t.column(t.cfg.Version))
		newer = "coalesce(s." + version + " > h." + version + ", s." + version + " is not null)"
		sameVersion = "s." + version + " is not distinct from h." + version
	}
	err = s.exec(ctx, `
		insert into {moves}
		with paths as materialized (
			select id as _id, path as _path from orderly.files
			where id = any (array(select distinct _file_id from (select _file_id from {stage} union all select _file_id from ({holders}) h) files))
		), crowded as (
			select {key}, true as _crowded
			from (select {key} from {stage} union all select {key} from {touched} where _ordinal is not null) arrivals
			group by {key} having count(*) > 1
		), duels as (
			select s.ctid as _tid, s._file_id, h._part as _holder_part, h._tid as _holder_tid, h._file_id as _holder_file,
			       case when _crowded then true
			            when h._tid is null then exists (select from {aside} a where {key of a} = {key of s} offset 0)
			            else false end as _undecided,
			       case when {same version} then (sp._path, s._line) > (coalesce(hp._path, ''), h._line) else {newer} end as _wins,
			       case when h._tid is not null and {same version} and {content of s} is distinct from {content of h}
			            then concat_ws(', ', {key}) end as _tie
			from {stage} s
			left join ({holders}) h using ({key})
			left join crowded using ({key})
			left join paths sp on sp._id = s._file_id
			left join paths hp on hp._id = h._file_id
			offset 0
		)
		select case when _wins and not _undecided then _holder_part else `+stagePart.String()+` end,
		       case when _wins and not _undecided then _holder_tid else _tid end,
		       case when not _undecided then true end,
		       case when _wins then _holder_file else _file_id end,
		       case when _tie is null or _undecided then null when _wins then _file_id else _holder_file end,
		       _tie
		from duels where _undecided or _holder_tid is not null`,
		"{holders}", holders, "{newer}", newer, "{same version}", sameVersion,
		"{key of a}", of("a", t.keyColumns()), "{key of s}", of("s", t.keyColumns()),
		"{content of s}", of("s", t.content()), "{content of h}", of("h", t.content()))
	return undecided + t.sql(` where ctid = any (array(select _tid from {moves} where _moves is null))`), err
}

// duelMonths returns the months that may hold any of the batch's keys, and
// whether they are few enough rows to scan.
func (s *Stage) duelMonths(ctx context.Context, anyStrays bool) (months []calendar.Day, worthwhile bool, err error) {
	if s.table.cfg.ManyRowsPerKey {
		return nil, false, nil
	}
	keys, staged := noKeys, int64(0)
	for _, file := range s.files {
		for _, day := range file.days {
			if day.rows > day.fresh {
				keys, staged = keys.union(day.keys), staged+day.rows-day.fresh
			}
		}
	}
	for start, m := range sorted(s.months) {
		if anyStrays || keys.overlaps(m.span()) {
			months = append(months, start)
		}
	}
	var stored int64
	err = s.tx.QueryRow(ctx, `
		select coalesce(sum(rows), 0) from orderly.days
		where table_name = $1 and date_trunc('month', day::timestamp)::date = any ($2)`, s.table.name, months).Scan(&stored)
	for day, flow := range s.flows {
		if slices.Contains(months, day.Month()) {
			stored += flow.In - flow.Out
		}
	}
	return months, staged > 0 && stored <= duelRatio*staged && len(months) <= maxMonths, err
}
