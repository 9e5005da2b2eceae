package extract

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/export/pgparquet"
)

// Without a cursor every extract has every row, and there may be no key by which to
// drop the repeats. So each extract overwrites the same file, and its rows replace the earlier ones.

// readHistory exports the whole table.
func (s *snapshot) readHistory(ctx context.Context) (found *reading, err error) {
	found = &reading{public: s.public}
	if found.file, err = pgparquet.Export(ctx, s.tx, s.columns, "from "+s.relation); err != nil {
		return nil, err
	}
	from := s.table.Extract.Table
	switch {
	case found.file.Rows == 0: // it may have been emptied since its history was taken
		found.close()
		found.warnings = []string{fmt.Sprintf("%s has no rows, so %s was not written", from, s.table.Extract.History)}
	case len(s.absent) > 0:
		found.warnings = []string{fmt.Sprintf("%s has no column for %s, which will be null in its rows: if it has another name there, add that to `from`",
			from, strings.Join(s.absent, ", "))}
	}
	return found, nil
}

// refuseOwnTable fails if the table that orderly loads has taken the old table's name.
// Its rows would come back as history, beside the files that they are from.
func refuseOwnTable(table *config.Table, fields []*field) error {
	isLoadedByOrderly := slices.ContainsFunc(fields, func(f *field) bool { return f.Name == "_file_id" })
	if table.Extract.History != "" && table.Extract.Table == table.Name && isLoadedByOrderly {
		return table.At.Errorf("that is a table which orderly loads: give `extract.table` the old table's new name")
	}
	return nil
}
