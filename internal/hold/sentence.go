package hold

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/words"
)

// Verdict returns the kind for which content is held, given all its doubts, and
// the sentence that says so. table is empty if no command needs to name it.
func Verdict(table, name string, doubts []Doubt) (Kind, string) {
	doubts = slices.Clone(doubts)
	slices.SortStableFunc(doubts, func(a, b Doubt) int { return cmp.Compare(slices.Index(Kinds, a.Kind), slices.Index(Kinds, b.Kind)) })
	doubts = slices.CompactFunc(doubts, func(a, b Doubt) bool { return a.Kind == b.Kind })
	var evidence, answers []string
	for _, doubt := range doubts {
		evidence = append(evidence, doubt.Evidence)
		if doubt.Answer != "" {
			answers = append(answers, doubt.Answer)
		}
	}
	answers = append(answers, fmt.Sprintf("to load it as it is, run `%s`", Command("accept", table, name)))
	return doubts[0].Kind, strings.Join(evidence, ", and ") + ": " + strings.Join(answers, "; ")
}

// OfRemoval is the sentence for files that `on_delete: remove` would take out, though most of them went at once.
func OfRemoval(table string, files int64) string {
	return fmt.Sprintf("%s gone from the source at once, so nothing was removed: put them back, or to remove their rows run `%s`",
		words.CountAs(files, "file is", "files are"), Command("sync --allow-mass-delete", table))
}

var plainWord = regexp.MustCompile(`^[\w./=+:@%,-]+$`)

// Command spells an orderly command so that it can be pasted into a shell. table may be empty.
func Command(verb, table string, arguments ...string) string {
	line := []string{"orderly", verb}
	if table != "" {
		line = append(line, "--table", quoted(table))
	}
	for _, argument := range arguments {
		if strings.HasPrefix(argument, "-") {
			argument = "./" + argument
		}
		line = append(line, quoted(argument))
	}
	return strings.Join(line, " ")
}

func quoted(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// OfUndone is the sentence for content that is held as Undone.
func OfUndone(table, name string, run int64) string {
	return fmt.Sprintf("run %d loaded it, and that was undone: upload a corrected one or delete it; to load it again, run `%s`", run, Command("accept", table, name))
}

// OfRetirement is the sentence for the months that `retain` would take out, for the first time or sooner than before.
func OfRetirement(table, months string, rows int64) string {
	return fmt.Sprintf("`retain` would take %s out of the database for good, with %s: make it longer, or to retire them and later ones run `%s`",
		months, words.Count(rows, "row"), Command("sync --allow-mass-delete", table))
}
