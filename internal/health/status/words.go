package status

import (
	"fmt"
	"strings"
	"time"

	"github.com/orderly/orderly/internal/words"
)

// Stamp spells a time as the page and `status` do.
func Stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 MST") }

// spellDuration spells a duration as the settings do, in at most two units.
func spellDuration(d time.Duration) string {
	d = max(0, d).Truncate(time.Second)
	hours := int(d.Hours())
	switch {
	case hours >= 48:
		return strings.TrimSuffix(fmt.Sprintf("%dd %dh", hours/24, hours%24), " 0h")
	case hours > 0:
		return strings.TrimSuffix(fmt.Sprintf("%dh %dm", hours, int(d.Minutes())%60), " 0m")
	case d >= time.Minute:
		return fmt.Sprintf("%dm", int(d.Minutes()))
	}
	return d.String()
}

// NameAFew names the first few of so many things, and counts the rest.
func NameAFew(names []string, all int64) string { return words.First(3, names, all) }
