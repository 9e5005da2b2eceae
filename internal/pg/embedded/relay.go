package embedded

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"time"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres"
)

// relay stands between the library and its repository. The library skips a checksum that it
// cannot fetch, and takes no HTTP client. Through the relay it always gets one, if only a wrong one.
type relay struct {
	url        string
	repository string
	server     *http.Server

	mu      sync.Mutex
	failure error
}

// defaultRepository is the library's, which it does not export.
func defaultRepository() string {
	return reflect.ValueOf(embeddedpostgres.DefaultConfig()).FieldByName("binaryRepositoryURL").String()
}

func startRelay(repository string) (*relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &relay{url: "http://" + listener.Addr().String(), repository: repository}
	r.server = &http.Server{Handler: r, ReadHeaderTimeout: time.Minute}
	go func() { _ = r.server.Serve(listener) }() // it ends when it is closed
	return r, nil
}

func (r *relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	content, err := r.fetch(request)
	if err == nil {
		_, _ = w.Write(content) // the library reports a download that is cut
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if strings.HasSuffix(request.URL.Path, ".sha256") {
		err = fmt.Errorf("the download is not used, as its checksum cannot be fetched: %w", err)
	} else {
		w.WriteHeader(http.StatusBadGateway)
	}
	r.failure = cmp.Or(r.failure, err)
}

func (r *relay) fetch(request *http.Request) ([]byte, error) {
	onward, err := http.NewRequestWithContext(request.Context(), http.MethodGet, r.repository+request.URL.Path, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(onward)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", onward.URL, response.Status)
	}
	return io.ReadAll(response.Body)
}

// close returns the first fault of the repository, if it had any.
func (r *relay) close() error {
	_ = r.server.Close() // nothing is under way
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.failure
}
