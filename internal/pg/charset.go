package pg

import (
	"context"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
)

// Charset knows which characters a database can store, by asking it once for
// each. The zero value is ready to use.
type Charset struct {
	mu       sync.Mutex
	unicode  bool          // the encoding is UTF8, so there is no need to ask again
	storable map[rune]bool // the answers so far
}

// Fit is Storable, and also puts ? for what the database's encoding lacks. If the
// database cannot be asked, it returns the error, and puts ? for all but ASCII from there on.
func (c *Charset) Fit(ctx context.Context, db Beginner, text string) (string, error) {
	var err error
	fitted := strings.Map(func(r rune) rune {
		storable := r < utf8.RuneSelf
		if !storable && err == nil {
			storable, err = c.canStore(ctx, db, r)
		}
		if !storable {
			return '?'
		}
		return r
	}, Storable(text))
	return fitted, err
}

// FitAll fits each of the texts, in place.
func (c *Charset) FitAll(ctx context.Context, db Beginner, texts []string) (err error) {
	for i, text := range texts {
		if texts[i], err = c.Fit(ctx, db, text); err != nil {
			return err
		}
	}
	return nil
}

func (c *Charset) canStore(ctx context.Context, db Beginner, r rune) (bool, error) {
	c.mu.Lock()
	storable, known := c.storable[r]
	unicode := c.unicode
	c.mu.Unlock()
	if unicode || known {
		return unicode || storable, nil
	}
	// The server converts the parameter to its encoding, and fails if that lacks the character.
	err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `select getdatabaseencoding() = 'UTF8' where $1 <> ''`, string(r)).Scan(&unicode)
	})
	if err != nil && Code(err) != pgerrcode.UntranslatableCharacter {
		return false, err
	}
	storable = err == nil

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.storable == nil {
		c.storable = map[rune]bool{}
	}
	c.unicode = unicode
	c.storable[r] = storable
	return storable, nil
}

// Storable replaces what PostgreSQL's text cannot store in any encoding, for
// messages that quote a user's file.
func Storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "?"), "\x00", "?")
}
