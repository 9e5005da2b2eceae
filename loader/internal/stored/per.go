package stored

import (
	"encoding/hex"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
)

// PerOf returns the Holder.Per of a file. cfg is that of an open table.
func PerOf(cfg *config.Table, path string) string {
	if len(cfg.ReplacesPer) == 0 {
		return ""
	}
	digest := NewDigester(cfg).Of(decode.PathFields(cfg, path, cfg.ReplacesPer))
	return hex.EncodeToString(digest[:])
}
