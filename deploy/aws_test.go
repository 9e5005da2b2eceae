package deploy

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

type policy struct {
	Version   string
	Statement []statement
}

type statement struct {
	Effect, Resource string
	Action           []string
}

// underPolicies starts a MinIO with the demo's files in the bucket exports. It
// returns the settings of its admin, and of a worker who has only these policies.
// MinIO enforces their S3 statements, and knows nothing of the others.
func underPolicies(t *testing.T, files ...string) (mc string, admin, worker []string) {
	testrig.SkipIfShort(t)
	testrig.RequireMinIO(t)
	mc = testrig.RequireProgram(t, "mc")
	minio, err := testrig.StartMinIO(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, minio.Close()) })

	admin = []string{
		"MC_CONFIG_DIR=" + t.TempDir(),
		"MC_HOST_store=" + strings.Replace(minio.Endpoint, "//", "//"+testrig.AccessKey+":"+testrig.SecretKey+"@", 1),
	}
	run(t, admin, mc, "mb", "store/exports")
	run(t, admin, mc, "cp", "--recursive", "../testdata/demo/exports/", "store/exports/orders/")
	run(t, admin, mc, "admin", "user", "add", "store", "worker", "worker-secret")
	for _, file := range files {
		var p policy
		must(t, json.Unmarshal([]byte(read(t, "aws/"+file)), &p))
		p.Statement = slices.DeleteFunc(p.Statement, func(s statement) bool { return !strings.HasPrefix(s.Resource, "arn:aws:s3:") })
		document, err := json.Marshal(p)
		must(t, err)
		run(t, admin, mc, "admin", "policy", "create", "store", file, write(t, t.TempDir(), file, string(document)))
		run(t, admin, mc, "admin", "policy", "attach", "store", file, "--user", "worker")
	}
	return mc, admin, append(minio.Env(), "AWS_ACCESS_KEY_ID=worker", "AWS_SECRET_ACCESS_KEY=worker-secret", "ORDERLY_TOKEN=token")
}

func TestWriterPolicyIsEnoughToPublishAndLeaveNoVersions(t *testing.T) {
	mc, admin, worker := underPolicies(t, "worker-policy.json", "writer-policy.json")
	run(t, admin, mc, "version", "enable", "store/exports")
	database := testrig.EmptyDatabase(t)
	const source = "    source:"
	config := write(t, t.TempDir(), "orderly.yaml", strings.Replace(read(t, "kubernetes/orderly.yaml"), source, "    publish: s3://exports/lake/\n"+source, 1))
	run(t, append(worker, "DATABASE_URL="+database), testrig.Binary(t), "sync", "-c", config)

	var versions []string
	for line := range strings.Lines(run(t, admin, mc, "ls", "--recursive", "--versions", "store/exports/lake/")) {
		fields := strings.Fields(line)
		versions = append(versions, fields[len(fields)-1])
	}
	days := testrig.Query(t, database, "select format('day=%s/data.parquet', day) from orderly.days order by day")
	same(t, "versions in the mirror", append([]string{"_orderly.json"}, days...), versions)
}

func TestWorkerPolicyIsEnoughToLoadTheDemo(t *testing.T) {
	mc, admin, worker := underPolicies(t, "worker-policy.json")
	database := testrig.EmptyDatabase(t)
	worker = append(worker, "DATABASE_URL="+database)
	run(t, worker, testrig.Binary(t), "sync", "-c", "kubernetes/orderly.yaml")
	files, err := os.ReadDir("../testdata/demo/exports")
	must(t, err)
	same(t, "files loaded", len(files), len(testrig.Query(t, database, "select path from orderly.manifest where status = 'loaded'")))

	// An event for a deleted file must be told from a refusal.
	gone := files[0].Name()
	run(t, admin, mc, "rm", "store/exports/orders/"+gone)
	run(t, worker, testrig.Binary(t), "sync", "-c", "kubernetes/orderly.yaml", gone)
	same(t, "files missing", []string{gone}, testrig.Query(t, database, "select path from orderly.manifest where status = 'missing'"))
}
