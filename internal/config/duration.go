package config

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"time"
)

var durationParts = regexp.MustCompile(`^(?:([\d.]+)d)?([\d.].*)?$`)

// ParseDuration reads a Go duration that may start with days of 24 hours, as
// in "3d" or "1d12h". It refuses a negative one.
func ParseDuration(text string) (time.Duration, error) {
	invalid := fmt.Errorf("%q is not a duration such as 30s, 15m, 26h or 3d", text)
	parts := durationParts.FindStringSubmatch(text)
	if text == "" || parts == nil {
		return 0, invalid
	}
	daysAsHours, daysErr := time.ParseDuration(cmp.Or(parts[1], "0") + "h")
	rest, restErr := time.ParseDuration(cmp.Or(parts[2], "0"))
	if daysErr != nil || restErr != nil || daysAsHours > (math.MaxInt64-rest)/24 {
		return 0, invalid
	}
	return 24*daysAsHours + rest, nil
}

// SpellDuration is the reverse of ParseDuration.
func SpellDuration(d time.Duration) string {
	if days := d / (24 * time.Hour); days > 0 && d%(24*time.Hour) == 0 {
		return fmt.Sprintf("%dd", days)
	}
	return d.String()
}
