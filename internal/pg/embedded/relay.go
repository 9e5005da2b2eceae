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

// relay is a local proxy between the library that downloads PostgreSQL and its
// repository. The library uses a download unchecked if it cannot fetch the checksum,
// and takes no HTTP client. The relay answers with an empty checksum instead,
// which no download matches.
type relay struct {
	url        string
	repository string
	server     *http.Server

	mu      sync.Mutex
	failure error
}

// defaultRepository returns the library's default, which it does not export.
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
