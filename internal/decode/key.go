package decode

import (
	"bytes"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode/value"
)

// SpellKey returns the values that a person typed for the columns of the key, as they are stored.
func SpellKey(table *config.Table, typed []string) []string {
	key := make([]string, len(typed))
	for i, text := range typed {
		key[i] = text
		if table.Columns[table.Index(table.Key[i])].Type.Kind == config.Text {
			key[i] = string(value.SpellKey([]byte(text)))
		}
	}
	return key
}

func (c *column) isTextKey() bool { return c.isKey && c.Type.Kind == config.Text }

// spellComputedKey is for a row that has just been given a text key by its `sql`.
func (d *decoder) spellComputedKey(row *Row, i int) {
	spelled := value.SpellKey(row.Field(i))
	if row.isTwin || bytes.Equal(spelled, row.Field(i)) {
		return
	}
	if d.eraser != nil {
		row.twin()
	}
	row.replace(i, textField(spelled))
}
