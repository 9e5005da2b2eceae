package parquet

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

const (
	maxThriftDepth = 32
	maxThriftList  = 1 << 18
)

var (
	compact thrift.CompactProtocol

	errThriftShape = errors.New("its metadata is nested too deeply, or holds a kind of value that Parquet does not use")
	errThriftList  = overLimit("lists more than the limit of 262,144 row groups, columns or other entries")
)

// decodeThrift fills a struct from the start of data, and returns its size.
// parquet-go makes room for whatever length a list claims and recurses without
// end, so the struct is walked first. What it gets may share data's memory.
func decodeThrift[T any](data []byte, into *T) (size int, err error) {
	walked := compact.NewReaderFromBytes(data)
	if err := walkThrift(walked, thrift.STRUCT, 0); errors.Is(err, io.EOF) {
		return 0, io.ErrUnexpectedEOF
	} else if err != nil {
		return 0, err
	}
	decoder := thrift.NewDecoder(compact.NewReaderFromBytes(data[:walked.BytesRead()]))
	decoder.SetStrict(true) // or it could lose step with the walk
	return walked.BytesRead(), decoder.Decode(into)
}

func walkThrift(r thrift.Reader, kind thrift.Type, depth int) (err error) {
	if depth > maxThriftDepth {
		return errThriftShape
	}
	switch kind {
	case thrift.I8:
		_, err = r.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = r.ReadInt64()
	case thrift.DOUBLE:
		_, err = r.ReadFloat64()
	case thrift.BINARY:
		_, err = r.ReadBytes()
	case thrift.LIST:
		var list thrift.List
		list, err = r.ReadList()
		if list.Size > maxThriftList {
			return errThriftList
		}
		for ; list.Size > 0 && err == nil; list.Size-- {
			err = walkThrift(r, list.Type, depth+1)
		}
	case thrift.STRUCT:
		for err == nil {
			var field thrift.Field
			field, err = r.ReadField()
			if err != nil || field.Type == thrift.STOP {
				break
			}
			if field.Type != thrift.TRUE && field.Type != thrift.FALSE { // a boolean's value is in the field's header
				err = walkThrift(r, field.Type, depth+1)
			}
		}
	default:
		return errThriftShape
	}
	return err
}
