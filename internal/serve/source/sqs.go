package source

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/orderly/orderly/internal/serve/events"
)

const (
	// The most that SQS allows.
	pollSeconds     = 20
	messagesPerPoll = 10

	pollers      = 4
	roundTimeout = 3 * pollSeconds * time.Second // for receiving, queueing and deleting together
)

// SQS returns a function that empties the queue until its context ends.
func (r Receiver) SQS(ctx context.Context, queueURL string) (func(context.Context), error) {
	client, err := newSQSClient(ctx, queueURL)
	if err != nil {
		return nil, err
	}
	q := queue{Receiver: r, client: client, url: &queueURL}
	return func(ctx context.Context) {
		var polling sync.WaitGroup
		for range pollers {
			polling.Go(func() { r.keepReceiving(ctx, "sqs", service{name: "the SQS queue"}, q.poll) })
		}
		polling.Wait()
	}, nil
}

type queue struct {
	Receiver
	client *sqs.Client
	url    *string
}

// poll moves some messages into the sink. Those that it fails to delete come
// again, which does no harm.
func (q queue) poll(ctx context.Context, up func()) error {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	received, err := q.client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl: q.url, MaxNumberOfMessages: messagesPerPoll, WaitTimeSeconds: pollSeconds,
	})
	if err != nil {
		return err
	}
	if len(received.Messages) > 0 {
		var notifications [][]events.Object
		for _, message := range received.Messages {
			notifications = append(notifications, q.parse(ctx, "sqs", []byte(aws.ToString(message.Body))))
		}
		if err := q.submit(ctx, "sqs", notifications...); err != nil {
			return fmt.Errorf("queue the messages: %w", err)
		}
		if err := q.delete(ctx, received.Messages); err != nil {
			return err
		}
	}
	up()
	return nil
}

func (q queue) delete(ctx context.Context, messages []types.Message) error {
	entries := make([]types.DeleteMessageBatchRequestEntry, len(messages))
	for i, message := range messages {
		entries[i] = types.DeleteMessageBatchRequestEntry{Id: new(strconv.Itoa(i)), ReceiptHandle: message.ReceiptHandle}
	}
	deleted, err := q.client.DeleteMessageBatch(ctx, &sqs.DeleteMessageBatchInput{QueueUrl: q.url, Entries: entries})
	if err == nil && len(deleted.Failed) > 0 {
		return fmt.Errorf("%d messages were not deleted, and will come again: %s", len(deleted.Failed), aws.ToString(deleted.Failed[0].Code))
	}
	return err
}
