package serve_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/orderly/orderly/internal/dev/testrig"
)

const loadsQuery = `select trigger, sum(files_loaded) from orderly.runs where files_loaded > 0 group by 1`

// useOwnMinIO moves the world to a server that the test may configure or restart.
func (w *world) useOwnMinIO(env ...string) *testrig.MinIO {
	testrig.RequireMinIO(w.t)
	minio, err := testrig.StartMinIO(w.t.Context(), env...)
	must(w.t, err)
	w.t.Cleanup(func() { must(w.t, minio.Close()) })
	w.bucket, w.env = minio.NewBucket(w.t), minio.Env()
	return minio
}

func TestMinIOWebhookLoadsAnAwkwardPathOnce(t *testing.T) {
	w := newWorld(t)
	// MinIO has to be told an address before the replica has one.
	relay := httptest.NewUnstartedServer(nil)
	defer relay.Close()
	w.useOwnMinIO("MINIO_NOTIFY_WEBHOOK_ENABLE_W=on", "MINIO_NOTIFY_WEBHOOK_AUTH_TOKEN_W="+token,
		"MINIO_NOTIFY_WEBHOOK_ENDPOINT_W=http://"+relay.Listener.Addr().String()+"/events",
		"MINIO_NOTIFY_WEBHOOK_QUEUE_DIR_W="+t.TempDir())
	target, err := url.Parse(w.spawn().started().url)
	must(t, err)
	relay.Config.Handler = httputil.NewSingleHostReverseProxy(target)
	relay.Start()
	_, err = w.bucket.Client.PutBucketNotificationConfiguration(t.Context(), notifying(w.bucket.Name, "arn:minio:sqs::W:webhook"))
	must(t, err)

	w.bucket.Put("in/of no use.txt", []byte("must not jam MinIO's queue"))
	w.put(awkward, order(1))
	w.awaitModel()
	w.awaitIdle()
	w.want(loadsQuery, "event|1")
}

func notifying(bucket, queue string) *s3.PutBucketNotificationConfigurationInput {
	return &s3.PutBucketNotificationConfigurationInput{Bucket: &bucket, NotificationConfiguration: &types.NotificationConfiguration{
		QueueConfigurations: []types.QueueConfiguration{{QueueArn: &queue, Events: []types.Event{"s3:ObjectCreated:*", "s3:ObjectRemoved:*"}}},
	}}
}

func TestListenLoadsAnAwkwardPathOnceAndRidesOutARestart(t *testing.T) {
	w := newWorld(t)
	minio := w.useOwnMinIO()
	w.serve = ", minio_listen: true"
	r := w.spawn().started()
	w.awaitCatchUps(r, 1)
	w.put(awkward, order(1))
	w.awaitModel()
	w.want(loadsQuery, "event|1")

	must(t, minio.Restart(t.Context()))
	w.awaitCatchUps(r, 2)
	w.put("after.csv", order(2))
	w.awaitModel()
	w.want(loadsQuery, "event|2")
}

func TestListenSweepsForWhatItMissedInAGap(t *testing.T) {
	testrig.RequireMinIO(t)
	w := newWorld(t)
	w.serve = ", minio_listen: true"
	first, resume := make(chan struct{}, 1), make(chan struct{})
	first <- struct{}{}
	w.bucket.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Has("events") {
			select {
			case <-first:
				return // a stream that ends cleanly, which minio-go does not report
			case <-r.Context().Done():
			case <-resume:
			}
		}
		next.ServeHTTP(out, r)
	})
	r := w.start()
	r.awaitLog("trigger=catch-up")
	w.put("missed.csv", order(1))
	close(resume)
	w.awaitCatchUps(r, 2)
	w.awaitModel()
	w.want(loadsQuery, "catch-up|1")
}

// awaitCatchUps keeps making events of no use, since MinIO answers a
// subscription only with its first event or keep-alive.
func (w *world) awaitCatchUps(r *replica, n int) {
	w.t.Helper()
	if !eventually(func() bool {
		w.bucket.Put("in/_nudge", nil)
		return strings.Count(r.log.String(), "trigger=catch-up status=success") >= n
	}) {
		w.t.Fatalf("fewer than %d sweeps followed a subscription", n)
	}
}
