package infer

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/value"
)

// giveUpAfter is by how many the misfits of a type must outnumber its fits
// before it is no longer tried.
const giveUpAfter = 10

// typeTrial tests the values of one field against one type.
type typeTrial struct {
	encoder       value.Encoder
	buf           []byte
	fits, misfits int
	firstMisfit   string
	ambiguous     bool          // some value can be read in two ways, as 1,500 or 03/04/2026 can
	yearIsOpen    bool          // in some file, the year could be first or last
	open          string        // the first ambiguous value
	spellings     []config.Read // what each file settled
}

func newTypeTrial(kind config.Kind) typeTrial {
	column := config.Column{Type: config.Type{Kind: kind}}
	return typeTrial{encoder: value.NewEncoder(&config.Table{Timezone: time.UTC}, &column)}
}

func (t *typeTrial) try(cell *value.Cell, line int64) bool {
	if t.gaveUp() {
		return false
	}
	var err error
	if t.buf, err = t.encoder.Append(t.buf[:0], cell); err != nil {
		ambiguity, ok := errors.AsType[*value.AmbiguityError](err)
		if !ok || ambiguity.Mixed {
			t.refuse(cell, line)
			return false
		}
		t.ambiguous = true
		if t.open == "" {
			t.open = cell.String()
		}
	}
	t.fits++
	return true
}

func (t *typeTrial) refuse(cell *value.Cell, line int64) {
	t.misfits++
	if t.firstMisfit == "" {
		t.firstMisfit = fmt.Sprintf("line %d has %.40q", line, cell.String())
	}
}

func (t *typeTrial) gaveUp() bool  { return t.misfits > t.fits+giveUpAfter }
func (t *typeTrial) allFit() bool  { return t.fits > 0 && t.misfits == 0 }
func (t *typeTrial) mostFit() bool { return t.fits > t.misfits }

// absorb adds the outcome for one file to that for all.
func (t *typeTrial) absorb(file *typeTrial, path string) {
	t.fits += file.fits
	t.misfits += file.misfits
	file.encoder.Conclude()
	t.yearIsOpen = t.yearIsOpen || file.encoder.YearIsOpen()
	t.ambiguous = t.ambiguous || file.ambiguous && !file.encoder.Settled()
	t.open = cmp.Or(t.open, file.open)
	t.spellings = append(t.spellings, file.encoder.Inferred())
	if t.firstMisfit == "" && file.firstMisfit != "" {
		t.firstMisfit = path + ", " + file.firstMisfit
	}
}
