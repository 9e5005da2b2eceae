package config

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestVariablesExpandOnceAndOnlyInValues(t *testing.T) {
	const awkward = "a\"b\nlisten: [x] # ${N}"
	t.Setenv("TOKEN", awkward)
	t.Setenv("N", "7")
	t.Setenv("ON", "true")
	config := mustLoad(t, withTable("checks:", "  ${N}: id <> ${N} and '$${N}' <> '$N' # ${ORDERLY_TEST_UNSET}")+`
retry:
  attempts: ${N}
  base: ${N}s
serve:
  token: ${TOKEN}
  minio_listen: ${ON}
`)
	equal(t, Serve{Listen: "127.0.0.1:8080", Token: awkward, MinIOListen: true}, config.Serve)
	equal(t, 7, config.Retry.Attempts)
	equal(t, "7s", config.Retry.Base.String())
	equal(t, []Rule{{Name: "${N}", SQL: "id <> 7 and '${N}' <> '$N'", Written: "id <> ${N} and '$${N}' <> '$N'", At: Position{Line: 11}}}, config.Tables[0].Checks)
}

func TestDefaultStandsInForAVariableThatIsUnsetOrEmpty(t *testing.T) {
	t.Setenv("EMPTY", "")
	t.Setenv("SET", "7")
	config := mustLoad(t, withTable("checks:", "  c: id <> ${ORDERLY_TEST_UNSET:-12345} and '$${A:-b}' <> ''")+`
retry: {attempts: "${SET:-1}", base: "${EMPTY:-3s}"}
serve: {listen: "${ORDERLY_TEST_UNSET:-127.0.0.1:81}", token: "${ORDERLY_TEST_UNSET:-}"}
`)
	equal(t, Retry{Attempts: 7, Base: 3 * time.Second, Cap: time.Minute}, config.Retry)
	equal(t, Serve{Listen: "127.0.0.1:81"}, config.Serve)
	table := config.Tables[0]
	equal(t, "id <> 12345 and '${A:-b}' <> ''", table.Checks[0].SQL)
	equal(t, "id <> ${ORDERLY_TEST_UNSET} and '$${A:-b}' <> ''", table.Checks[0].ForMessage())
	equal(t, "not ${ORDERLY_TEST_UNSET}", table.Conceal("not 12345"))

	_, err := load(t, withTable(`timezone: "${ORDERLY_TEST_UNSET:-hunter2}"`))
	wantError(t, err, 10, `not "${ORDERLY_TEST_UNSET}"`)
}

func TestEmptyVariableIsNoTokenAndNoSource(t *testing.T) {
	t.Setenv("EMPTY", "")
	_, err := load(t, withTop(`serve: {listen: "0.0.0.0:80", token: "${EMPTY}"}`))
	wantError(t, err, 10, "token is required")
	_, err = load(t, replacing("source: in", "source: ${EMPTY}"))
	wantError(t, err, 4, "is empty")
}

func TestErrorsNeverShowAnExpandedValue(t *testing.T) {
	t.Setenv("SECRET", "x://hunter2([")
	everything, err := os.ReadFile("testdata/everything.yaml")
	if err != nil {
		t.Fatal(err)
	}
	text := string(everything)
	value := regexp.MustCompile(`: ("[^"]*"|'[^']*'|[^\s{\[][^,}\n]*)`)
	refused := 0
	for _, at := range value.FindAllStringSubmatchIndex(text, -1) {
		if _, err := load(t, text[:at[2]]+`"${SECRET}"`+text[at[3]:]); err != nil {
			refused++
			if strings.Contains(err.Error(), "hunter2") {
				t.Errorf("leaked: %v", err)
			}
		}
	}
	if refused < 30 {
		t.Errorf("only %d settings refused the value", refused)
	}
}

func TestErrorsNeverShowAWrittenSecret(t *testing.T) {
	for _, text := range []string{
		replacing("embedded", "mysql://u:hunter2@db/orders"),
		replacing("source: in", "source: s3://u:hunter2@b/in"),
		replacing("source: in", "source: https://u:hunter2@b/in"),
		withTop("serve: {token:hunter2}"),
		withTop("serve: {token: a,hunter2}"),
		withTop("serve: {token: *hunter2}"),
	} {
		if _, err := load(t, text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want an error without the secret", err)
		}
	}
}
