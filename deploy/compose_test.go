package deploy

import (
	"crypto/md5"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

type service struct {
	Entrypoint, Command []string
	Environment         map[string]string
	Healthcheck         struct{ Test []string }
	Volumes             []struct{ Source, Target string }
	Ports               []struct {
		HostIP string `json:"host_ip"`
	}
}

// services returns compose.yaml as docker-compose understands it, with nothing overridden.
func services(t *testing.T) map[string]service {
	t.Helper()
	output := run(t, []string{"ORDERLY_TOKEN="}, testrig.RequireProgram(t, "docker-compose"),
		"--env-file", os.DevNull, "--file", "../compose.yaml", "config", "--format", "json")
	var project struct{ Services map[string]service }
	must(t, json.Unmarshal([]byte(output), &project))
	return project.Services
}

func (s service) env(local *strings.Replacer) (env []string) {
	for name, value := range s.Environment {
		env = append(env, name+"="+local.Replace(value))
	}
	return env
}

// run runs a command as the service would, with the sources of its volumes in place of their targets.
func (s service) run(t *testing.T, local *strings.Replacer, argv ...string) {
	t.Helper()
	argv = slices.Clone(argv)
	for _, volume := range s.Volumes {
		for i := range argv {
			argv[i] = strings.ReplaceAll(argv[i], " "+volume.Target, " '"+volume.Source+"'")
		}
	}
	run(t, append(s.env(local), "MC_CONFIG_DIR="+t.TempDir()), argv...)
}

func TestComposeOffersHealthyServersOnLoopbackOnly(t *testing.T) {
	bound := map[string][]string{}
	for name, s := range services(t) {
		for _, port := range s.Ports {
			bound[name] = append(bound[name], port.HostIP)
			if len(s.Healthcheck.Test) == 0 {
				t.Errorf("%s has no health check", name)
			}
		}
	}
	loopback := []string{"127.0.0.1"}
	same(t, "addresses", map[string][]string{"postgres": loopback, "minio": loopback, "worker": loopback}, bound)
}

func TestComposeWorkerLogsInAsTheDatabasesUser(t *testing.T) {
	all := services(t)
	made := all["postgres"].Environment
	want := "postgres://" + made["POSTGRES_USER"] + ":" + made["POSTGRES_PASSWORD"] + "@postgres:5432/" + made["POSTGRES_DB"]
	same(t, "DATABASE_URL", want, all["worker"].Environment["DATABASE_URL"])
}

// The services run in their order as plain processes. Only addresses and paths are replaced.
func TestComposeLoadsTheDemoByWebhook(t *testing.T) {
	testrig.SkipIfShort(t)
	testrig.RequireMinIO(t)
	testrig.RequireProgram(t, "mc")
	all, database := services(t), testrig.EmptyDatabase(t)
	store, bucket, worker, upload := all["minio"], all["bucket"], all["worker"], all["upload"]

	// MinIO needs the worker's address before the worker has one.
	front := httptest.NewUnstartedServer(nil)
	t.Cleanup(front.Close)
	minio, err := testrig.StartMinIO(t.Context(),
		store.env(strings.NewReplacer("worker:8080", front.Listener.Addr().String(), "/queue", t.TempDir()))...)
	must(t, err)
	t.Cleanup(func() { must(t, minio.Close()) })
	local := strings.NewReplacer(
		"minio:9000", strings.TrimPrefix(minio.Endpoint, "http://"),
		"0.0.0.0:8080", "127.0.0.1:0",
		worker.Environment["DATABASE_URL"], database)
	store.run(t, local, store.Healthcheck.Test[1:]...)

	for range 2 { // every `up` runs it again
		bucket.run(t, local, slices.Concat(bucket.Entrypoint, bucket.Command)...)
	}

	config := write(t, t.TempDir(), "orderly.yaml", local.Replace(read(t, worker.Volumes[0].Source)))
	address, err := url.Parse(serve(t, worker.env(local), config))
	must(t, err)
	front.Config.Handler = httputil.NewSingleHostReverseProxy(address)
	front.Start()
	probe := strings.Replace(worker.Healthcheck.Test[len(worker.Healthcheck.Test)-1], "127.0.0.1:8080", address.Host, 1)
	await(t, "the worker's health check", func() bool {
		response, err := http.Get(probe)
		must(t, err)
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
	holds := func(condition string) func() bool {
		return func() bool { return slices.Equal(testrig.Query(t, database, "select "+condition), []string{"t"}) }
	}
	await(t, "the first sweep", holds(`exists (select from orderly.runs where status = 'success')`))

	upload.run(t, local, slices.Concat(upload.Entrypoint, upload.Command)...)
	await(t, "the demo's files", holds(`count(*) = 28 from orderly.manifest where status = 'loaded'`))
	await(t, "runs that events began", holds(`exists (select from orderly.runs where trigger = 'event' and files_loaded > 0)`))

	// The demo's own configuration, on its own folder, is the measure.
	demo := testrig.EmptyDatabase(t)
	direct := strings.NewReplacer("database: embedded", "database: "+demo, "source: exports", "source: "+upload.Volumes[0].Source+"/exports")
	run(t, nil, testrig.Binary(t), "sync", "-c", write(t, t.TempDir(), "orderly.yaml", direct.Replace(read(t, "../testdata/demo/orderly.yaml"))))
	for _, query := range []string{
		`select to_jsonb(orders) - '_file_id' from orders order by order_id`,
		`select * from daily_sales order by day`,
	} {
		same(t, query, testrig.Query(t, demo, query), testrig.Query(t, database, query))
	}

	correct := regexp.MustCompile(`docker compose run .* upload '(.*)'`).FindStringSubmatch(read(t, "../docs/deploy.md"))
	if correct == nil {
		t.Fatal("the manual no longer uploads the correction")
	}
	upload.run(t, local, slices.Concat(upload.Entrypoint, correct[1:])...)
	etag := md5.Sum([]byte(read(t, "../testdata/demo/corrections/orders-2026-02-18.csv")))
	await(t, "the correction", holds(fmt.Sprintf(`exists (select from orderly.manifest where status = 'loaded' and etag = '%x')`, etag)))
}
