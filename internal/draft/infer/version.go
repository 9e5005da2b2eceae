package infer

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/orderly/orderly/internal/config"
)

var (
	// ownUpdate says when the row itself changed, unlike customer_updated_at.
	ownUpdate = regexp.MustCompile(`^((order|row|record|last|date|time|system)_?)*(update|modif|change)[a-z]*(_(at|on|date|time|timestamp|ts|utc|gmt))*$|^(更新|修改)`)
	counter   = regexp.MustCompile(`^((order|row|record)_)?(version|revision|rev|lsn)(_(no|number))?$`)
	operation = regexp.MustCompile(`^(op|operation|change_type|cdc_operation)$`)
	// deletions gives a change feed's word for a delete by its other words.
	deletions = map[string]string{
		"I": "D", "U": "D", "D": "D", "c": "d", "r": "d", "u": "d", "d": "d",
		"insert": "delete", "update": "delete", "delete": "delete", "INSERT": "DELETE", "UPDATE": "DELETE", "DELETE": "DELETE",
	}
)

// findVersion returns the position of the column that says which row is newer, or -1.
func (p *plan) findVersion(fields []*field) int {
	var counters, own, others []int
	for i, f := range fields {
		c := p.table.Columns[i]
		switch {
		case f.values == 0:
		case c.Type.Kind == config.Bigint && counter.MatchString(c.Name):
			counters = append(counters, i)
		case c.Type.IsTime() && ownUpdate.MatchString(c.Name):
			own = append(own, i)
		case c.Type.IsTime() && f.meaning.isUpdate:
			others = append(others, i)
		}
	}
	switch {
	case len(own) > 1:
		p.decide("version", fmt.Sprintf("or %s: the one that grows with every change of a row", p.table.Columns[own[1]].Name))
	case len(own) == 0 && len(counters) == 0 && len(others) > 0:
		p.decide("version", "if it grows with every change of a row; else delete this line, and the later export wins")
	}
	return firstPosition(slices.Concat(own, counters, others))
}

func (p *plan) settleVersion(s *survey, id identity) {
	if len(p.table.Key) == 0 || s.version < 0 {
		return
	}
	p.table.Version = p.table.Columns[s.version].Name
	if s.recurrencesOf(id).lostVersions > 0 {
		p.decide("version", "if a changed order that comes again without one is older; else delete this line, and the later export wins")
	}
}

// settleDeletes hides the orders that a change feed deletes.
func (p *plan) settleDeletes(fields []*field) {
	if len(p.table.Key) == 0 {
		return
	}
	for i, f := range fields {
		name := p.table.Columns[i].Name
		if !operation.MatchString(name) || f.values == 0 || f.has(notOperation) {
			continue
		}
		literal := "'" + f.deletion + "'"
		p.table.DropRows = []config.Rule{{Name: "deleted", SQL: name + " = " + literal}}
		p.doubt("%s is taken to say what happened to a row, so %s leaves the table with %s", name, p.aRow(), literal)
		return
	}
}
