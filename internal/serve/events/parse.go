// Package events finds the files that a bucket notification names.
//
// An event is only a hint. Whether it tells of an upload or a delete, and when,
// is ignored: whoever acts on it looks at the object as it is now. That is what
// makes repeated, reordered and forged events harmless.
package events

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
)

// maxEnvelopes is how deep a notification may be wrapped. The most that AWS
// produces is two: SNS inside the SQS batch that a Lambda receives.
const maxEnvelopes = 4

// Object is an object that may have changed.
type Object struct{ Bucket, Key string }

// notification has the fields of every shape that Parse knows.
type notification struct {
	Records []record // S3 and MinIO, and a Lambda's batch
	Key     string   // only MinIO's webhook has this
	Message string   // SNS
	Source  string   // EventBridge
	Detail  entity   // EventBridge
}

type record struct {
	EventSource string
	S3          entity

	// A Lambda's batch has these, from SQS or from SNS.
	Body      string
	MessageID string
	SNS       struct{ Message string }
}

type entity struct {
	Bucket struct{ Name string }
	Object struct{ Key string }
}

// Parse returns the objects that a notification names: none for a test event,
// or for JSON of some other kind. If one message of a batch is malformed, the
// objects of the others come with the error.
func Parse(payload []byte) ([]Object, error) {
	objects, err := parse(payload, maxEnvelopes)
	if err != nil {
		err = fmt.Errorf("not a bucket notification: %w", err)
	}
	return objects, err
}

func parse(payload []byte, envelopes int) (objects []Object, err error) {
	if envelopes < 0 {
		return nil, errors.New("too many envelopes")
	}
	var n notification
	if err := json.Unmarshal(payload, &n); err != nil {
		return nil, err
	}
	if n.Source == "aws.s3" {
		return n.Detail.eitherSpelling(), nil
	}
	wrapped := []string{n.Message}
	for _, r := range n.Records {
		wrapped = append(wrapped, r.Body, r.SNS.Message)
		// S3 and MinIO's webhook encode the key. Other records of MinIO's may not.
		if r.EventSource == "minio:s3" && n.Key == "" {
			objects = append(objects, r.S3.eitherSpelling()...)
		} else {
			objects = append(objects, r.S3.named(r.S3.decodedKey())...)
		}
	}
	for _, message := range wrapped {
		if message != "" {
			more, failure := parse([]byte(message), envelopes-1)
			objects = append(objects, more...)
			err = errors.Join(err, failure)
		}
	}
	return objects, err
}

// decodedKey undoes the key's URL encoding. A key that is not validly encoded is returned as it is.
func (e entity) decodedKey() string {
	if key, err := url.QueryUnescape(e.Object.Key); err == nil {
		return key
	}
	return e.Object.Key
}

// eitherSpelling is for senders that may or may not have encoded the key.
// Looking at an object that is not there costs little.
func (e entity) eitherSpelling() []Object {
	objects := e.named(e.Object.Key)
	if key := e.decodedKey(); key != e.Object.Key {
		objects = append(objects, e.named(key)...)
	}
	return objects
}

func (e entity) named(key string) []Object {
	if e.Bucket.Name == "" || key == "" {
		return nil
	}
	return []Object{{Bucket: e.Bucket.Name, Key: key}}
}
