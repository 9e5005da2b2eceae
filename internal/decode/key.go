package decode

import (
	"bytes"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/value"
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

// KeySpaces are the characters that are stripped from a text key.
const KeySpaces = "\t\n\v\f\r \u0085\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000"

// RespellKey takes a text key that was stored as the file at path wrote it, and returns
// the spelling that it would get now. One that would be blank, or cannot be stored, stays as it is.
func RespellKey(c *config.Column, path string, stored []byte) []byte {
	text := stored
	if c.FromPath != nil {
		if written, corrected, found := findInPath(c, path); found && written == string(stored) {
			text = []byte(corrected)
		}
	}
	text = value.SpellKey(text)
	if len(text) == 0 || bytes.IndexByte(text, 0) >= 0 {
		return stored
	}
	return text
}

func (c *column) isTextKey() bool { return c.isKey && c.Type.Kind == config.Text }

// spellComputedKey strips the text key that `sql` has just given a row, as one from a file would be stripped.
func (d *decoder) spellComputedKey(row *Row, i int) {
	spelled := value.SpellKey(row.Field(i))
	if row.isWrittenCopy || bytes.Equal(spelled, row.Field(i)) {
		return
	}
	if d.eraser != nil {
		row.writtenCopy()
	}
	row.replace(i, textField(spelled))
}
