package stage

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/klauspost/compress/zstd"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/table"
)

// emptyPools drops the pooled decompressors, whose channels must not pass into or out of a bubble.
func emptyPools() {
	runtime.GC()
	runtime.GC() // a pool keeps what it has through one collection
}

func TestFileWithALongRecordIsNotDecodedBeforeItsTurn(t *testing.T) {
	settings := filepath.Join(t.TempDir(), "orderly.yaml")
	if err := os.WriteFile(settings, []byte(`{database: embedded, tables: {t: {source: in, day: day, columns: {day: date, note: text}}}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(settings)
	if err != nil {
		t.Fatal(err)
	}
	c := &copier{Output: &Output{Table: table.New(nil, cfg.Tables[0], cfg.Tables[0].Name), Fresh: &Fresh{}}}

	emptyPools()
	defer emptyPools()
	synctest.Test(t, func(t *testing.T) {
		ctx, giveUp := context.WithCancel(t.Context())
		defer giveUp()
		shared := newAllowance()
		var queues []*queue
		var rows [3]atomic.Int64
		for i, length := range []int{10, 15 << 20, 15 << 20} {
			content := string(zstd.EncodeTo(nil, []byte("day,note\n2026-03-01,"+strings.Repeat("n", length))))
			file := decode.File{Path: "a.csv", Size: int64(len(content)), Open: func(int64, int64) (io.ReadCloser, error) {
				return io.NopCloser(strings.NewReader(content)), nil
			}}
			source := Source{Read: func(ctx context.Context, _ decode.Recognize, visit func(*decode.Row) error) {
				_, err := decode.Read(ctx, cfg.Tables[0], file, func(row *decode.Row) error {
					rows[i].Add(1)
					return visit(row)
				})
				if err != nil && !errors.Is(err, context.Canceled) {
					t.Error(err)
				}
			}}
			queues = append(queues, newQueue(ctx, shared))
			w := c.newWriters(ctx, []Source{source})[0]
			w.out = queues[i]
			go func() { _ = w.readAll(ctx, source) }() // only ever the cancellation
		}
		wantRows := func(when string, want ...int64) {
			synctest.Wait()
			if got := []int64{rows[0].Load(), rows[1].Load(), rows[2].Load()}; !slices.Equal(got, want) {
				t.Errorf("%s, the files gave %d rows, want %d", when, got, want)
			}
		}

		wantRows("ahead of their turn", 1, 0, 0)
		for _, q := range queues[:2] {
			if _, err := q.peek(ctx); err != nil {
				t.Fatal(err)
			}
			if err := q.drain(ctx, func(chunk) error { return nil }); err != nil {
				t.Fatal(err)
			}
		}
		wantRows("after two turns", 1, 1, 0)
		giveUp()
		wantRows("after giving up", 1, 1, 0)
		if !shared.unpacked.TryAcquire(unpackedBytes) {
			t.Error("the allowance was not given back")
		}
	})
}
