package model

import "strings"

const untidySettings = `read: {delimiter: "~|~", escape: "\\", skip_matching: "^#", short_rows: true, tidy: true}`

const untidyDelimiter = "~|~"

// untidyCSV spells a row in another way on each line. The lines that are no rows come last, so that the others keep their numbers.
func untidyCSV(rows []Row) []byte {
	tidy := strings.Split(strings.TrimSuffix(string(AsRead.CSV(rows)), "\n"), "\n")
	header := strings.ReplaceAll(tidy[0], ",", untidyDelimiter)
	lines := []string{header}
	for n := 1; n < len(tidy); n++ {
		lines = append(lines, untidyLine(tidy[n], n))
	}
	const comment = "#1~|~2021-01-01~|~9~|~9~|~paid"
	lines = append(lines, comment, header)
	return []byte(strings.Join(lines, "\n") + "\n")
}

// untidyLine respells the nth row. Every other row is cut short of its empty last fields.
func untidyLine(line string, n int) string {
	if n%2 == 1 {
		line = strings.TrimRight(line, ",")
	}
	fields := strings.Split(line, ",")
	for i, field := range fields {
		spellings := []string{
			field,
			" " + field + "\t",
			`="` + field + `"`,
			` "` + field + ` "`,
			strings.ReplaceAll(field, "-", `\-`),
		}
		fields[i] = spellings[(n+i)%len(spellings)]
	}
	return strings.Join(fields, untidyDelimiter)
}
