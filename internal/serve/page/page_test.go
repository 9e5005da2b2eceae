package page

import (
	"strings"
	"testing"
)

func TestSettingsAreCodeAndBackticksInDataAreText(t *testing.T) {
	for message, want := range map[string]string{
		"set `nulls`, or (`footer`)":            "set <code>nulls</code>, or (<code>footer</code>)",
		"`escape: \"x\"` reads it":              "<code>escape: &#34;x&#34;</code> reads it",
		"\"a `b` c\" is no number; see `nulls`": "&#34;a `b` c&#34; is no number; see <code>nulls</code>",
		"a`b`c.csv has one ` left":              "a`b`c.csv has one ` left",
		"`<b>`":                                 "<code>&lt;b&gt;</code>",
	} {
		var got strings.Builder
		if err := document.ExecuteTemplate(&got, "message", message); err != nil || got.String() != want {
			t.Errorf("%s\n got %s (%v)\nwant %s", message, &got, err, want)
		}
	}
}
