package pg

import (
	"errors"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/config"
)

func TestOpenRefusesAStallTimeoutThatIsNoLimit(t *testing.T) {
	for _, timeout := range []string{"30", "soon", "0s", "-1s", "500us"} {
		t.Setenv("ORDERLY_STALL_TIMEOUT", timeout)
		_, err := Open(t.Context(), &config.Config{Database: "postgres://127.0.0.1/shop"})
		_, isSetting := errors.AsType[*config.Error](err)
		if !isSetting || !strings.Contains(err.Error(), "ORDERLY_STALL_TIMEOUT must be a duration") {
			t.Errorf("%s: got %v", timeout, err)
		}
	}
}
