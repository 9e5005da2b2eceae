// Command demo writes the order files of the invented shop in testdata/demo.
// Run it from the top of the repository; it always writes the same orders.
package main

import (
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	if err := generate(filepath.Join("testdata", "demo")); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func generate(dir string) error {
	exports, corrected := simulate()
	for _, export := range exports {
		if err := export.write(filepath.Join(dir, "exports")); err != nil {
			return err
		}
	}
	return corrected.write(filepath.Join(dir, "corrections"))
}
