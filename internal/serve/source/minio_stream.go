package source

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/notification"

	"github.com/orderly/orderly/internal/serve/events"
)

// backlog is how many events may wait for the database.
const backlog = 20_000

var changes = []string{string(notification.ObjectCreatedAll), string(notification.ObjectRemovedAll)}

// stream is MinIO's notifications for one source. They have no replay, so every
// subscription, the first too, is followed by a sweep for what came before it.
type stream struct {
	Receiver
	server minioServer
	source string
}

// follow submits events until something fails.
func (s stream) follow(ctx context.Context, up func()) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	subscribed := make(chan struct{}, 1)
	client, err := s.server.connect(ctx, func() {
		select {
		case subscribed <- struct{}{}:
		default:
		}
	})
	if err != nil {
		return err
	}
	bucket, prefix, _ := strings.Cut(strings.TrimPrefix(s.source, "s3://"), "/")
	objects := make(chan events.Object, backlog)
	go func() {
		infos := client.ListenBucketNotification(ctx, bucket, prefix, "", changes)
		cancel(pump(infos, objects))
	}()

	for {
		select {
		case <-subscribed:
			up()
			s.Log.InfoContext(ctx, "listening to MinIO", "source", s.source)
			s.Sink.Sweep(s.source)
		case first := <-objects:
			notifications := [][]events.Object{{first}}
			for range len(objects) {
				notifications = append(notifications, []events.Object{<-objects})
			}
			if err := s.submit(ctx, "listen", notifications...); err != nil {
				return fmt.Errorf("queue the events: %w", err)
			}
		case <-ctx.Done():
			if _, refused := errors.AsType[minio.ErrorResponse](context.Cause(ctx)); refused {
				s.server.settings.Renew() // the credentials may have expired
			}
			return context.Cause(ctx)
		}
	}
}

// pump reads the stream without ever waiting, since MinIO silently drops the
// events of a slow reader. Here, unlike in a webhook, keys are not encoded.
func pump(in <-chan notification.Info, out chan<- events.Object) error {
	for info := range in {
		if info.Err != nil {
			return info.Err
		}
		for _, record := range info.Records {
			select {
			case out <- events.Object{Bucket: record.S3.Bucket.Name, Key: record.S3.Object.Key}:
			default:
				return errors.New("events came faster than they could be queued")
			}
		}
	}
	return errors.New("the stream ended")
}
