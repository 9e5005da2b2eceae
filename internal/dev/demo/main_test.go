package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"github.com/orderly/orderly/internal/config"
)

const committed = "../../../testdata/demo"

func TestCommittedFilesAreWhatTheProgramWrites(t *testing.T) {
	fresh := t.TempDir()
	if err := generate(fresh); err != nil {
		t.Fatal(err)
	}
	names, _ := filepath.Glob(filepath.Join(fresh, "*", "*"))
	if len(names) != days+1 {
		t.Fatalf("wrote %d files, want %d", len(names), days+1)
	}
	for _, name := range names {
		relative, _ := filepath.Rel(fresh, name)
		// Following the README copies the correction over this one.
		if relative == filepath.Join("exports", "orders-2026-02-18.csv") {
			continue
		}
		if diff := cmp.Diff(read(t, name), read(t, filepath.Join(committed, relative))); diff != "" {
			t.Errorf("%s is stale; run `go run ./internal/dev/demo`:\n%s", relative, diff)
		}
	}
}

func TestCorrectionIsNotHiddenByLaterVersions(t *testing.T) {
	exports, corrected := simulate()
	right, versions := map[order]bool{}, map[int64]int{}
	for _, o := range corrected.orders {
		right[o] = true
	}
	for _, e := range exports {
		for _, o := range e.orders {
			versions[o.id]++
		}
	}
	var versionsOfFaulty []int
	for _, o := range exports[faultyDay].orders {
		if !right[o] {
			versionsOfFaulty = append(versionsOfFaulty, versions[o.id])
		}
	}
	if diff := cmp.Diff([]int{1, 1}, versionsOfFaulty); diff != "" {
		t.Errorf("want two faulty orders with one version each:\n%s", diff)
	}
}

func TestConfigurationLoads(t *testing.T) {
	if _, err := config.Load(filepath.Join(committed, "orderly.yaml")); err != nil {
		t.Fatal(err)
	}
}

// content holds a Parquet file as rows, since its bytes vary with the library's version.
type content struct {
	Text string
	Rows []parquetOrder
}

func read(t *testing.T, name string) content {
	t.Helper()
	if filepath.Ext(name) == ".parquet" {
		rows, err := parquet.ReadFile[parquetOrder](name)
		if err != nil {
			t.Fatal(err)
		}
		return content{Rows: rows}
	}
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return content{Text: string(text)}
}
