package decode

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/orderly/orderly/internal/config"
)

func TestRedactTakesOutEveryFieldThatAnUnstoredColumnMayRead(t *testing.T) {
	table := &config.Table{Unstored: []config.Column{{Name: "email"}, {Name: "a", From: []string{"Buyer.Phone", "items.note", "cards.0"}}}}
	table.Columns = []config.Column{{Name: "id"}, {Name: "buyer"}, {Name: "items"}, {Name: "cards"}, {Name: "b", From: []string{"email"}}}
	for record, want := range map[string]string{
		`{"id": 1.50, "E-Mail": "x", "email[2]": "x", "buyer_phone": "x"}`: `{"id":1.50}`,
		`{"buyer": {"phone": "x", "city": "B\u00e4rn"}}`:                   `{"buyer":{"city":"Bärn"}}`,
		`{"buyer": "{\"phone\": \"x\"}"}`:                                  `{"buyer":null}`,
		`{"items": [{"note": "x", "qty": 2}, 3], "cards": ["x", "y"]}`:     `{"items":[{"qty":2},3],"cards":[null,"y"]}`,
	} {
		if got := string(NewRedactor(table).Redact([]byte(record))); got != want {
			t.Errorf("%s: got %s, want %s", record, got, want)
		}
	}
}

func TestRedactKeepsOnlyWhatStoredColumnsRead(t *testing.T) {
	table := &config.Table{Columns: []config.Column{{Name: "order_id"}, {Name: "a", From: []string{"buyer.city", "items.sku", "tags.0"}}}}
	table.Read.Each = "items"
	for record, want := range map[string]string{
		`{"Order ID": 1, "card": "4111", "[9]": "4111"}`:            `{"Order ID":1}`,
		`{"buyer": {"city": "Bern", "card": {"city": "4111"}}}`:     `{"buyer":{"city":"Bern"}}`,
		`{"buyer": "{\"card\": \"4111\"}", "buyer.city": "Bern"}`:   `{"buyer.city":"Bern"}`,
		`{"items": [{"sku": "a", "card": "4111"}, {"card": "41"}]}`: `{"items":[{"sku":"a"},{}]}`,
		`{"items": "none"}`: `{"items":"none"}`,
	} {
		if got := string(NewRedactor(table).Redact([]byte(record))); got != want {
			t.Errorf("%s: got %s, want %s", record, got, want)
		}
	}
}

// Were a digest to change, the erased rows would come back.
func TestDigestsOfErasedValuesNeverChange(t *testing.T) {
	rules := Erasures{Salt: []byte("salt")}
	for _, c := range []struct {
		kind        config.Kind
		text, bytes string
	}{
		{config.Text, "ann", "ann"},
		{config.Bigint, "258", "\x00\x00\x00\x00\x00\x00\x01\x02"},
		{config.Date, "2000-01-03", "\x00\x00\x00\x02"},
		{config.Numeric, "1.0", "\x00\x01\x00\x00\x00\x00\x00\x00\x00\x01"},
		{config.Numeric, "1.00", "\x00\x01\x00\x00\x00\x00\x00\x00\x00\x01"},
	} {
		field, err := Value(&config.Table{}, config.Column{Type: config.Type{Kind: c.kind}}, c.text)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := fmt.Sprintf("%x", rules.Digest(c.kind, field)), fmt.Sprintf("%x", sha256.Sum256([]byte("salt"+c.bytes))); got != want {
			t.Errorf("%s %s: got %s, want %s", c.kind, c.text, got, want)
		}
	}
}
