package avro

import (
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/avro"
	"github.com/twmb/avro/atype"

	"github.com/orderly/orderly/internal/format/logical"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// schemaCost is about the most memory that parsing takes for a byte of a schema.
const schemaCost = 128

type avroKind uint8

const (
	avroNull avroKind = iota
	avroBoolean
	avroInt
	avroLong
	avroFloat
	avroDouble
	avroBytes // strings too
	avroFixed
	avroEnum
	avroRecord
	avroArray
	avroMap
	avroUnion
)

var avroKinds = map[string]avroKind{
	atype.Null: avroNull, atype.Boolean: avroBoolean, atype.Int: avroInt, atype.Long: avroLong, atype.Float: avroFloat,
	atype.Double: avroDouble, atype.Bytes: avroBytes, atype.String: avroBytes, atype.Fixed: avroFixed, atype.Enum: avroEnum,
	atype.Record: avroRecord, atype.Error: avroRecord, atype.Array: avroArray, atype.Map: avroMap, atype.Union: avroUnion,
}

// avroType is a part of a schema. A recursive one leads back to itself.
type avroType struct {
	kind     avroKind
	convert  logical.Converter // of a scalar
	size     int64             // of a fixed
	symbols  [][]byte          // of an enum
	fields   []avroField       // of a record
	element  *avroType         // of an array or a map
	branches []*avroType       // of a union
}

func (t *avroType) isScalar() bool { return t.kind < avroRecord }

// nests reports whether a value of the type may be a record, an array or a map.
func (t *avroType) nests() bool {
	if t.kind == avroUnion {
		return slices.ContainsFunc(t.branches, (*avroType).nests)
	}
	return !t.isScalar()
}

type avroField struct {
	*avroType
	name   string
	member []byte // its quoted name and a colon, as it starts in JSON
}

// avroDefault finds the defaults of fields. They play no part in reading a file by
// its own schema, and older writers leave invalid ones, which the library refuses.
var avroDefault = regexp.MustCompile(`"default"\s*:`)

// fieldsOf returns the columns of a file with that schema.
func fieldsOf(schema []byte) ([]avroField, error) {
	anyName := avro.WithLaxNames(func(string) error { return nil })
	parsed, err := avro.Parse(avroDefault.ReplaceAllString(string(schema), `"unused default":`), anyName)
	if err != nil {
		return nil, record.ErrorAt(0, "the Avro file's schema is corrupt or not valid: %v", err)
	}
	root := parsed.Root()
	t, err := avroNames{}.compile(root, "")
	switch {
	case err != nil:
		return nil, err
	case t.kind != avroRecord:
		return nil, record.ErrorAt(0, "the Avro file holds values of type %s, not records with named fields", root.Type)
	case len(t.fields) > record.MaxColumns:
		return nil, record.ErrorAt(0, record.TooWide)
	}
	return t.fields, nil
}

// avroNames has the types that have been defined so far, by their full names.
type avroNames map[string]*avroType

func (names avroNames) compile(n *avro.SchemaNode, namespace string) (_ *avroType, err error) {
	kind, ok := avroKinds[n.Type]
	if !ok {
		return names.find(n.Type, namespace)
	}
	t := &avroType{kind: kind, size: int64(n.Size)}
	if kind == avroRecord || kind == avroEnum || kind == avroFixed {
		name := avroFullName(n.Name, n.Namespace)
		names[name] = t
		namespace = name[:max(strings.LastIndexByte(name, '.'), 0)] // for the types within this one
	}
	switch kind {
	case avroEnum:
		for _, symbol := range n.Symbols {
			t.symbols = append(t.symbols, []byte(symbol))
		}
	case avroRecord:
		t.fields = make([]avroField, len(n.Fields))
		for i := 0; i < len(n.Fields) && err == nil; i++ {
			name := n.Fields[i].Name
			t.fields[i] = avroField{name: name, member: append(value.AppendQuoted(nil, name), ':')}
			t.fields[i].avroType, err = names.compile(&n.Fields[i].Type, namespace)
		}
	case avroArray:
		t.element, err = names.compile(n.Items, namespace)
	case avroMap:
		t.element, err = names.compile(n.Values, namespace)
	case avroUnion:
		t.branches = make([]*avroType, len(n.Branches))
		for i := 0; i < len(n.Branches) && err == nil; i++ {
			t.branches[i], err = names.compile(&n.Branches[i], namespace)
		}
	default:
		t.convert = avroConverter(n, kind)
	}
	return t, err
}

func (names avroNames) find(name, namespace string) (*avroType, error) {
	for _, full := range []string{avroFullName(name, namespace), avroFullName(name, "")} {
		if t := names[full]; t != nil {
			return t, nil
		}
	}
	return nil, record.ErrorAt(0, "the Avro file's schema uses the type %.80q before it defines it", name)
}

func avroFullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}
