package events

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/config"
)

const (
	key     = "in/a b+c%20注文.csv"
	encoded = "in/a+b%2Bc%2520%E6%B3%A8%E6%96%87.csv"
)

func s3Record(source, key string) string {
	return fmt.Sprintf(`{"eventVersion":"2.5","eventSource":%q,"eventTime":"2026-03-01T00:00:00","source":{"host":"h"},
		"s3":{"bucket":{"name":"b"},"object":{"key":%q,"size":5}}}`, source, key)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func TestKeysAreDecodedAsEachSourceEncodesThem(t *testing.T) {
	direct := `{"Records":[` + s3Record("aws:s3", encoded) + `]}`
	sns := `{"Type":"Notification","Message":` + quote(direct) + `}`
	bridge := `{"source":"aws.s3","detail-type":"Object Deleted","detail":{"bucket":{"name":"b"},"object":{"key":%q}}}`
	for name, c := range map[string]struct {
		payload string
		want    []string
	}{
		"S3":                     {direct, []string{key}},
		"SNS":                    {sns, []string{key}},
		"Lambda from SNS":        {`{"Records":[{"EventSource":"aws:sns","Sns":{"Message":` + quote(direct) + `}}]}`, []string{key}},
		"Lambda from SNS by SQS": {`{"Records":[{"eventSource":"aws:sqs","body":` + quote(sns) + `}]}`, []string{key}},
		"EventBridge, plain":     {fmt.Sprintf(bridge, "in/a.csv"), []string{"in/a.csv"}},
		"EventBridge, in doubt":  {fmt.Sprintf(bridge, "in/a+b.csv"), []string{"in/a+b.csv", "in/a b.csv"}},
		"EventBridge, raw":       {fmt.Sprintf(bridge, "in/100%.csv"), []string{"in/100%.csv"}},
		"MinIO webhook": {
			`{"Key":` + quote("b/"+key) + `,"Records":[` + s3Record("minio:s3", strings.ReplaceAll(encoded, "/", "%2F")) + `]}`, []string{key},
		},
		"MinIO stream":     {`{"Records":[` + s3Record("minio:s3", "a%20b.csv") + `]}`, []string{"a%20b.csv", "a b.csv"}},
		"MinIO keep-alive": {`{"Records":null}`, nil},
		"test event":       {`{"Service":"Amazon S3","Event":"s3:TestEvent","Bucket":"b"}`, nil},
		"another service":  {`{"source":"aws.ec2","detail":{"state":"running"}}`, nil},
	} {
		var want []Object
		for _, key := range c.want {
			want = append(want, Object{"b", key})
		}
		if got, err := Parse([]byte(c.payload)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestMalformedPayloadsAreErrors(t *testing.T) {
	deep := "{}"
	for range maxEnvelopes + 1 {
		deep = `{"Message":` + quote(deep) + `}`
	}
	for _, payload := range []string{"", "hello", "[]", `{"Records":7}`, `{"Message":"hello"}`, deep} {
		if got, err := Parse([]byte(payload)); err == nil || got != nil {
			t.Errorf("%s: got %q, %v", payload, got, err)
		}
	}
}

func TestOneMalformedMessageHidesNoOther(t *testing.T) {
	good := quote(`{"Records":[` + s3Record("aws:s3", "a.csv") + `]}`)
	got, err := Parse([]byte(`{"Records":[{"body":"hello"},{"body":` + good + `}]}`))
	if err == nil || !slices.Equal(got, []Object{{"b", "a.csv"}}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOnlyATablesOwnFilesArePaths(t *testing.T) {
	objects := []Object{{"other", "in/x.csv"}, {"b/in", "x.csv"}}
	for _, key := range []string{
		"in/z.csv", "in/d/a.csv", "in/z.csv",
		"inbox/x.csv", "in/d/", "in/notes.txt", "in/_tmp/x.csv", "in/../x.csv", "in/\x00.csv", "in/\xff.csv",
		"in/" + strings.Repeat("x", maxKeyBytes) + ".csv",
	} {
		objects = append(objects, Object{"b", key})
	}
	if got := Paths(&config.Table{Source: "s3://b/in/"}, objects); !slices.Equal(got, []string{"d/a.csv", "z.csv"}) {
		t.Errorf("got %q", got)
	}
}
