package serve_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// motoQueue is an SQS queue, with the S3 beside it.
type motoQueue struct {
	t   *testing.T
	sqs *sqs.Client
	s3  *s3.Client
	url *string
}

func startMoto(t *testing.T) motoQueue {
	moto := &replica{t: t, cmd: exec.Command(testrig.RequireProgram(t, "moto_server"), "-H", "127.0.0.1", "-p", "0")}
	moto.launch()
	settings, err := config.LoadDefaultConfig(t.Context())
	must(t, err)
	endpoint := &moto.awaitLog(`Running on (http://127.0.0.1:\d+)`)[1]
	q := motoQueue{
		t:   t,
		sqs: sqs.NewFromConfig(settings, func(o *sqs.Options) { o.BaseEndpoint = endpoint }),
		s3:  s3.NewFromConfig(settings, func(o *s3.Options) { o.BaseEndpoint, o.UsePathStyle = endpoint, true }),
	}
	made, err := q.sqs.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: new("orders"), Attributes: map[string]string{"VisibilityTimeout": "2"}})
	must(t, err)
	q.url = made.QueueUrl
	return q
}

func (q motoQueue) send(body string) {
	_, err := q.sqs.SendMessage(q.t.Context(), &sqs.SendMessageInput{QueueUrl: q.url, MessageBody: &body})
	must(q.t, err)
}

func (q motoQueue) empty() bool {
	got, err := q.sqs.GetQueueAttributes(q.t.Context(), &sqs.GetQueueAttributesInput{QueueUrl: q.url, AttributeNames: []types.QueueAttributeName{"All"}})
	must(q.t, err)
	return got.Attributes["ApproximateNumberOfMessages"] == "0" && got.Attributes["ApproximateNumberOfMessagesNotVisible"] == "0"
}

func TestSQSMessagesOfEveryShapeAreDeletedOnlyOnceQueued(t *testing.T) {
	w := newWorld(t)
	q := startMoto(t)
	w.serve = fmt.Sprintf(", sqs: %q", *q.url)
	r := w.start()
	w.query(`alter table orderly.river_job add constraint closed check (not args ? 'paths')`)
	w.put(awkward, order(1))
	w.put("by sns.csv", order(2))
	w.put("by+bridge.csv", order(3))

	// A namesake of the bucket has moto send its own test event and notification.
	_, err := q.s3.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &w.bucket.Name})
	must(t, err)
	_, err = q.s3.PutBucketNotificationConfiguration(t.Context(), notifying(w.bucket.Name, "arn:aws:sqs:us-east-1:123456789012:orders"))
	must(t, err)
	_, err = q.s3.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &w.bucket.Name, Key: new("in/" + awkward), Body: strings.NewReader("x")})
	must(t, err)
	r.awaitLog(`cannot receive events.*queue the messages`)
	if q.empty() {
		t.Fatal("a message was deleted although it could not be queued")
	}
	w.query(`alter table orderly.river_job drop constraint closed`)

	wrapped, err := json.Marshal(map[string]string{"Type": "Notification", "Message": w.event(created, "by sns.csv")})
	must(t, err)
	q.send(string(wrapped))
	q.send(fmt.Sprintf(`{"source":"aws.s3","detail":{"bucket":{"name":%q},"object":{"key":"in/by+bridge.csv"}}}`, w.bucket.Name))
	q.send("not JSON")
	w.awaitModel()
	w.want(loadsQuery, "event|3")
	if !eventually(q.empty) {
		t.Error("messages stayed in the queue")
	}
}
