package decode

import (
	"bytes"
	"slices"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// withNullAt returns JSON with null in the place of what a path leads to.
func withNullAt(raw []byte, path []string) []byte {
	if len(path) == 0 {
		return []byte("null")
	}
	if raw[0] != '{' && raw[0] != '[' {
		return raw
	}
	var elements [][]byte
	members := object{}
	for name, cell := range record.Members(raw) {
		member := cell.AppendJSON(nil)
		if record.Key(name) == path[0] {
			member = withNullAt(member, path[1:])
		}
		elements = append(elements, member)
		members.add(name, member)
	}
	if raw[0] == '[' {
		return slices.Concat([]byte("["), bytes.Join(elements, []byte(",")), []byte("]"))
	}
	return members.close()
}

// object is the members of a JSON object that is being written.
type object [][]byte

func (o *object) add(name string, member []byte) {
	*o = append(*o, slices.Concat(value.AppendQuoted(nil, name), []byte(":"), member))
}

func (o *object) close() []byte {
	return slices.Concat([]byte("{"), bytes.Join(*o, []byte(",")), []byte("}"))
}

func isObject(fix []byte) bool { return len(fix) > 0 && fix[0] == '{' && value.CheckJSON(fix) == nil }
