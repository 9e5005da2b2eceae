package infer

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/format"
)

// pgpOptions returns the options under `read` for those of the variables that are set.
func pgpOptions() (options []string) {
	for _, variable := range []string{"PGP_KEY", "PGP_PASSPHRASE", "PGP_SIGNER"} {
		if os.Getenv(variable) != "" {
			options = append(options, strings.ToLower(variable)+`: "${`+variable+`}"`)
		}
	}
	return options
}

// findKeys takes the PGP keys from the environment, if some file is encrypted. The draft names only the variables.
func (p *plan) findKeys(source Source) error {
	i := slices.IndexFunc(source.Files, func(f decode.File) bool { return format.IsEncrypted(f.Path) })
	if i < 0 {
		return nil
	}
	if options := pgpOptions(); len(options) > 0 {
		const onlyKeys = "{database: embedded, tables: {orders: {source: ., columns: {id: text}, read: {%s}}}}"
		cfg, err := config.Parse("the draft", fmt.Appendf(nil, onlyKeys, strings.Join(options, ", ")))
		if err == nil {
			p.table.Read.PGP = cfg.Tables[0].Read.PGP
		}
		return err
	}
	const remedy = "set PGP_KEY to your private key, and PGP_PASSPHRASE if that has one, and run init again"
	if !slices.ContainsFunc(source.Files, func(f decode.File) bool { return !format.IsEncrypted(f.Path) && !isReadme(f) }) {
		return config.Errorf("%s seems to be encrypted: %s", source.Files[i].Path, remedy)
	}
	p.doubt("files such as %s seem to be encrypted; to load them, %s", source.Files[i].Path, remedy)
	return nil
}

// loadsUnasked reports whether a file's name needs no `match`.
func (p *plan) loadsUnasked(path string) bool {
	return decode.Known(path) || p.table.Read.PGP != nil && format.IsEncrypted(path)
}
