package config

import (
	"regexp"
	"slices"

	"github.com/orderly/orderly/internal/hold"
)

// FileOrder is what files and deliveries rank by: ByName, ByTime, or the strftime format of a date in their names.
type FileOrder string

// The named values of `file_order`.
const (
	ByName FileOrder = ""
	ByTime FileOrder = "time"
)

func (o FileOrder) String() string {
	if o == ByName {
		return "name"
	}
	return string(o)
}

var (
	timePattern = regexp.MustCompile(`^([^%]|%-?[YymbBhdejaAHIklMSfpPsQFDTR%])+$`)
	hasYear     = regexp.MustCompile(`%-?[YysQFD]`)
)

func parseFileOrder(s setting) FileOrder {
	text := s.orDefault().text()
	switch {
	case text == "name":
		return ByName
	case text == string(ByTime), timePattern.MatchString(text) && hasYear.MatchString(text):
		return FileOrder(text)
	}
	s.expected("`name`, `time`, or the spelling of a date with its year, such as \"%d.%m.%Y\"")
	return ByName
}

// parseAccept returns the reasons in the order of hold.Kinds.
func parseAccept(s setting) []hold.Kind {
	named := each(s.items(), setting.choice)
	var kinds []hold.Kind
	for _, kind := range hold.Kinds {
		if slices.Contains(named, "all") || slices.Contains(named, string(kind)) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
