package format

import (
	"slices"
	"testing"

	"github.com/orderly/orderly/internal/config"
)

func TestEveryFormatOfTheSettingsHasAReader(t *testing.T) {
	if !slices.EqualFunc(config.Formats, formats, func(set config.Format, read fileFormat) bool { return set.Name == read.name }) {
		t.Errorf("the settings have the formats %v, and the readers others", config.Formats)
	}
}
