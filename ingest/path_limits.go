package ingest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/pg"
)

// maxPath is the longest path in bytes. It leaves room in an index entry for the columns that the manifest's
// keys have beside the path.
const maxPath = 2048

// canRecord reports whether the database can store the path of a file that it
// does not know yet. If not, the run lists the file as rejected.
func (p planner) canRecord(ctx context.Context, path string) (bool, error) {
	fitted, err := p.worker.charset.Fit(ctx, p.db, path)
	var reason string
	switch {
	case err != nil:
		return false, err
	case len(path) > maxPath:
		reason = fmt.Sprintf("%s...: the path has %d bytes, over the limit of %d; shorten it", strings.ToValidUTF8(path[:200], ""), len(path), maxPath)
	case fitted != path:
		reason = path + ": the database's encoding cannot hold this name; rename the file, or use a UTF8 database"
	default:
		return true, nil
	}
	if rejection := (Rejection{Path: path, Error: pg.Storable(reason)}); !slices.Contains(p.total.unrecorded, rejection) {
		p.total.unrecorded = append(p.total.unrecorded, rejection)
	}
	return false, nil
}
