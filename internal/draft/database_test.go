package draft

import (
	"strings"
	"testing"
)

func TestNoPasswordIsWrittenOrShown(t *testing.T) {
	t.Setenv("SHOP_DATABASE", "postgres://ann:sesame@db/shop")
	const refused = "an error"
	for database, want := range map[string]string{
		"embedded":                              "embedded",
		"${DATABASE_URL}":                       "${DATABASE_URL}",
		"postgres://ann@db:5432/shop":           "postgres://ann@db:5432/shop",
		"postgres:///shop?host=/run/postgresql": "postgres:///shop?host=/run/postgresql",
		"postgres://ann:${PASSWORD}@db/shop":    "postgres://ann:${PASSWORD}@db/shop",
		"postgres://ann:sesame@db/shop":         "${SHOP_DATABASE}",
		"postgresql://ann:sesame@a:1,b:2/shop":  "postgresql://ann@a:1,b:2/shop",
		"postgres://ann:op@n:sesame@[::1]/shop": "postgres://ann@[::1]/shop",
		"postgres://a@corp:sesame@db/shop":      "postgres://a@corp@db/shop",
		"postgres://db:1/shop?password=s@sesame&sslpassword=sesame&sslmode=require": "postgres://db:1/shop?sslmode=require",
		"postgres://db/shop?user=ann&password=sesame":                               "postgres://db/shop?user=ann",
		`host=db password = 'open \' sesame' user=ann`:                              "host=db user=ann",
		"password=sesame://x host=db":                                               "host=db",
		"host=db password=open sesame":                                              refused,
		"postgres://ann:12/sesame@db/shop":                                          refused,
		"postgres://ann:12?x=sesame@db/shop":                                        refused,
		"postgres://ann:open#sesame@db/shop":                                        refused,
		"postgres://db/shop?password=open&sesame":                                   refused,
		"mysql://ann:sesame@db/shop":                                                refused,
		"ann:sesame@db/shop":                                                        refused,
	} {
		got, advice, err := withoutPassword(database)
		if err != nil {
			got, advice = refused, err.Error()
		}
		if got != want || strings.Contains(advice, "sesame") || (advice != "") != strings.Contains(database, "sesame") {
			t.Errorf("%s: got %s, with %q; want %s", database, got, advice, want)
		}
	}
}
