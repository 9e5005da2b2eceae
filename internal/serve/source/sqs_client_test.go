package source

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestMain(m *testing.M) { testrig.Main(m) }

// answering hands requests to handle, so that none leaves the process.
func answering(handle http.HandlerFunc) func(*sqs.Options) {
	return func(o *sqs.Options) {
		o.HTTPClient = smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) {
			w := httptest.NewRecorder()
			handle(w, r)
			return w.Result(), nil
		})
	}
}

func TestQueueURLDecidesHostAndRegion(t *testing.T) {
	const fips, dualStack = "AWS_USE_FIPS_ENDPOINT", "AWS_USE_DUALSTACK_ENDPOINT"
	for _, c := range []struct{ queue, setting, host, region string }{
		{"sqs.eu-west-1.amazonaws.com", "", "sqs.eu-west-1.amazonaws.com", "eu-west-1"},
		{"eu-west-1.queue.amazonaws.com", "", "sqs.eu-west-1.amazonaws.com", "eu-west-1"},
		{"cn-north-1.queue.amazonaws.com.cn", "", "sqs.cn-north-1.amazonaws.com.cn", "cn-north-1"},
		{"queue.amazonaws.com", "", "sqs.us-east-1.amazonaws.com", "us-east-1"},
		{"sqs.us-east-2.amazonaws.com", fips, "sqs-fips.us-east-2.amazonaws.com", "us-east-2"},
		{"sqs.us-east-2.amazonaws.com", dualStack, "sqs.us-east-2.api.aws", "us-east-2"},
		{"vpce-1.sqs.us-east-2.vpce.amazonaws.com", fips, "vpce-1.sqs.us-east-2.vpce.amazonaws.com", "us-east-2"},
		{"localhost:9324", dualStack, "localhost:9324", "ap-south-1"},
	} {
		t.Run(c.queue+" "+c.setting, func(t *testing.T) {
			t.Setenv("AWS_REGION", "ap-south-1")
			if c.setting != "" {
				t.Setenv(c.setting, "true")
			}
			url := "https://" + c.queue + "/123456789012/orders"
			client, err := newSQSClient(t.Context(), url)
			if err != nil {
				t.Fatal(err)
			}
			_, err = client.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: &url}, answering(func(_ http.ResponseWriter, r *http.Request) {
				if signature := r.Header.Get("Authorization"); r.URL.Host != c.host || !strings.Contains(signature, "/"+c.region+"/sqs/") {
					t.Errorf("sent to %s with %s", r.URL.Host, signature)
				}
			}))
			if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestQueueIsPolledWithNewCredentialsOnceTheyExpire(t *testing.T) {
	file := filepath.Join(t.TempDir(), "credentials")
	issue := func(key string) {
		if err := os.WriteFile(file, fmt.Appendf(nil, "[default]\naws_access_key_id = %s\naws_secret_access_key = s\n", key), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Authorization"), "=OLD/") {
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprint(w, `{"__type": "com.amazon.coral.service#ExpiredTokenException"}`)
		}
	}))
	defer server.Close()
	issue("OLD")
	client, err := newSQSClient(t.Context(), server.URL+"/1/orders")
	if err != nil {
		t.Fatal(err)
	}
	issue("NEW")
	q := queue{client: client, url: new(server.URL + "/1/orders")}
	if err := q.poll(t.Context(), func() {}); err == nil || !strings.Contains(err.Error(), "ExpiredToken") {
		t.Errorf("the first poll got %v", err)
	}
	if err := q.poll(t.Context(), func() {}); err != nil {
		t.Errorf("the second poll got %v", err)
	}
}
