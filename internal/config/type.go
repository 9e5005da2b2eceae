package config

import "fmt"

// Kind is a column type without its modifiers.
type Kind string

// The column types, spelled as in the configuration file.
const (
	Text        Kind = "text"
	Boolean     Kind = "boolean"
	Integer     Kind = "integer"
	Bigint      Kind = "bigint"
	Numeric     Kind = "numeric"
	Double      Kind = "double"
	Date        Kind = "date"
	Timestamp   Kind = "timestamp"
	Timestamptz Kind = "timestamptz"
	UUID        Kind = "uuid"
	JSONB       Kind = "jsonb"
)

// Type is a column's type. Precision is zero except for numeric(p,s).
type Type struct {
	Kind             Kind
	Precision, Scale int
}

// String spells the type as the configuration file does.
func (t Type) String() string {
	if t.Precision > 0 {
		return fmt.Sprintf("%s(%d,%d)", t.Kind, t.Precision, t.Scale)
	}
	return string(t.Kind)
}

// SQL spells the type as PostgreSQL does.
func (t Type) SQL() string {
	if t.Kind == Double {
		return "double precision"
	}
	return t.String()
}

// MarshalText is String.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }
