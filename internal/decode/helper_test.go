package decode_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestMain(m *testing.M) { testrig.Main(m) }

// orders are the settings that most tests start from.
const orders = `day: day, columns: {id: bigint, day: date, amount: "numeric(12,2)", note: text}`

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func loadTable(t testing.TB, yaml string) *config.Table {
	t.Helper()
	path := filepath.Join(t.TempDir(), "orderly.yaml")
	if err := os.WriteFile(path, []byte(yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return cfg.Tables[0]
}

// table takes a table's settings in YAML's flow style.
func table(t testing.TB, settings string) *config.Table {
	t.Helper()
	return loadTable(t, "{database: embedded, tables: {orders: {source: in, "+settings+"}}}")
}

func file(path, content string) decode.File {
	return decode.File{Path: path, Size: int64(len(content)), Open: func(offset, length int64) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(content[offset : offset+length])), nil
	}}
}

// traffic counts what is asked of the store.
type traffic struct{ opens, bytes int64 }

func (tr *traffic) watch(f decode.File) decode.File {
	open := f.Open
	f.Open = func(offset, length int64) (io.ReadCloser, error) {
		tr.opens++
		stream, err := open(offset, length)
		return io.NopCloser(io.TeeReader(stream, tr)), err
	}
	return f
}

func (tr *traffic) Write(p []byte) (int, error) {
	tr.bytes += int64(len(p))
	return len(p), nil
}

var (
	pgTypes = pgtype.NewMap()
	oids    = map[config.Kind]uint32{
		config.Text: pgtype.TextOID, config.Boolean: pgtype.BoolOID, config.Integer: pgtype.Int4OID, config.Bigint: pgtype.Int8OID,
		config.Numeric: pgtype.NumericOID, config.Double: pgtype.Float8OID, config.Date: pgtype.DateOID, config.UUID: pgtype.UUIDOID,
		config.Timestamp: pgtype.TimestampOID, config.Timestamptz: pgtype.TimestamptzOID, config.JSONB: pgtype.JSONBOID,
	}
)

// spell has pgx decode a field.
func spell(kind config.Kind, field []byte) string {
	pgType, _ := pgTypes.TypeForOID(oids[kind])
	switch v := must(pgType.Codec.DecodeDatabaseSQLValue(pgTypes, pgType.OID, pgtype.BinaryFormatCode, field)).(type) {
	case nil:
		return "∅"
	case []byte:
		return string(v)
	case time.Time:
		return spellTime(v)
	default:
		return fmt.Sprint(v)
	}
}

func spellTime(t time.Time) string {
	return strings.TrimSuffix(t.UTC().Format("2006-01-02 15:04:05.999999"), " 00:00:00")
}

// show spells a row as "line:value|value !column at fault".
func show(table *config.Table, row *decode.Row) string {
	values := make([]string, len(table.Columns))
	for i, c := range table.Columns {
		values[i] = spell(c.Type.Kind, row.Field(i))
	}
	text := fmt.Sprintf("%d:%s", row.Line, strings.Join(values, "|"))
	for _, fault := range row.Faults {
		text += " !" + fault.Column
	}
	return text
}

func read(t testing.TB, table *config.Table, f decode.File) (rows []string, report decode.Report, err error) {
	report, err = decode.Read(t.Context(), table, f, func(row *decode.Row) error {
		rows = append(rows, show(table, row))
		return nil
	})
	return rows, report, err
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%.2000s", diff)
	}
}

func wantRows(t *testing.T, settings string, f decode.File, want ...string) decode.Report {
	t.Helper()
	rows, report, err := read(t, table(t, settings), f)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, rows, want)
	return report
}

func wantRejection(t *testing.T, settings string, f decode.File, phrases ...string) {
	t.Helper()
	_, err := decode.Read(t.Context(), table(t, settings), f, func(*decode.Row) error { return nil })
	if _, ok := errors.AsType[*decode.Rejection](err); !ok {
		t.Fatalf("got %v, want a rejection", err)
	}
	for _, phrase := range append(phrases, f.Path) {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q lacks %q", err, phrase)
		}
	}
}

// wantFault checks the messages of the file's first bad row.
func wantFault(t *testing.T, settings string, f decode.File, phrases ...string) {
	t.Helper()
	var messages []string
	_, err := decode.Read(t.Context(), table(t, settings), f, func(row *decode.Row) error {
		for i := 0; i < len(row.Faults) && len(messages) == i; i++ {
			messages = append(messages, row.Faults[i].Message)
		}
		return nil
	})
	equal(t, err, nil)
	testrig.Mentions(t, strings.Join(messages, "\n"), phrases...)
}

func pack[W io.WriteCloser](newWriter func(io.Writer) W, content string) string {
	var packed bytes.Buffer
	w := newWriter(&packed)
	must(io.WriteString(w, content))
	must(0, w.Close())
	return packed.String()
}

func fixture(name string) decode.File {
	return file(name, string(must(os.ReadFile(filepath.Join("testdata", name)))))
}

func contentOf(f decode.File) string {
	return string(must(io.ReadAll(must(f.Open(0, f.Size)))))
}
