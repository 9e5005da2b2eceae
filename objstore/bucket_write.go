package objstore

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/encoding/httpbinding"
)

// copiedPerTimeout is how many bytes of a copy earn the store one more stall
// timeout. A store may send nothing until the whole copy is done.
const copiedPerTimeout = 64 << 20

var errUnconfirmed = transientf("the store answered 200 but did not confirm that the object is in place")

func (b *bucket) put(ctx context.Context, path string, content *io.SectionReader) error {
	if isFolder(path) {
		return errNotAFile
	}
	return b.upload(ctx, path, content, content.Size())
}

func (b *bucket) move(ctx context.Context, from, to string) error {
	if isFolder(to) {
		return errNotAFile
	}
	obj, version, err := b.head(ctx, from)
	if err != nil {
		return err
	}
	if obj.Size > b.copyLimit {
		err = b.uploadAgain(ctx, obj, to)
	} else {
		err = b.copyTo(ctx, obj, to)
	}
	if err != nil {
		return err
	}
	if isGone := b.removeVersion(ctx, from, version); isGone {
		return nil
	}
	return b.remove(ctx, from)
}

func (b *bucket) copyTo(ctx context.Context, obj Object, to string) error {
	input := &s3.CopyObjectInput{
		Bucket:            &b.name,
		Key:               b.key(to),
		CopySource:        new(httpbinding.EscapePath(b.name+"/"+b.prefix+obj.Path, false)),
		CopySourceIfMatch: new(`"` + obj.ETag + `"`),
	}
	waitLonger := func(o *s3.Options) {
		if guard, ok := o.HTTPClient.(stallGuard); ok {
			guard.timeout *= time.Duration(1 + obj.Size/copiedPerTimeout)
			o.HTTPClient = guard
		}
	}
	output, err := b.client.CopyObject(ctx, input, waitLonger)
	if err != nil {
		return b.explain(ctx, err)
	}
	// A copy may get an ETag of its own. If the store names none, an object
	// that has the original's ETag is proof enough.
	etag := obj.ETag
	if result := output.CopyObjectResult; result != nil && aws.ToString(result.ETag) != "" {
		etag = unquote(result.ETag)
	}
	return b.confirm(ctx, to, etag, obj.Size)
}

// uploadAgain copies an object that is too large for the store to copy by itself.
func (b *bucket) uploadAgain(ctx context.Context, obj Object, to string) error {
	body, err := b.read(ctx, obj, 0, obj.Size)
	if err != nil {
		return err
	}
	defer body.Close()
	content := &stream{ReadCloser: body, remaining: obj.Size, describe: func(err error) error { return err }}
	return b.upload(ctx, to, content, obj.Size)
}

// confirm looks for what was just written. A store sends the status of a copy,
// or of an upload in parts, before it knows the outcome. The ETag tells the new
// object from one that it was to replace.
func (b *bucket) confirm(ctx context.Context, path, etag string, size int64) error {
	found, err := b.stat(ctx, path)
	switch {
	case errors.Is(err, ErrNotFound):
		return errUnconfirmed
	case err != nil:
		return err
	case found.ETag != etag || found.Size != size:
		return errUnconfirmed
	}
	return nil
}

// removeVersion deletes one version of an object, which a versioned bucket would
// keep and bill after a plain delete. It reports whether the path is now empty.
// It is not if a policy or a lock forbids this, or an older version has come to light.
func (b *bucket) removeVersion(ctx context.Context, path, version string) bool {
	if version == "" || version == "null" {
		return false
	}
	if _, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: b.key(path), VersionId: &version}); err != nil {
		return false
	}
	_, err := b.stat(ctx, path)
	return errors.Is(err, ErrNotFound)
}

func (b *bucket) remove(ctx context.Context, path string) error {
	if isFolder(path) {
		return errNotAFile
	}
	_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: b.key(path)})
	if err = b.explain(ctx, err); errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}
