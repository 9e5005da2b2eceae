package parquet

import (
	"errors"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

var errHugeValue = errors.New(record.TooLong)

// node is a part of a Parquet schema. It puts nested values together again, as
// JSON, from the repetition and definition levels of its leaves.
type node struct {
	column   *parquet.Column
	children []*node
	leaves   []*leaf
	shape    shape
}

type shape uint8

const (
	scalar  shape = iota
	object        // a member for each child
	wrapper       // just its only child: the layers of a list
	mapping       // a member for each repetition of its only child
	entry         // the key and value of a mapping
)

func newNode(column *parquet.Column, depth int) (*node, error) {
	n := &node{column: column, shape: object}
	name := strings.Join(column.Path(), ".")
	switch {
	case depth > value.MaxDepth:
		return nil, record.ErrorAt(0, "a column is nested deeper than the limit of %d", value.MaxDepth)
	case column.Leaf():
		n.shape = scalar
		n.leaves = []*leaf{{name: name, column: column}}
		return n, nil
	case len(column.Columns()) == 0:
		return nil, corrupt(0, name, errors.New("a group has no columns"))
	}
	for _, c := range column.Columns() {
		child, err := newNode(c, depth+1)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, child)
		n.leaves = append(n.leaves, child.leaves...)
	}
	n.detectListOrMap()
	return n, nil
}

// detectListOrMap spots lists and maps, in their older layouts too.
func (n *node) detectListOrMap() {
	logical := n.column.Type().LogicalType()
	inner := n.children[0]
	if logical == nil || len(n.children) != 1 || !inner.column.Repeated() {
		return
	}
	switch logical.Value.(type) {
	case *format.ListType:
		n.shape = wrapper
		// By Parquet's rules for backward compatibility, a repeated group of such a name is itself the element.
		name := inner.column.Name()
		isElement := name == "array" || strings.HasSuffix(name, "_tuple")
		if !isElement && len(inner.children) == 1 && inner.shape == object {
			inner.shape = wrapper
		}
	case *format.MapType:
		if len(inner.children) == 2 {
			n.shape, inner.shape = mapping, entry
		}
	}
}

// appendJSON consumes the node's next value, which may be null or a list.
func (n *node) appendJSON(dst []byte) ([]byte, error) {
	first, err := n.leaves[0].peek()
	if err != nil {
		return nil, err
	}
	absent := first.DefinitionLevel() < n.column.MaxDefinitionLevel()
	brackets := "[]"
	if n.shape == entry {
		brackets = "{}"
	}
	switch {
	case absent && n.column.Repeated():
		return append(dst, brackets...), n.skip()
	case absent:
		return append(dst, "null"...), n.skip()
	case !n.column.Repeated():
		return n.appendOne(dst)
	}
	for separator := brackets[0]; ; separator = ',' {
		if dst, err = n.appendOne(append(dst, separator)); err != nil {
			return nil, err
		}
		if len(dst) > record.MaxBytes {
			return nil, errHugeValue
		}
		next, err := n.leaves[0].peek()
		if err != nil && !errors.Is(err, errNoValue) {
			return nil, err
		}
		repeats := err == nil && next.RepetitionLevel() >= n.column.MaxRepetitionLevel()
		if !repeats {
			return append(dst, brackets[1]), nil
		}
	}
}

// skip consumes the placeholder that every leaf has for an absent node.
func (n *node) skip() error {
	for _, l := range n.leaves {
		if err := l.take(&value.Cell{}); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) appendOne(dst []byte) (_ []byte, err error) {
	switch n.shape {
	case scalar:
		var cell value.Cell
		if err = n.leaves[0].take(&cell); err == nil && cell.Kind == value.Unreadable {
			err = errors.New(string(cell.Bytes) + " cannot be read")
		}
		if len(dst)+len(cell.Bytes) > record.MaxBytes {
			return nil, errHugeValue
		}
		return cell.AppendJSON(dst), err
	case wrapper, mapping:
		return n.children[0].appendJSON(dst)
	case entry:
		key, err := n.children[0].appendJSON(nil)
		if err != nil {
			return nil, err
		}
		if len(key) > record.MaxBytes { // each map within a key doubles its escapes
			return nil, errHugeValue
		}
		if key[0] != '"' {
			key = value.AppendQuoted(nil, string(key))
		}
		return n.children[1].appendJSON(append(append(dst, key...), ':'))
	default:
		return n.appendObject(dst)
	}
}

func (n *node) appendObject(dst []byte) (_ []byte, err error) {
	separator := byte('{')
	for _, child := range n.children {
		dst = append(value.AppendQuoted(append(dst, separator), child.column.Name()), ':')
		if dst, err = child.appendJSON(dst); err != nil {
			return nil, err
		}
		separator = ','
	}
	return append(dst, '}'), nil
}
