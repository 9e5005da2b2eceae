package draft

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
)

const keywordValue = `\s*=\s*('(?:\\.|[^'\\])*'|(?:\\.|[^\s'\\])+)`

var (
	variable    = regexp.MustCompile(`^\$\{[A-Za-z_]\w*\}$`)
	environment = regexp.MustCompile(`^[A-Za-z]\w*$`)

	// An @ after the host suggests a password that was not percent-encoded, and so has no clear end.
	soundURL      = regexp.MustCompile(`^postgres(ql)?://([^/?#]*@)?[^@/?#]*(/[^@?]*)?(\?([\w%]+=[^&]*&?)*)?$`)
	unclearURL    = regexp.MustCompile(`://[^@/?#]*:[^@/?#]*[/?#].*@`)
	gaps          = regexp.MustCompile(`([?&])&+`)
	soundKeywords = regexp.MustCompile(`^\s*(\w+` + keywordValue + `(\s+|$))+$`)

	// Each has what to keep in its first group, and the password in its second.
	inUser    = regexp.MustCompile(`^([a-z]+://[^:/?#]*):([^/?#]*)@`)
	inQuery   = regexp.MustCompile(`(?i)([?&])(?:ssl)?password=([^&]*)`)
	inKeyword = regexp.MustCompile(`(?i)(^|\s)(?:ssl)?password` + keywordValue)
)

// withoutPassword spells --database for a file that may be committed, and says how
// sync will get a password that was in it. No message quotes the value.
func withoutPassword(database string) (setting, advice string, err error) {
	if database == "" || database == config.Embedded || variable.MatchString(database) {
		return database, "", nil
	}
	setting, isSound := stripPasswords(database)
	if !isSound || setting == "" {
		return "", "", config.Errorf("--database must be a postgres:// URL with any @ / ? or # in its values percent-encoded, a keyword=value connection string, `embedded` or '${NAME}'")
	}
	if setting == strings.TrimSpace(database) { // it had no password
		return setting, "", nil
	}
	if name := variableWith(database); name != "" {
		return "${" + name + "}", "`database` has a password, so the file takes it from the environment variable " + name + ", which must be set for sync too", nil
	}
	return setting, "the password in --database was not written; give it to sync in PGPASSWORD or ~/.pgpass, or set `database: ${DATABASE_URL}`", nil
}

// stripPasswords takes them out of a URL or a keyword=value string. If that
// is not sound, a part of a password may be left, so the result must not be written.
func stripPasswords(database string) (stripped string, isSound bool) {
	scheme, _, hasScheme := strings.Cut(database, "://")
	if !hasScheme || strings.Contains(scheme, "=") {
		return strings.TrimSpace(strip(inKeyword, database, "")), soundKeywords.MatchString(database)
	}
	stripped = strip(inQuery, database, "$1")
	if stripped != database {
		stripped = strings.TrimRight(gaps.ReplaceAllString(stripped, "$1"), "?&")
	}
	isSound = soundURL.MatchString(stripped) && !unclearURL.MatchString(stripped)
	return strip(inUser, stripped, "$1@"), isSound
}

// strip takes out each password, unless it is a variable for sync to expand.
func strip(password *regexp.Regexp, text, kept string) string {
	return password.ReplaceAllStringFunc(text, func(found string) string {
		if variable.MatchString(strings.Trim(password.FindStringSubmatch(found)[2], "'")) {
			return found
		}
		return password.ReplaceAllString(found, kept)
	})
}

// variableWith names an environment variable that has this value, as one does after --database "$DATABASE_URL".
func variableWith(value string) string {
	for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
		if name, has, _ := strings.Cut(entry, "="); has == value && environment.MatchString(name) {
			return name
		}
	}
	return ""
}
