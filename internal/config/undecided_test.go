package config_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/config"
)

func TestUndecidedLinesAreAllNamedWithTheirChoices(t *testing.T) {
	const draft = `database: embedded
tables:
  orders:
    source: exports
    columns: {id: bigint, placed: date, decide later: text}
    day: placed
    decide key: [id]  # or [], if every row counts
    read:
      decide date_order: dmy  # or mdy
`
	_, err := config.Parse("orderly.yaml", []byte(draft))
	const want = "orderly.yaml: line 7: decide key: [id]  # or [], if every row counts\n" +
		"orderly.yaml: line 9: decide date_order: dmy  # or mdy\n"
	if !errors.As(err, new(*config.Error)) || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}

	decided := strings.NewReplacer("decide key", "key", "decide date_order", "date_order").Replace(draft)
	parsed, err := config.Parse("orderly.yaml", []byte(decided))
	if err != nil {
		t.Fatal(err)
	}
	if table := parsed.Tables[0]; len(table.Key) != 1 || table.Read.DateOrder != "dmy" {
		t.Errorf("got the key %v and the order %q", table.Key, table.Read.DateOrder)
	}
}
