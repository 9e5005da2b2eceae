package ingest_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/orderly/orderly/ingest"
)

const exampleConfig = `
database: embedded
tables:
  orders:
    source: exports
    columns: {order_id: bigint, amount: "numeric(12,2)", order_date: date}
    day: order_date
    key: order_id
`

const exampleExport = `order_id,amount,order_date
1,19.90,2026-03-01
2,5.00,2026-03-01
3,42.00,2026-03-02
`

// A program loads a folder of exports into a private PostgreSQL.
// The second sync finds nothing to do.
func Example() {
	if err := syncTwice(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// orders: success, files 1, rows 3, days [2026-03-01 2026-03-02]
	// orders: success, files 0, rows 0, days []
}

func syncTwice(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := writeProject(dir); err != nil {
		return err
	}

	cfg, err := ingest.LoadConfig(filepath.Join(dir, "orderly.yaml"))
	if err != nil {
		return err
	}
	worker, err := ingest.Open(ctx, cfg, ingest.Options{})
	if err != nil {
		return err
	}
	defer worker.Close()

	for range 2 {
		results, err := worker.Sync(ctx, ingest.SyncOptions{})
		if err != nil {
			return err // worth another try if errors.Is(err, ingest.ErrTemporary)
		}
		// A rejected file is no error: it makes the status ingest.Attention.
		for _, r := range results {
			fmt.Printf("%s: %s, files %d, rows %d, days %v\n", r.Table, r.Status, r.FilesLoaded, r.RowsInserted, r.Days)
		}
	}
	return nil
}

func writeProject(dir string) error {
	if err := os.Mkdir(filepath.Join(dir, "exports"), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "exports", "march.csv"), []byte(exampleExport), 0o644); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "orderly.yaml"), []byte(exampleConfig), 0o644)
}
