package config

import (
	"testing"
	"time"
)

func TestDurationsMayHaveDays(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "90s": 90 * time.Second, "3d": 72 * time.Hour, "1.5d": 36 * time.Hour, "1d30m": 24*time.Hour + 30*time.Minute,
	} {
		if got, err := ParseDuration(text); err != nil || got != want {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "3", "d", "-1h", "1d-1h", "1h1d", "3 days", "200000d"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	}
}

func TestTypesHaveOneSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"TEXT": "text", "numeric": "numeric", "numeric(5)": "numeric(5,0)", "Numeric( 38, 18 )": "numeric(38,18)", "double precision": "double",
	} {
		if got, err := ParseType(text); err != nil || got.String() != want {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "numeric(0,0)", "numeric(1001,2)", "numeric(5,-1)", "text(5)"} {
		if got, err := ParseType(text); err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	}
}

func TestSelectResolvesTheSchema(t *testing.T) {
	config := mustLoad(t, withTop("  eu.orders: "+secondTable+"}"))
	for name, want := range map[string][]*Table{
		"": config.Tables, "orders": config.Tables[:1], "public.orders": config.Tables[:1], "eu.orders": config.Tables[1:],
	} {
		got, err := config.Select(name)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, want, got)
	}
	_, err := config.Select("Orders")
	wantError(t, err, 0, "it has orders, eu.orders")
}

func TestGlobsCrossFoldersOnlyWithTwoStars(t *testing.T) {
	table := &Table{Match: []string{"*.tbl", "**/*.csv"}, Exclude: []string{"old/**"}}
	for path, want := range map[string][2]bool{
		"a.tbl": {true, false}, "x/a.tbl": {false, false}, "a.csv": {true, false}, "old/x/a.csv": {true, true}, "older/a.csv": {true, false},
	} {
		if got := [2]bool{table.Matches(path), table.Excludes(path)}; got != want {
			t.Errorf("%s: matches and excludes are %v, want %v", path, got, want)
		}
	}
	equal(t, false, (&Table{}).Matches("a.csv"))
}
