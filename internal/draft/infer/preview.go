package infer

import (
	"encoding/binary"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
)

const firstRows = 3

// Rehearsal is what loading the sampled files by the draft would give, once its Decisions are taken.
type Rehearsal struct {
	Files    int      `json:"files"`
	Rejected int      `json:"files_rejected"`
	Held     int      `json:"files_held"`
	Rows     int      `json:"rows"`
	BadRows  int      `json:"rows_bad"`
	Overlaps bool     `json:"-"` // some of the Rows replace others
	Columns  []Column `json:"-"`
	First    []Row    `json:"-"`
}

// Column is a column of the draft.
type Column struct{ Name, Type string }

// Row is a row as it would load. Its values are by column, and nil for null.
type Row struct {
	Path   string             `json:"path"`
	Line   int64              `json:"line"`
	Values map[string]*string `json:"values"`
}

func newRow(table *config.Table, path string, row *decode.Row) Row {
	values := map[string]*string{}
	for i, c := range table.Columns {
		values[c.Name] = nil
		if row.Field(i) != nil {
			values[c.Name] = new(withoutRawBytes(table, textOf(table, i, row)))
		}
	}
	return Row{path, row.Line, values}
}

// withoutRawBytes puts U+FFFD for what cannot be shown until the user has named the encoding.
func withoutRawBytes(table *config.Table, text string) string {
	if table.Read.Encoding != rawBytes {
		return text
	}
	return beyondASCII.ReplaceAllLiteralString(text, "\ufffd")
}

var postgresEpoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func numericText(field []byte) string {
	// The scale comes after the count of digits, the weight and the sign.
	const scaleAt = 6
	value, _ := pgtype.NumericCodec{}.DecodeDatabaseSQLValue(pgtype.NewMap(), pgtype.NumericOID, pgtype.BinaryFormatCode, field) // the loader wrote it
	text, _ := value.(string)
	scale := binary.BigEndian.Uint16(field[scaleAt:])
	if text == "0" && scale > 0 { // pgx drops the decimals of a zero
		return "0." + strings.Repeat("0", int(scale))
	}
	return text
}

// textOf spells a field that is not null as PostgreSQL would in UTC, from the bytes that it would be sent.
func textOf(table *config.Table, i int, row *decode.Row) string {
	const timestamp = "2006-01-02 15:04:05.999999"
	field := row.Field(i)
	moment := func() time.Time {
		return time.UnixMicro(postgresEpoch.UnixMicro() + int64(binary.BigEndian.Uint64(field))).UTC()
	}
	switch table.Columns[i].Type.Kind {
	case config.Boolean:
		return strconv.FormatBool(field[0] != 0)
	case config.Bigint:
		return strconv.FormatInt(int64(binary.BigEndian.Uint64(field)), 10)
	case config.Numeric:
		return numericText(field)
	case config.Date:
		return postgresEpoch.AddDate(0, 0, int(int32(binary.BigEndian.Uint32(field)))).Format(time.DateOnly)
	case config.Timestamp:
		return moment().Format(timestamp)
	case config.Timestamptz:
		return moment().Format(timestamp + "-07")
	case config.UUID:
		return uuid.UUID(field).String()
	case config.JSONB:
		return string(field[1:]) // after the format's version
	default:
		return string(field)
	}
}

var beyondASCII = regexp.MustCompile(`[^\x00-\x7f]+`)
