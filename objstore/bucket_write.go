package objstore

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/encoding/httpbinding"
)

const (
	maxParts     = 10_000 // S3's limit
	abortTimeout = 10 * time.Second
)

// part is one piece of a multipart upload.
type part struct {
	upload         *string
	number         *int32
	offset, length int64
}

func (b *bucket) put(ctx context.Context, path string, content *io.SectionReader) error {
	if isFolder(path) {
		return errNotAFile
	}
	if content.Size() > b.partSize {
		return b.inParts(ctx, path, content.Size(), func(p part) (*string, error) {
			return b.uploadPart(ctx, path, p, io.NewSectionReader(content, p.offset, p.length))
		})
	}
	sum, err := contentMD5(content)
	if err != nil {
		return err
	}
	_, err = b.client.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.name, Key: b.key(path), Body: content, ContentMD5: sum})
	return b.explain(ctx, err)
}

func (b *bucket) uploadPart(ctx context.Context, path string, p part, content *io.SectionReader) (*string, error) {
	sum, err := contentMD5(content)
	if err != nil {
		return nil, err
	}
	output, err := b.client.UploadPart(ctx, &s3.UploadPartInput{
		Bucket: &b.name, Key: b.key(path), UploadId: p.upload, PartNumber: p.number, Body: content, ContentMD5: sum,
	})
	if err != nil {
		return nil, b.explain(ctx, err)
	}
	return output.ETag, nil
}

func contentMD5(content *io.SectionReader) (*string, error) {
	hash := md5.New()
	_, err := io.Copy(hash, io.NewSectionReader(content, 0, content.Size()))
	return new(base64.StdEncoding.EncodeToString(hash.Sum(nil))), err
}

func (b *bucket) move(ctx context.Context, from, to string) error {
	if isFolder(to) {
		return errNotAFile
	}
	obj, err := b.stat(ctx, from)
	if err != nil {
		return err
	}
	if err := b.copyTo(ctx, obj, to); err != nil {
		return err
	}
	return b.remove(ctx, from)
}

func (b *bucket) copyTo(ctx context.Context, obj Object, to string) error {
	source, version := new(httpbinding.EscapePath(b.name+"/"+b.prefix+obj.Path, false)), new(`"`+obj.ETag+`"`)
	if obj.Size <= b.partSize {
		_, err := b.client.CopyObject(ctx, &s3.CopyObjectInput{Bucket: &b.name, Key: b.key(to), CopySource: source, CopySourceIfMatch: version})
		return b.explain(ctx, err)
	}
	return b.inParts(ctx, to, obj.Size, func(p part) (*string, error) {
		output, err := b.client.UploadPartCopy(ctx, &s3.UploadPartCopyInput{
			Bucket: &b.name, Key: b.key(to), UploadId: p.upload, PartNumber: p.number,
			CopySource: source, CopySourceIfMatch: version, CopySourceRange: byteRange(p.offset, p.length),
		})
		if err != nil {
			return nil, b.explain(ctx, err)
		}
		if output.CopyPartResult == nil {
			return nil, transientf("the store did not confirm part %d of the copy", *p.number)
		}
		return output.CopyPartResult.ETag, nil
	})
}

// inParts writes an object through a multipart upload; send returns each part's ETag.
func (b *bucket) inParts(ctx context.Context, path string, size int64, send func(part) (*string, error)) error {
	upload, err := b.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: &b.name, Key: b.key(path)})
	if err != nil {
		return b.explain(ctx, err)
	}
	var sent types.CompletedMultipartUpload
	partSize := max(b.partSize, size/maxParts+1)
	for number, offset := int32(1), int64(0); offset < size; number, offset = number+1, offset+partSize {
		p := part{upload: upload.UploadId, number: new(number), offset: offset, length: min(partSize, size-offset)}
		etag, err := send(p)
		if err != nil {
			return errors.Join(err, b.abort(ctx, path, upload.UploadId))
		}
		sent.Parts = append(sent.Parts, types.CompletedPart{PartNumber: p.number, ETag: etag})
	}
	_, err = b.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: &b.name, Key: b.key(path), UploadId: upload.UploadId, MultipartUpload: &sent,
	})
	if err != nil {
		return errors.Join(b.explain(ctx, err), b.abort(ctx, path, upload.UploadId))
	}
	return nil
}

// abort runs even after an interrupt, because abandoned parts are invisible but billed.
func (b *bucket) abort(ctx context.Context, path string, upload *string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
	defer cancel()
	_, err := b.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &b.name, Key: b.key(path), UploadId: upload})
	if err != nil {
		// Only the text is kept, so that the first fault alone decides on a retry.
		return fmt.Errorf("the unfinished upload was left behind: %s", b.explain(ctx, err).Error())
	}
	return nil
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
