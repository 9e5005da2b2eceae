package objstore

import (
	"context"
	"crypto/md5"
	"encoding/hex"
	"io"
	"math"
	"os"
	"sync"
	"time"
)

// stamp is what the file system changes whenever a file is written or replaced.
type stamp struct {
	inode   uint64
	size    int64
	changed int64 // the status change time, which unlike mtime cannot be set back; Unix nanoseconds
}

// isReliable reports whether the next write is sure to change the stamp. A write
// within the same tick of the file system's clock would leave it as it is.
func (s stamp) isReliable() bool {
	tick := 50 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second // this file system keeps only whole seconds
	}
	return time.Since(time.Unix(0, s.changed)).Abs() > tick
}

// hashCache remembers the ETag that went with a file's stamp, so that a ranged
// read need not hash the whole file to know its version.
type hashCache struct {
	mu     sync.Mutex
	byPath map[string]stampedHash
}

type stampedHash struct {
	stamp stamp
	etag  string
}

// compute hashes the file without asking the cache, and stores the result there.
func (c *hashCache) compute(ctx context.Context, path string, file *os.File) (Object, error) {
	before, err := stampOf(file)
	if err != nil {
		return Object{}, err
	}
	isReliable := before.isReliable()
	hash := md5.New()
	size, err := copyUntilDone(ctx, hash, io.NewSectionReader(file, 0, math.MaxInt64))
	if err != nil {
		return Object{}, withoutPath(err)
	}
	info, err := file.Stat()
	if err != nil {
		return Object{}, withoutPath(err)
	}
	etag := hex.EncodeToString(hash.Sum(nil))
	if isReliable {
		c.store(path, stampedHash{before, etag})
	}
	return Object{Path: path, ETag: etag, Size: size, Modified: info.ModTime()}, nil
}

// confirm returns ErrChanged unless file, whose stamp is now, has the content of obj.
func (c *hashCache) confirm(ctx context.Context, obj Object, file *os.File, now stamp) error {
	if c.load(obj.Path) == (stampedHash{now, obj.ETag}) {
		return nil
	}
	present, err := c.compute(ctx, obj.Path, file)
	if err == nil && present.ETag != obj.ETag {
		return ErrChanged
	}
	return err
}

func (c *hashCache) load(path string) stampedHash {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byPath[path]
}

func (c *hashCache) store(path string, hash stampedHash) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byPath == nil {
		c.byPath = map[string]stampedHash{}
	}
	c.byPath[path] = hash
}

func (c *hashCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byPath = nil
}

// copyUntilDone is an io.Copy that an interrupt can stop.
func copyUntilDone(ctx context.Context, to io.Writer, from io.Reader) (int64, error) {
	const step = 8 << 20
	var total int64
	for ctx.Err() == nil {
		n, err := io.Copy(to, io.LimitReader(from, step))
		total += n
		if err != nil || n < step {
			return total, err
		}
	}
	return total, ctx.Err()
}
