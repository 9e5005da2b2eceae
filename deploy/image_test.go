package deploy

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// .dockerignore admits folders by name, so a new one would break only the image's build.
func TestImageBuildSeesEveryPackageOfTheCommand(t *testing.T) {
	const module = "github.com/orderly/orderly/"
	needed := map[string]bool{"LICENSE": true, "go.mod": true, "go.sum": true, "schema.go": true, "orderly.schema.json": true}
	for pkg := range strings.FieldsSeq(run(t, nil, "go", "list", "-deps", "-buildvcs=false", module+"cmd/orderly")) {
		if path, ours := strings.CutPrefix(pkg, module); ours {
			folder, _, _ := strings.Cut(path, "/")
			needed[folder] = true
		}
	}
	var admitted []string
	for line := range strings.Lines(read(t, "../.dockerignore")) {
		if name, ok := strings.CutPrefix(strings.TrimSpace(line), "!"); ok {
			admitted = append(admitted, name)
		}
	}
	same(t, ".dockerignore", slices.Sorted(maps.Keys(needed)), slices.Sorted(slices.Values(admitted)))
}
