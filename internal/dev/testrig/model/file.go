package model

import "math/rand/v2"

// Extension is that of the source's data files.
func (r Rules) Extension() string {
	if r.Each {
		return ".jsonl"
	}
	return ".csv"
}

// Data returns a file of the source with these rows. If the table adds columns, the file may have some.
func (r Rules) Data(dice *rand.Rand, rows []Row) File {
	var extras []extra
	if r.Adds {
		extras = anyExtras(dice)
		rows = withExtras(rows, extras)
	}
	if r.Each {
		return r.Layout.itemized(rows, extras)
	}
	return File{Text: widened(string(r.Layout.CSV(rows)), rows, extras), Rows: rows, Unread: headersOf(extras)}
}

func headersOf(extras []extra) (headers []string) {
	for _, e := range extras {
		headers = append(headers, e.header)
	}
	return headers
}
