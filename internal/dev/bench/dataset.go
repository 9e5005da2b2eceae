package main

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"time"
)

// dataset is files that are generated when needed. Buckets and digests are cached
// by its name, so two with the same name must have the same rows.
type dataset struct {
	name  string
	key   keyType
	files []file
}

type file struct {
	stem   string // the path without its extension
	orders iter.Seq[order]
}

func (f file) csvPath() string { return f.stem + asCSV.extension }

// manySmall is count files of a few rows each, in a folder for each day.
func manySmall(name string, days, count, rows int) dataset {
	data := dataset{name: name, key: orderedKeys}
	for i := range count {
		placed := firstDay.AddDate(0, 0, i*days/count)
		stem := fmt.Sprintf("%s/part-%06d", placed.Format(time.DateOnly), i)
		data.files = append(data.files, file{stem, newOrders(i*rows, rows, placed, 1)})
	}
	return data
}

func (d dataset) csv() contents {
	return func(yield func([]byte, error) bool) {
		for _, f := range d.files {
			if !yield(encodeCSV(d.key, f.orders)) {
				return
			}
		}
	}
}

func (d dataset) writeCSV(dir string) error {
	for _, f := range d.files {
		content, err := encodeCSV(d.key, f.orders)
		if err != nil {
			return err
		}
		path := filepath.Join(dir, f.csvPath())
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
