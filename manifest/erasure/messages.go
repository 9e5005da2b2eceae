package erasure

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
)

// gone takes the place of a whole message, as that may tell more of the same row.
const gone = "(this message was erased)"

// BlankMessages blanks the recorded messages that mention one of the values, as they were typed.
func (b Book) BlankMessages(ctx context.Context, tx pgx.Tx, values []string) error {
	messages, err := pg.Column[string](ctx, tx, `
		select unnest(warnings) from orderly.runs where table_name = $1
		union select error from orderly.runs where table_name = $1 and error is not null
		union select error from orderly.manifest where table_name = $1 and error is not null
		union select unnest(details) from orderly.bad_rows where table_name = $1
		union select unnest(headers) from orderly.settings where table_name = $1
		union select jsonb_array_elements_text(value) from orderly.settings, jsonb_each(new_headers) where table_name = $1`, b.name)
	if err != nil {
		return err
	}
	spellings := spellingsOf(values)
	messages = slices.DeleteFunc(messages, func(message string) bool { return !spellings.in(strings.ToLower(message)) })
	if len(messages) == 0 {
		return nil
	}
	blanked := func(list string) string {
		return `array(select case when m = any ($2) then $3 else m end from unnest(` + list + `) with ordinality l (m, n) order by n)`
	}
	_, err = tx.Exec(ctx, `
		with runs as (
			update orderly.runs set warnings = `+blanked("warnings")+`, error = case when error = any ($2) then $3 else error end
			where table_name = $1 and (warnings && $2 or error = any ($2))
		), entries as (
			update orderly.manifest set error = path || ': ' || $3 where table_name = $1 and error = any ($2)
		), letters as (
			update orderly.bad_rows set details = `+blanked("details")+` where table_name = $1 and details && $2
		)
		update orderly.settings
		set headers = `+blanked("headers")+`, new_headers = (select coalesce(jsonb_object_agg(key, value - $2::text[]), '{}') from jsonb_each(new_headers))
		where table_name = $1`, b.name, messages, gone)
	return err
}

// concealChecks rewrites the messages in which an earlier release quoted a check with the values of its
// variables.
func (b Book) concealChecks(ctx context.Context, tx pgx.Tx) error {
	const concealed = `array(select replace(m, $2, $3) from unnest(%s) with ordinality l (m, n) order by n)`
	for _, check := range b.cfg.Checks {
		if check.Written == "" {
			continue
		}
		_, err := tx.Exec(ctx, `
			with runs as (
				update orderly.runs set warnings = `+fmt.Sprintf(concealed, "warnings")+`, error = replace(error, $2, $3)
				where table_name = $1 and strpos(concat(error, array_to_string(warnings, '')), $2) > 0
			), entries as (
				update orderly.manifest set error = replace(error, $2, $3) where table_name = $1 and strpos(error, $2) > 0
			)
			update orderly.bad_rows set details = `+fmt.Sprintf(concealed, "details")+`
			where table_name = $1 and strpos(array_to_string(details, ''), $2) > 0`, b.name, check.SQL, check.Written)
		if err != nil {
			return err
		}
	}
	return nil
}

// spellings are how messages would have the values, in lower case, by their length.
type spellings map[int]map[string]bool

func spellingsOf(values []string) spellings {
	all := spellings{}
	for _, value := range values {
		for _, spelled := range []string{value, strings.Trim(decode.Quote(value), `"`)} {
			spelled = strings.ToLower(strings.TrimSpace(spelled))
			if all[len(spelled)] == nil {
				all[len(spelled)] = map[string]bool{}
			}
			all[len(spelled)][spelled] = true
		}
	}
	return all
}

// in reports whether a message has one of the spellings, other than as a part of a longer word or number.
func (s spellings) in(message string) bool {
	breaksAt := func(i int) bool {
		before, _ := utf8.DecodeLastRuneInString(message[:i])
		after, _ := utf8.DecodeRuneInString(message[i:])
		return !isInWord(before) || !isInWord(after)
	}
	for start := range message {
		if !breaksAt(start) {
			continue
		}
		for length, texts := range s {
			if end := start + length; end <= len(message) && texts[message[start:end]] && breaksAt(end) {
				return true
			}
		}
	}
	return false
}

func isInWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
