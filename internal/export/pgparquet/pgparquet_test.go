package pgparquet_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/parquet-go/parquet-go"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/export/pgparquet"
	"github.com/orderly/orderly/internal/pg"
)

func TestMain(m *testing.M) { testrig.Main(m) }

var must = testrig.Must

func export(t *testing.T, rest string, columns ...pgparquet.Column) (*pgparquet.File, error) {
	db, err := pg.Connect(t.Context(), testrig.EmptyDatabase(t), 1)
	must(t, err)
	defer db.Close()
	return pg.Get(t.Context(), db, func(tx pgx.Tx) (*pgparquet.File, error) { return pgparquet.Export(t.Context(), tx, columns, rest) })
}

func TestALargeResultIsCutIntoRowGroupsAndKeptWhole(t *testing.T) {
	testrig.SkipIfShort(t)
	const count = 5000
	file, err := export(t, fmt.Sprintf("from generate_series(1, %d) n", count),
		pgparquet.Column{Name: "n", SQL: "n", Type: pgparquet.Bigint},
		pgparquet.Column{Name: "filler", SQL: "repeat(n::text, 2000)", Type: pgparquet.Text})
	must(t, err)
	defer file.Close()
	info, err := file.Stat()
	must(t, err)
	opened, err := parquet.OpenFile(file, info.Size())
	must(t, err)
	if groups := len(opened.RowGroups()); groups != 2 {
		t.Errorf("38 MB went into %d row groups", groups)
	}

	type row struct {
		N      int    `parquet:"n,optional"`
		Filler string `parquet:"filler,optional"`
	}
	rows, err := parquet.Read[row](file, info.Size())
	must(t, err)
	if len(rows) != count || file.Rows != count {
		t.Fatalf("read %d rows and counted %d", len(rows), file.Rows)
	}
	for i, r := range rows {
		if r.N != i+1 || r.Filler != strings.Repeat(fmt.Sprint(i+1), 2000) {
			t.Fatalf("row %d is %d, %.20s…", i+1, r.N, r.Filler)
		}
	}
}

func TestAQueryThatFailsMidwayGivesNoFile(t *testing.T) {
	file, err := export(t, "from generate_series(1, 9000) n", pgparquet.Column{Name: "n", SQL: "1 / (8000 - n)", Type: pgparquet.Integer})
	if file != nil || pg.Code(err) != "22012" {
		t.Errorf("got %v, %v", file, err)
	}
}

func TestADecimalThatDoesNotFitIsRefused(t *testing.T) {
	money := pgparquet.For(config.Type{Kind: config.Numeric, Precision: 4, Scale: 2})
	for _, value := range []string{"1.005", "-100.00", "'NaN'::numeric"} {
		_, err := export(t, "", pgparquet.Column{Name: "amount", SQL: value, Type: money})
		if err == nil || !strings.Contains(err.Error(), "column amount") {
			t.Errorf("%s: got %v", value, err)
		}
	}
}
