package infer

import "context"

// settleRows tries the draft on the samples, and works out from their rows which of them belong in the table.
func (p *plan) settleRows(ctx context.Context, fields []*field, samples []*sample) (Rehearsal, error) {
	r := p.findRoles(fields)
	rehearsal, runs, err := p.rehearse(ctx, samples, r)
	if err != nil {
		return rehearsal, err
	}
	s := p.surveyOf(r, runs)
	if p.pathsDateExports(s) {
		p.dropDayFromPath()
		return p.settleRows(ctx, fields, samples)
	}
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
	if p.shopColumn != "" { // the column is new, and the first rows should show it
		rehearsal, _, err = p.rehearse(ctx, samples, r)
	}
	rehearsal.Overlaps = s.recurrencesOf(id).all > 0
	return rehearsal, err
}
