package config

import "slices"

// Format is a kind of file, as far as the settings have to know it. Package format reads it.
type Format struct {
	Name      string // the value of `format`
	HasArrays bool   // for `each`
	HasFooter bool   // for `totals`
}

// Formats are the kinds of file that can be read.
var Formats = []Format{
	{Name: "csv", HasFooter: true},
	{Name: "json", HasArrays: true},
	{Name: "parquet", HasArrays: true},
	{Name: "avro", HasArrays: true},
	{Name: "xlsx", HasFooter: true},
}

func formatNamed(name string) (Format, bool) {
	if i := slices.IndexFunc(Formats, func(f Format) bool { return f.Name == name }); i >= 0 {
		return Formats[i], true
	}
	return Format{}, false
}
