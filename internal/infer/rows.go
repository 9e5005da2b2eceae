package infer

import "context"

// settleRows tries the draft on the samples, and works out from their rows which of them belong in the table.
func (p *plan) settleRows(ctx context.Context, fields []*field, samples []*sample) (Rehearsal, error) {
	r := p.findRoles(fields, p.names)
	if p.table.Day == "" {
		return Rehearsal{}, p.guessKeyUntried(r, fields)
	}
	rehearsal, runs, err := p.rehearse(ctx, samples, r)
	if err != nil {
		return rehearsal, err
	}
	s := p.surveyOf(r, runs)
	shops := p.settleShops(s)
	p.settleFileOrder(s)
	p.sortExports(s)
	id, err := p.chooseKey(s, shops)
	if err != nil {
		return rehearsal, err
	}
	p.settleVersion(s, id)
	p.settleDeletes(fields)
	p.settleReplaces(s, id)
	p.settleTimeOrder(s, id)
	if p.shopColumn != "" { // the first rows should show it
		rehearsal, _, err = p.rehearse(ctx, samples, r)
	}
	rehearsal.Overlaps = s.recurrencesOf(id).all > 0
	return rehearsal, err
}

// guessKeyUntried is for a draft without a day, whose rows cannot be read and so not compared.
func (p *plan) guessKeyUntried(r roles, fields []*field) error {
	if len(p.table.Key) > 0 {
		p.doubt("without a `day` the rows could not be tried, so the key may have repeats")
		return p.checkKeyFilled(fields)
	}
	if len(r.order) > 0 && !r.isGuess {
		p.table.Key = []string{p.table.Columns[r.order[0]].Name}
		p.decide("key", "if it identifies a row, which could not be tried without a day; or [], if every row counts")
	}
	if len(p.table.Key) > 0 && r.version >= 0 {
		p.table.Version = p.table.Columns[r.version].Name
	}
	return nil
}
