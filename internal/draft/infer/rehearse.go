package infer

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/hold"
)

var errEnough = errors.New("enough rows")

// rehearse loads the samples, without a database, by the draft with every line to decide taken as it stands.
func (p *plan) rehearse(ctx context.Context, samples []*sample, r roles) (result Rehearsal, runs map[string]fileRun, err error) {
	table, err := p.parsed()
	if err != nil {
		return result, nil, err
	}
	runs = map[string]fileRun{}
	for _, s := range samples {
		run, err := rehearseFile(ctx, table, s, r)
		if rejection, ok := errors.AsType[*decode.Rejection](err); ok {
			p.doubt("sync will reject %v", rejection)
			result.Rejected++
			continue
		} else if err != nil {
			return result, nil, err
		}
		leavesOutLines := p.table.Read.Footer != nil || p.table.Read.SkipMatching != nil
		if leavesOutLines && run.good+run.bad < s.rows {
			p.doubt("`footer` and `skip_matching` are not set after all, since they would leave out orders of %s", s.file.Path)
			p.table.Read.Footer = nil
			p.table.Read.Totals = nil
			p.table.Read.SkipMatching = nil
			p.maxBadRows = 0
			return p.rehearse(ctx, samples, r)
		}
		runs[s.file.Path] = run
		p.noteBadRows(run)
		if len(run.doubts) > 0 {
			p.noteHeld(s.file.Path, run.doubts)
			result.Held++
			continue
		}
		result.Files++
		result.Rows += run.good
		result.BadRows += run.bad
		if len(result.First) == 0 {
			result.First = run.first
		}
	}
	for _, c := range table.Columns {
		result.Columns = append(result.Columns, Column{c.Name, c.Type.String()})
	}
	return result, runs, nil
}

// noteBadRows raises the suggested `max_bad_rows` to what a file needs. Only the first such file is a doubt.
func (p *plan) noteBadRows(run fileRun) {
	if run.bad > 0 && p.maxBadRows == 0 {
		p.doubt("sync will reject %v; mend the row, or let the rest load with `max_bad_rows`", run.firstFault)
	}
	p.maxBadRows = max(p.maxBadRows, run.bad)
}

// noteHeld leaves it to the user to answer what sync would hold a file for.
func (p *plan) noteHeld(path string, doubts []hold.Doubt) {
	for _, doubt := range doubts {
		if slices.Contains(p.table.Accept, doubt.Kind) {
			continue
		}
		p.table.Accept = append(p.table.Accept, doubt.Kind)
		p.doubt("sync would hold %s: %s", path, doubt.Evidence)
		p.decide("accept", fmt.Sprintf("to load files like %s all the same; or delete this line and, %s", path, cmp.Or(doubt.Answer, "for each, mend the file")))
	}
}

// parsed reads the draft back as sync would. It leaves out the user's database, whose variables may not be set yet.
func (p *plan) parsed() (*config.Table, error) {
	embedded := *p
	embedded.flags.Database = ""
	cfg, err := config.Parse("the draft", embedded.render(true).Bytes())
	if err != nil {
		return nil, err
	}
	return cfg.Tables[0], nil
}

// fileRun is how the rehearsal of one file went.
type fileRun struct {
	good, bad  int
	firstFault error
	first      []Row
	rows       []*sampledRow // the good ones
	whole      bool          // it was read to its end
	doubts     []hold.Doubt
}

func rehearseFile(ctx context.Context, table *config.Table, s *sample, r roles) (run fileRun, err error) {
	file := s.file
	file.Compute = func(c config.Column, rows int, inputs [][]byte) ([]byte, map[int]error, error) {
		return coalesce(table, c, rows, inputs), nil, nil
	}
	report, err := decode.Read(ctx, table, file, func(row *decode.Row) error {
		if err := checkKeyOf(table, file.Path, row); err != nil {
			return err
		}
		if len(row.Faults) == 0 {
			run.rows = append(run.rows, r.sampleRow(table, row))
			run.good++
			if run.good <= firstRows {
				run.first = append(run.first, newRow(table, file.Path, row))
			}
		} else {
			run.bad++
			if run.firstFault == nil {
				fault := row.Faults[0]
				run.firstFault = &decode.Rejection{Path: file.Path, Line: row.Line, Column: fault.Column, Reason: fault.Message}
			}
		}
		if s.cut && run.good+run.bad >= s.rows {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	run.whole = !s.cut
	run.doubts = report.Doubts
	return run, err
}

// coalesce stands in for the database in the only `sql` that a draft has, which dayFromSeveral writes.
// Each input, like the result, is one column's values as binary COPY has them: a length of four bytes, -1 for null, and the bytes.
func coalesce(table *config.Table, c config.Column, rows int, inputs [][]byte) (values []byte) {
	const null = "\xff\xff\xff\xff"
	rest := map[string][]byte{}
	for i, input := range table.Inputs(c) {
		rest[input.Name] = inputs[i]
	}
	names := strings.Split(strings.TrimSuffix(strings.TrimPrefix(c.SQL, "coalesce("), ")"), ", ")
	for range rows {
		chosen := []byte(null)
		for _, name := range slices.Backward(names) {
			size := len(null) + max(0, int(int32(binary.BigEndian.Uint32(rest[name]))))
			if size > len(null) {
				chosen = rest[name][:size]
			}
			rest[name] = rest[name][size:]
		}
		values = append(values, chosen...)
	}
	return values
}
