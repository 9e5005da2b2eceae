package decode_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/dev/testrig"
)

const (
	costlyFile = "ORDERLY_TEST_COSTLY_FILE"
	memoryCap  = 512 << 20
)

// costly is a small file that could cost much, and words of what must come of it.
type costly struct {
	content func() string
	want    string
}

// wantCheap reads each file in a process of its own, whose memory can be told.
func wantCheap(t *testing.T, files map[string]costly) {
	if path := os.Getenv(costlyFile); path != "" {
		readCostly(t, path)
		return
	}
	testrig.SkipIfShort(t)
	test, binary := t.Name(), testrig.FastTests(t)
	for name, c := range files {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "costly")
			must(0, os.WriteFile(path, []byte(c.content()), 0o600))
			ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
			defer cancel()
			child := exec.CommandContext(ctx, binary, "-test.run=^"+test+"$")
			child.Env = append(os.Environ(), costlyFile+"="+path, "GOGC=33") // as the command sets it
			output, err := child.CombinedOutput()
			if t.Logf("%.300s", output); err != nil || !strings.Contains(string(output), c.want) {
				t.Errorf("%v, want %q", err, c.want)
			}
		})
	}
}

func readCostly(t *testing.T, path string) {
	settings, f := table(t, orders), file("a", string(must(os.ReadFile(path))))
	rows, last, began := 0, "", time.Now()
	_, err := decode.Read(t.Context(), settings, f, func(row *decode.Row) error {
		if rows++; rows == 1 || len(row.Field(3)) < 100 {
			last = show(settings, row)
		}
		return nil
	})
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	fmt.Printf("%d KiB took %d MiB and %s: %d rows, last %.40s, error %v\n", f.Size>>10, memory.Sys>>20, time.Since(began).Round(time.Millisecond), rows, last, err)
	if memory.Sys > memoryCap {
		t.Error("over the cap")
	}
}

func zstdOf(window int, content string) string {
	var packed bytes.Buffer
	w := must(zstd.NewWriter(&packed, zstd.WithWindowSize(window), zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithLowerEncoderMem(true)))
	must(w.Write([]byte(content)))
	must(0, w.Close())
	return packed.String()
}

func TestCostlyTextIsReadOrRefusedWithinTheCap(t *testing.T) {
	note := func(value string) func() string {
		return func() string { return zstdOf(1<<20, `{"id": 1, "day": "2026-01-31", "note": `+value+"}") }
	}
	wantCheap(t, map[string]costly{
		"deep JSON":       {note(strings.Repeat("[", 1<<20)), "nested deeper"},
		"long JSON array": {note("[" + strings.Repeat("0,", 7<<20) + "0]"), "1 rows"},
		"many JSON keys":  {note("1" + strings.Repeat(`,"a":1`, 2<<20)), "1,000 columns"},
		"huge exponent":   {note(`"a", "amount": 1e2000000000`), "!amount"},
		"endless record":  {note(`"` + strings.Repeat("a", 32<<20)), "16 MiB"},
		"window too wide": {func() string { return "\x28\xb5\x2f\xfd\x00\xa8\x09\x00\x00a" }, "--long"},
		"wide window in a later frame": {func() string {
			rows := strings.Repeat("1,2026-01-31,"+strings.Repeat("n", 1<<20)+"\n", 16)
			return zstdOf(1<<20, "id,day,note\n"+rows) + strings.Repeat(zstdOf(16<<20, rows), 8)
		}, "144 rows"},
		"widest window, read twice at once": {func() string { // only its last row says which is the month
			return zstdOf(128<<20, "id,day,note\n"+strings.Repeat("1,03/04/2026,"+strings.Repeat("n", 15<<20)+"\n", 10)+"2,13/04/2026,z\n")
		}, "11 rows, last 12:2|2026-04-13|∅|z"},
	})
}
