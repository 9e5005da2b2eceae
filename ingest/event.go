package ingest

import (
	"context"
	"errors"

	"github.com/orderly/orderly/internal/serve/events"
)

// HandleEvent loads the files that a bucket notification names, and returns a
// result for each table that they belong to. Acknowledge the notification only
// if the error is nil.
//
// The payload may come from S3 (directly, or through SNS or EventBridge) or
// from MinIO, or be the SQS or SNS batch that a Lambda receives. It is only a
// hint: each file is loaded as it is now. A notification that names no file of
// any table, such as a test event, gives no results and no error.
func (w *Worker) HandleEvent(ctx context.Context, payload []byte) ([]Result, error) {
	objects, err := events.Parse(payload)
	var results []Result
	for _, table := range w.cfg.Tables {
		if paths := events.Paths(table, objects); len(paths) > 0 {
			more, failure := w.Sync(ctx, SyncOptions{Table: table.Name.String(), Paths: paths, Trigger: "event"})
			results, err = append(results, more...), errors.Join(err, failure)
		}
	}
	return results, err
}
