package objstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

func (b *bucket) read(ctx context.Context, obj Object, offset, length int64) (io.ReadCloser, error) {
	input := &s3.GetObjectInput{Bucket: &b.name, Key: b.key(obj.Path), IfMatch: new(`"` + obj.ETag + `"`)}
	if length < obj.Size {
		input.Range = new("bytes=" + byteRange(offset, length))
	}
	output, err := b.client.GetObject(ctx, input)
	if err == nil && wasUnpacked(output) {
		// Asking for gzip from the start would invite proxies to pack what is stored plain.
		_ = output.Body.Close()
		output, err = b.client.GetObject(ctx, input, acceptEncoding("gzip"))
	}
	if err != nil {
		return nil, b.explain(ctx, err)
	}
	if err := checkDownload(output, obj, offset, length); err != nil {
		_ = output.Body.Close()
		return nil, err
	}
	return output.Body, nil
}

// checkDownload makes sure that the store is sending the version and the bytes
// that were asked for, since some stores ignore If-Match or Range.
func checkDownload(output *s3.GetObjectOutput, obj Object, offset, length int64) error {
	wantsRange := length < obj.Size
	sentRange := aws.ToString(output.ContentRange)
	switch {
	case output.ETag != nil && unquote(output.ETag) != obj.ETag:
		return ErrChanged
	case wasUnpacked(output):
		return errNotAsListed
	case wantsRange && sentRange == "":
		return errors.New("the store does not support ranged reads of this file; " +
			"upload it without Content-Encoding, and check that no proxy drops the Range header")
	case sentRange != "" && !isRange(sentRange, byteRange(offset, length), obj.Size):
		return errNotAsListed
	case aws.ToInt64(output.ContentLength) > length:
		return errNotAsListed
	}
	return nil
}

// byteRange spells a range as HTTP does, by its first and last byte.
func byteRange(offset, length int64) string { return fmt.Sprintf("%d-%d", offset, offset+length-1) }

// wasUnpacked reports whether Google Cloud Storage undid the object's gzip on the way.
func wasUnpacked(output *s3.GetObjectOutput) bool {
	response, ok := awsmiddleware.GetRawResponse(output.ResultMetadata).(*smithyhttp.Response)
	return ok && response.Header.Get("X-Goog-Stored-Content-Encoding") == "gzip" && aws.ToString(output.ContentEncoding) != "gzip"
}

// isRange reports whether a Content-Range header gives the wanted range of an object of that size.
func isRange(header, wanted string, size int64) bool {
	sent, total, _ := strings.Cut(strings.TrimLeft(header, "bytes ="), "/")
	return sent == wanted && (total == "*" || total == fmt.Sprint(size))
}
