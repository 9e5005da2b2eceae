package config

import (
	"fmt"
	"slices"
	"strings"
)

// MaxNameBytes is the length to which PostgreSQL silently cuts a name, so that two longer ones could become one.
const MaxNameBytes = 63

// ParseName reads "table" or "schema.table". Letter case is kept.
func ParseName(text string) (Name, error) {
	return parseNameIn("public", text)
}

func parseNameIn(schema, text string) (Name, error) {
	parts := strings.Split(text, ".")
	if len(parts) > 2 || slices.Contains(parts, "") {
		return Name{}, fmt.Errorf("%q is not a name such as orders or sales.orders", text)
	}
	for _, part := range parts {
		if err := checkIdentifier(part); err != nil {
			return Name{}, err
		}
	}
	if len(parts) == 2 {
		schema = parts[0]
	}
	return Name{Schema: schema, Table: parts[len(parts)-1]}, nil
}

func checkIdentifier(name string) error {
	if len(name) > MaxNameBytes {
		return fmt.Errorf("the name %q has %d bytes, and PostgreSQL allows %d", name, len(name), MaxNameBytes)
	}
	if strings.ContainsRune(name, 0) {
		return fmt.Errorf("the name %q has a NUL character", name)
	}
	return nil
}

// Select returns the named table, or every table if name is empty.
func (c *Config) Select(name string) ([]*Table, error) {
	if name == "" {
		return c.Tables, nil
	}
	wanted, err := ParseName(name)
	var known []string
	for _, table := range c.Tables {
		if err == nil && table.Name == wanted {
			return []*Table{table}, nil
		}
		known = append(known, table.Name.String())
	}
	return nil, Errorf("%s has no table %q; it has %s", c.File, name, strings.Join(known, ", "))
}

// relations records the line that declares each table and summary.
type relations map[Name]int

// declare reads the key of s as the name of a table that orderly will create.
func (r relations) declare(s setting, defaultSchema string) Name {
	name, err := parseNameIn(defaultSchema, s.name)
	if err != nil {
		s.failf("%v", err)
	}
	if name.Schema == "orderly" || name.Schema == "information_schema" || strings.HasPrefix(name.Schema, "pg_") {
		s.failf("the schema %s is reserved; choose another", name.Schema)
	}
	if first, taken := r[name]; taken {
		s.failf("%s.%s is already declared on line %d", name.Schema, name.Table, first)
	}
	r[name] = s.line
	return name
}
