package model

import "strings"

const untidySettings = `read: {delimiter: "~|~", escape: "\\", skip_matching: "^#", short_rows: true, tidy: true}`

// untidyCSV spells a row in another way on each line. The lines that are no rows come last, so that the others keep their numbers.
func untidyCSV(rows []Row) []byte {
	const delimiter = "~|~"
	lines := strings.Split(strings.TrimSuffix(string(AsRead.CSV(rows)), "\n"), "\n")
	for n, line := range lines {
		fields := strings.Split(line, ",")
		for i, field := range fields {
			if n > 0 {
				fields[i] = []string{field, " " + field + "\t", `="` + field + `"`, ` "` + field + ` "`, strings.ReplaceAll(field, "-", `\-`)}[(n+i)%5]
			}
		}
		if bare := strings.TrimRight(line, ","); n%2 == 1 {
			fields = fields[:strings.Count(bare, ",")+1]
		}
		lines[n] = strings.Join(fields, delimiter)
	}
	return []byte(strings.Join(append(lines, "#1~|~2021-01-01~|~9~|~9~|~paid", lines[0], ""), "\n"))
}
